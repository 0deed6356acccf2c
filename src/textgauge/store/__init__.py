"""The database of judgments."""
