"""Correlation, significance, resampling, ranking and agreement, on plain arrays."""
