"""Tokenizers as objects that take a line, and return it with spaces between its tokens."""

from .tokenizer_base import BaseTokenizer

__all__ = ["BaseTokenizer"]
