from ._mecab import MecabTokenizer


class TokenizerKoMecab(MecabTokenizer):
    """Korean words. It needs the extra `ko`."""

    def __init__(self) -> None:
        super().__init__("ko-mecab", "KO")
