"""Each year's statistics, thresholds and filters in the WMT metrics task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from textgauge.meta.system_names import HUMAN_TRANSLATIONS, fits_pattern
from textgauge.meta.testsets import TestSetKey
from textgauge.stats.method import Method

Level = Literal["system", "segment"]


@dataclass(frozen=True, kw_only=True)
class Preset:
    """The default statistics at each level, and the systems and references that count."""

    system: Sequence[Method]
    segment: Sequence[Method]
    ranking: Sequence[Method] = (Method("tau-wmt14", "item"),)  # for rankings, at the segment level
    threshold: float = 0.0
    # Patterns of the systems to leave out, in lower case: for any language pair, and for some.
    excluded: Sequence[str] = ()
    excluded_by_pair: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reference: str | None = None  # the standard reference set
    reference_by_pair: Mapping[str, str] = field(default_factory=dict)
    pools_accuracy: bool = False  # over the language pairs
    both_levels: bool = False

    def excludes(self, system: str, language_pair: str | None) -> bool:
        """Tell whether that year's tables leave a system out."""
        patterns = self.excluded_by_pair.get(language_pair or "", self.excluded)
        return any(fits_pattern(system, pattern) for pattern in patterns)

    def standard_reference(self, key: TestSetKey) -> str:
        """Return the name of the standard reference set. WMT20 calls it after the test set."""
        return self.reference_by_pair.get(key.language_pair or "") or self.reference or key.test_set or ""


_USUAL = (Method("pearson"), Method("spearman"), Method("kendall"))
_PEARSON = (Method("pearson"),)
_CALIBRATED = Method("acc-eq", "item")

DEFAULT = Preset(system=_USUAL, segment=_USUAL)

# From 2023 on, as in mt-metrics-eval: human translations count as systems only in the pairs that have a
# second one, and never the standard reference itself.
PRESETS = {
    "wmt16": Preset(system=_PEARSON, segment=_PEARSON),
    "wmt20": Preset(
        system=_PEARSON, segment=(Method("tau-wmt12", "item"),), threshold=25, excluded=("human*",)
    ),
    "wmt23": Preset(
        system=(Method("accuracy"), Method("pearson")),
        segment=(Method("pearson"), _CALIBRATED),
        excluded=HUMAN_TRANSLATIONS,
        excluded_by_pair={"en-he": ("refb",), "he-en": ("refb",)},
        reference="refA",
        reference_by_pair={"en-he": "refB", "he-en": "refB"},
        pools_accuracy=True,
        both_levels=True,
    ),
    "wmt24": Preset(
        system=(Method("spa"),),
        segment=(_CALIBRATED,),
        reference="refA",
        reference_by_pair={"en-de": "refB"},
        excluded=HUMAN_TRANSLATIONS,
        excluded_by_pair={
            "en-de": ("refb", "mslc"),
            "en-es": (*HUMAN_TRANSLATIONS, "mslc"),
            "ja-zh": (*HUMAN_TRANSLATIONS, "mslc"),
        },
        both_levels=True,
    ),
}
