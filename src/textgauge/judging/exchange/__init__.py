"""Importing judgments into a database, and exporting them."""
