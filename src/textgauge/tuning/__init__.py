"""Fitting a combination of metrics to human judgments."""
