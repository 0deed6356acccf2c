"""Our own metric: two fits by `tune` on WMT15's direct assessment, made by recipes/gauge.sh."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np

from textgauge.metrics.counting import Flag, FlaggingMetric
from textgauge.metrics.neural.checkpoints import require_extra
from textgauge.metrics.neural.off_target import is_off_target
from textgauge.metrics.tuned import Fitted
from textgauge.model.errors import InputError, UnsupportedLanguage, import_extra
from textgauge.model.metric import Array, Batch, Preparation, columns

Recipe = Literal["english", "multilingual"]

# Frequent in English, and rare in other languages, so without such words as "a", "in", "is" and "to".
_ENGLISH_WORDS = frozenset(
    "the and that with this from have has had it they you she his which would were been there what".split()
)
_OFF_TARGET = -1.3  # the most for an output in the wrong language: the 1st percentile of WMT15's judgments
_SAMPLE = 1000  # segments
_FEWEST_WORDS = 50  # to tell a language by
_LEAST_SHARE = 0.02  # In English news, these words are about 15% of all.


class Gauge(Fitted, FlaggingMetric):
    """textgauge's learned metric: meaning, fluency and wording, weighed as WMT's judges do.

    A row is the score, 1, and whether the output is in the wrong language.
    """

    folder: ClassVar[Path] = Path(__file__).parent

    recipe: Recipe | None = None  # by default, by the target language
    _language: str | None = None

    def location(self) -> Path:
        return self.folder / f"gauge-{self.recipe or 'english'}.json"

    def prepare(self, preparation: Preparation) -> Self:
        require_extra()
        language = preparation.language
        return replace(
            self,
            recipe=self._choose(preparation),
            _language=language.code if language else None,
            _tuning=None,
        )

    def _choose(self, preparation: Preparation) -> Recipe:
        language = preparation.language
        if language and language.code != "en":
            if self.recipe == "english":
                raise UnsupportedLanguage(
                    f"the English recipe cannot score {language.code}. Leave out recipe=."
                )
            preparation.warn(
                f"gauge has seen no judgments in {language.code}. Its multilingual recipe agrees with people "
                "less than its English one, and the scores of the two cannot be compared."
            )
            return "multilingual"
        if self.recipe == "multilingual":
            return "multilingual"
        if preparation.unspaced_script or _is_foreign(preparation.references()):
            if language is None and self.recipe is None:
                raise InputError(
                    "the references do not look English. Name their language with -l (language=)."
                )
            preparation.warn("gauge scores this as English, but the references do not look so. Check -l.")
        elif language is None and self.recipe is None:
            preparation.warn("gauge takes this text for English. Name its language with -l (language=).")
        return "english"

    def facts(self) -> Mapping[str, str]:
        import_extra("py3langid", extra="neural", needed_by="this metric")
        return {"py3langid_version": version("py3langid")}

    def statistics(self, batch: Batch) -> Array:
        """Multilingual models find the source as good as a translation, so the language is checked apart."""
        wrong = np.array(
            [
                is_off_target(*texts, self._language)
                for texts in zip(batch.outputs, batch.references, strict=True)
            ],
            float,
        )
        scores = self.segment_scores(batch)
        return columns(np.where(wrong, np.minimum(scores, _OFF_TARGET), scores), 1, wrong)

    def flags(self, rows: Array) -> Sequence[Flag]:
        message = "the output is not in the reference's language, so it scores very low. Is it untranslated?"
        return [Flag(message, rows[:, 2] > 0)]


def _is_foreign(references: Iterable[Sequence[str]]) -> bool:
    text = " ".join(text for group in islice(references, _SAMPLE) for text in group)
    words = re.findall(r"[^\W\d_]+", text.lower())
    return len(words) >= _FEWEST_WORDS and sum(map(_ENGLISH_WORDS.__contains__, words)) < _LEAST_SHARE * len(
        words
    )
