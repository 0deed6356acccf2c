"""Work on a database of judgments: exchange, measures, checks and sampling."""
