from textgauge.formats.evaltrans import is_etdb as fits  # noqa  MOVED
from textgauge.formats.evaltrans import EtdbReader as Reader  # noqa  MOVED
from textgauge.formats.evaltrans import write_etdb as write  # noqa  MOVED


def encoding_of(path: str, warn: object) -> None:  # TEMPORARY
    return None
