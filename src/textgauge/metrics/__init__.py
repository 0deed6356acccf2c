"""The metrics, one file for each or for each family."""
