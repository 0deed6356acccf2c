"""Choosing which segments to judge, and estimating a system's score from them."""
