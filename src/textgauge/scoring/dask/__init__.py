"""Scoring on a Dask cluster."""
