"""Metrics of XML documents, and the reading of the DTDs that they validate against."""
