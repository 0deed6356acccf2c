from textgauge.io.text import with_row_ends  # noqa  MOVED
from textgauge.io.text import without_boms as without_marks  # noqa  MOVED
