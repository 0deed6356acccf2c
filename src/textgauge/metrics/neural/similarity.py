"""Semantic similarity by a cross-encoder that was trained on the STS benchmark (Cer et al., 2017)."""

from textgauge.core.metric import Array, redeclare
from textgauge.metrics.neural.metric import LOG_ODDS_BOUNDS, log_odds
from textgauge.metrics.neural.pair_models import PairRegression

SIMILARITY_MODEL = "cross-encoder/stsb-roberta-large"


def similarities(logits: Array) -> Array:
    """Apply the sigmoid that the cross-encoders of Sentence Transformers are trained through."""
    from scipy.special import expit

    return expit(logits)


class Similarity(PairRegression):
    """How alike a model that reads both texts finds their meanings."""

    bounds = (0.0, 1.0)
    english_model = SIMILARITY_MODEL

    model: str = SIMILARITY_MODEL
    log_odds: bool = False

    def __post_init__(self) -> None:
        if self.log_odds:
            redeclare(self, bounds=LOG_ODDS_BOUNDS)

    def scaled(self, logits: Array) -> Array:
        return log_odds(similarities(logits)) if self.log_odds else similarities(logits)
