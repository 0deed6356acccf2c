from textgauge.formats.evaltrans import is_aachen as fits  # noqa  MOVED
from textgauge.formats.evaltrans import read_aachen as read  # noqa  MOVED
from textgauge.formats.evaltrans import write_aachen as write  # noqa  MOVED
