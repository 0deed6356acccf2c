"""BLEURT: Sellam, Das and Parikh (2020), from a port of its checkpoint to Transformers."""

import re

from textgauge.metrics.neural.pair_models import PairRegression

_MODEL = "Elron/bleurt-base-128"


class Bleurt(PairRegression):
    """The output of a regression model on the reference and the output, such as BLEURT."""

    english_model = _MODEL
    truncation_rule = "bleurt"

    model: str = _MODEL
    # For a blank text, which the model was not trained on. A regression has no least value of its own.
    worst: float = -3.0

    def usual_limit(self) -> int:
        """Read the limit from the name, as BLEURT's checkpoints are named after their training length."""
        named = re.search(r"bleurt-[a-z]+-(\d+)/?$", self.model.lower())
        return min(int(named[1]), super().usual_limit()) if named else super().usual_limit()

    def blank_score(self) -> float:
        return self.worst
