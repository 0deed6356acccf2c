"""What `meta` was asked: which statistics, at which level, on which systems."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import get_args

from textgauge.core.errors import InputError
from textgauge.meta.human import HumanTable
from textgauge.meta.join import Joined
from textgauge.meta.names import caseless, folded, parse_system
from textgauge.meta.presets import DEFAULT, Level, Preset
from textgauge.stats.method import TAUS, Group, Method


@dataclass(frozen=True, kw_only=True)
class Question:
    preset: Preset
    level: Level | None
    statistics: Sequence[str]
    groups: Sequence[Group]
    threshold: float | None
    exclude: Sequence[str]
    aliases: Mapping[str, str]
    hybrids: int | None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold < math.inf:
            raise InputError(f"the threshold must be a number of at least 0, not {self.threshold}.")
        if self.hybrids is not None and (self.level == "segment" or "spa" in self.statistics):
            raise InputError(
                "hybrids are whole systems without segment scores. Leave out --level segment and spa."
            )

    @property
    def repeats_published_table(self) -> bool:
        return self.preset is not DEFAULT

    def methods(self, human: HumanTable, metrics: Sequence[Joined]) -> list[tuple[Level, Method]]:
        """In the order asked for."""
        levels = self._levels(human, metrics)
        found: dict[tuple[Level, Method], None] = {}
        for level in levels:
            preset = self.preset
            usual = (
                preset.system if level == "system" else preset.ranking if human.rankings else preset.segment
            )
            for method in [self._named(name, level, human, usual) for name in self.statistics] or usual:
                if method.statistic in TAUS and level == "segment" and not human.rankings:
                    method = replace(method, threshold=preset.threshold)
                if method.statistic in TAUS and self.threshold is not None:
                    method = replace(method, threshold=self.threshold)
                if method.statistic == "spa":  # It compares systems, from their segments.
                    found["system", method] = None
                else:
                    groups = self.groups if level == "segment" else ()
                    found |= {
                        (level, replace(method, group=group)): None for group in groups or [method.group]
                    }
        if set(self.groups) - {"none"} and all(level == "system" for level, _ in found):
            raise InputError(
                "--group has no effect at the system level. Leave it out, or give segment scores and "
                "judgments."
            )
        if self.threshold is not None and (human.rankings or not any(m.statistic in TAUS for _, m in found)):
            raise InputError(
                "--threshold has no effect: it is for the tau statistics, on absolute judgments. Leave it "
                "out."
            )
        return list(found)

    def _named(self, statistic: str, level: Level, human: HumanTable, usual: Sequence[Method]) -> Method:
        if presets := [method for method in usual if method.statistic == statistic]:
            return presets[0]
        # WMT's taus compare translations of the same segment.
        by_item = statistic in TAUS and level == "segment" and len(human.systems) > 1
        return Method(statistic, "item" if by_item else "none")

    def _levels(self, human: HumanTable, metrics: Sequence[Joined]) -> Sequence[Level]:
        if self.hybrids is not None:
            return ["system"]
        with_segments = [bool(joined.table.by_segment) for joined in metrics]
        possible = bool(human.segments) and any(with_segments)
        if self.level == "segment" and not possible:
            lacking = "judgments are" if not human.segments else "scores (made without --segments) are"
            raise InputError(
                f"there is no segment level here: the {lacking} of whole systems. Use --level system."
            )
        if self.level is not None or not possible:
            return [self.level or "system"]
        both = human.by_system or not all(with_segments) or (self.preset.both_levels and not self.statistics)
        return get_args(Level) if both else ["segment"]

    def is_excluded(self, system: str, language_pair: str | None) -> bool:
        asked = any(fits_pattern(system, pattern) for pattern in self.exclude)
        return asked or self.preset_excludes(system, language_pair)

    def preset_excludes(self, system: str, language_pair: str | None) -> bool:
        patterns = self.preset.excluded_by_pair.get(language_pair or "", self.preset.excluded)
        return any(fits_pattern(system, pattern) for pattern in patterns)


def fits_pattern(system: str, pattern: str) -> bool:
    spellings = (caseless(system), caseless(parse_system(system).name), folded(system))
    return any(fnmatchcase(name, caseless(pattern)) for name in spellings)
