"""Readers of files: one text reader, one table reader, and one module for each format."""
