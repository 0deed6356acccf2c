def encoding_of(path: str, warn: object) -> None:  # TEMPORARY
    return None
