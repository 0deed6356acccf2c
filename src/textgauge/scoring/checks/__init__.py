"""Checks that the texts to score are the texts that were meant."""
