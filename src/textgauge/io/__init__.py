"""Reading and writing bytes, text, tables and archives, as thin calls to libraries."""
