"""The built-in engines, one in each file."""
