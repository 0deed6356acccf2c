"""Markup Metrics: engines turn plain text into XML, and metrics score the result."""
