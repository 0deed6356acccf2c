"""The built-in data sets. Each module has its cards and its loader, in DATASETS."""
