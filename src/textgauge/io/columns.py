from textgauge.io.table import Preview  # noqa  MOVED
from textgauge.io.table import base_name  # noqa  MOVED
from textgauge.io.table import read_columns  # noqa  MOVED
from textgauge.io.table import select_cells  # noqa  MOVED
