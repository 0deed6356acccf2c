"""Tokenizers. The rules of the built-in ones are in native/text; the others wrap a library."""
