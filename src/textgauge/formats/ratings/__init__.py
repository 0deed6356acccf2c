"""Readers of scores and of judgments, one file for each format."""
