"""Joins scores with judgments, and says which metric agrees with people. Start at `correlate.py`."""
