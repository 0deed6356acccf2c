"""Runs metrics over corpora."""
