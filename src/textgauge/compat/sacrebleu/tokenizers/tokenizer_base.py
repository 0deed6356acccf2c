from textgauge._native import Texts, Tokenizer


class BaseTokenizer:
    def signature(self) -> str:
        """Return the tokenizer's name in a metric's signature."""
        raise NotImplementedError

    def __call__(self, line: str) -> str:
        raise NotImplementedError


def spaced(tokenizer: Tokenizer, line: str) -> str:
    """Return the line's tokens with spaces between them."""
    # The core strips the end of a text, as the metrics do. A bare tokenizer does not, and a space there can
    # split the mark before it, so a last word protects it.
    is_padded = line[-1:].isspace()
    (tokens,) = tokenizer.tokenize(Texts([f"{line} x" if is_padded else line]))
    return " ".join(tokens[:-1] if is_padded else tokens)
