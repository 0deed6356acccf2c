"""Direct assessment (Graham et al. 2013): a score from 0 to 100, standardised for each judge."""

from textgauge.core.judgments import Scale
from textgauge.judging.campaigns.protocols.base import ScoreProtocol


class DirectAssessment(ScoreProtocol):
    """An answer is {"score": 70}."""

    name = "da"
    title = "Direct assessment"
    summary = "A score from 0 to 100 for each output."
    scales = (Scale("da", 0, 100),)
    standardises = True


PROTOCOL = DirectAssessment()
