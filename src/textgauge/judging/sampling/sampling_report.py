from textgauge.judging.sampling.sample import sample_report  # noqa  MOVED
from textgauge.judging.sampling.estimate import estimate_report  # noqa  MOVED
