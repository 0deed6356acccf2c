"""Scoring candidates against each other, and minimum Bayes risk decoding."""
