"""Metrics that were written for Markup Metrics."""

import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.core.options import format_spec
from textgauge.markup.context import ProfileLogger
from textgauge.markup.documents import Document
from textgauge.markup.metric import Candidate, Reading, best_of
from textgauge.markup.original_names import MetricInput
from textgauge.markup.plugins import Plugin
from textgauge.markup.tokens import Tokens


class PluginMetric:
    """A `MetricEngine`."""

    needs_references = True

    def __init__(self, plugin: Plugin, tokens: Tokens, catalog: Path | None) -> None:
        self._plugin, self._tokens, self._catalog = plugin, tokens, catalog
        self.label, self.unit = plugin.name, str(getattr(plugin.instance, "unit", ""))
        declared = getattr(plugin.instance, "higher_is_better", None)
        self.higher_is_better = None if declared is None else bool(declared)

    def signature(self, references: str) -> str:
        facts = {
            "file": str(self._plugin.path),
            "tokenizer": self._tokens.name,
            "sha256": self._plugin.sha256,
        }
        return format_spec(self.label, facts)

    def read(self, candidate: Candidate, folder: Path, clock: ProfileLogger) -> Reading:
        references = candidate.references
        # Each reference gets a folder, and that of the best is kept.
        drafts = [folder.with_name(f"{folder.name}.{number}") for number, _ in enumerate(references, 1)]
        drafts = drafts if len(drafts) > 1 else [folder]
        scores = [
            self._calculate(candidate, reference, draft, clock)
            for reference, draft in zip(references, drafts, strict=True)
        ]
        best = best_of(scores, self.higher_is_better)
        drafts.pop(best).replace(folder)
        for draft in drafts:
            shutil.rmtree(draft)
        by_reference = {one.name: score for one, score in zip(references, scores, strict=True)}
        return Reading(score=scores[best], reference=references[best], by_reference=by_reference)

    def _calculate(
        self, candidate: Candidate, reference: Document, folder: Path, clock: ProfileLogger
    ) -> float:
        output, source = candidate.output, candidate.source
        given = MetricInput(
            (source or output).path,
            source.text if source else "",
            output.text,
            reference.text,
            list(self._tokens.of(output)),
            list(self._tokens.of(reference)),
            clock,
        )
        folder.mkdir(parents=True, exist_ok=True)
        with _catalog_for_libxml2(self._catalog), self._plugin.running():
            value = self._plugin.instance.calculate(given, folder)
            if not hasattr(value, "__float__") or not math.isfinite(value):
                raise InputError(
                    f"calculate gave {value!r:.60}. Return a number.", file=str(self._plugin.path)
                )
            return float(value)


@contextmanager
def _catalog_for_libxml2(catalog: Path | None) -> Iterator[None]:
    """Plug-ins that validate expect it in the environment."""
    before = os.environ.get("XML_CATALOG_FILES")
    if catalog is not None:
        os.environ["XML_CATALOG_FILES"] = catalog.resolve().as_uri()
    try:
        yield
    finally:
        os.environ.pop("XML_CATALOG_FILES", None)
        if before is not None:
            os.environ["XML_CATALOG_FILES"] = before
