from ._mecab import MecabTokenizer


class TokenizerJaMecab(MecabTokenizer):
    """Japanese words. It needs the extra `ja`."""

    def __init__(self) -> None:
        super().__init__("ja-mecab", "IPA")
