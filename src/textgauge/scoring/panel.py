"""A set of prepared metrics, which turns parts of a corpus into statistics with as little work as it can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from textgauge._native import Kernel
from textgauge.core.errors import InputError, advice
from textgauge.core.language import parse_languages
from textgauge.core.metric import Array, Metric, Preparation, component_scores, running
from textgauge.core.normalization import case_rules_of
from textgauge.core.statistics import checked_scores
from textgauge.metrics.counting import Count, CountingMetric, Flag, FlaggingMetric, Pairs
from textgauge.scoring.batches import folded_groups, python_rows
from textgauge.scoring.part import Part, ReferenceColumn
from textgauge.scoring.requests import Request, request_metrics
from textgauge.scoring.signature import Signer
from textgauge.tokenizers.tokenizer import Tokenizer

_DEEPEST_COMPONENT = 16


class Measured(NamedTuple):
    rows: Array
    flags: Sequence[Flag] = ()


@dataclass(frozen=True)
class Member:
    request: Request
    metric: Metric  # prepared
    signer: Signer
    counts: Sequence[Count]
    components: "Panel | None"


class Panel:
    """Nothing in it changes after it is made, so threads can share it."""

    def __init__(
        self, requests: Sequence[Request], preparation: Preparation, threads: int, depth: int = 0
    ) -> None:
        self._threads = threads
        self._seat([self._prepare(request, preparation, depth) for request in requests])

    @classmethod
    def of(cls, members: Sequence[Member], threads: int) -> "Panel":
        """From metrics that other panels have prepared."""
        panel = cls((), Preparation(), threads)
        panel._seat(members)
        return panel

    def _seat(self, members: Sequence[Member]) -> None:
        self.members = list(members)
        # For each tokenizer, its kernels with the most n-gram orders that any metric wants.
        self._plan: dict[Tokenizer, dict[Kernel, Count]] = {}
        for count in (count for member in self.members for count in member.counts):
            kernels = self._plan.setdefault(count.tokenizer, {})
            kernels[count.kernel] = max(kernels.get(count.kernel, count), count, key=attrgetter("orders"))

    @property
    def metrics(self) -> list[Metric]:
        """All that run, those that others are built on included."""
        nested = (metric for m in self.members if m.components for metric in m.components.metrics)
        return [*(member.metric for member in self.members), *nested]

    def _prepare(self, request: Request, preparation: Preparation, depth: int) -> Member:
        metric = request.metric
        if request.language is not None:
            preparation = replace(preparation, language=parse_languages(request.language)[-1])
        if depth > _DEEPEST_COMPONENT:
            raise InputError(f"{metric.name} is built on itself. Correct its components().")
        try:
            with running(type(metric)):
                metric = _with_case_rules(metric, preparation)
                references = preparation.references
                if not isinstance(metric, CountingMetric):
                    references = partial(folded_groups, metric, references)
                metric = metric.prepare(replace(preparation, references=references))
                if not isinstance(metric, Metric):
                    raise InputError(
                        "prepare() must return the metric, such as dataclasses.replace(self, ...)."
                    )
                counts = metric.counts() if isinstance(metric, CountingMetric) else ()
                signer, names = Signer(metric), metric.components()
        except InputError as error:
            raise type(error)(f"{request.metric.name}: {error}") from error.__cause__
        components = None
        if names:
            inherited = {"normalize": metric.normalize}
            requests = request_metrics(names, lowercase=metric.lowercase or None, defaults=inherited)
            components = Panel(requests, preparation, self._threads, depth + 1)
            signer = Signer(metric, [m.signer.preparation for m in components.members], preparation.language)
        return Member(request, metric, signer, counts, components)

    def warm(self, references: ReferenceColumn) -> None:
        """Prepare lasting references now, so that later calls only read them."""
        for tokenizer in self._plan:
            references.prepared(tokenizer, self._threads)
        for member in self.members:
            if member.components:
                member.components.warm(references)

    def require_inputs(self, part: Part) -> None:
        for member in self.members:
            name = member.metric.name
            if member.metric.needs_references and part.references is None:
                raise InputError(f"{name} needs references.{advice(' Give them with -r (references=).')}")
            if member.metric.needs_sources and part.corpus.sources is None:
                raise InputError(f"{name} needs the source texts.{advice(' Give them with -s (sources=).')}")
            if member.components:
                member.components.require_inputs(part)

    def measure(self, part: Part) -> list[list[Measured]]:
        """By member, then by system."""
        tables, pairs_by_tokenizer = self._count(part)
        measured = []
        for member in self.members:
            if isinstance(member.metric, CountingMetric):
                pairs = pairs_by_tokenizer[member.counts[0].tokenizer]
                by_system = zip(*(_tables_of(count, tables) for count in member.counts), strict=True)
                with running(type(member.metric)):
                    measured.append(
                        [
                            Measured(member.metric.rows(own, pairs), member.metric.flags(own, pairs))
                            for own in by_system
                        ]
                    )
            else:
                measured.append(_python_measured(member, part))
        return measured

    def _count(
        self, part: Part
    ) -> tuple[dict[tuple[Tokenizer, Kernel], Sequence[Array]], dict[Tokenizer, Pairs]]:
        tables: dict[tuple[Tokenizer, Kernel], Sequence[Array]] = {}
        pairs: dict[Tokenizer, Pairs] = {}  # Cleaning can leave a segment with fewer references.
        for tokenizer, kernels in self._plan.items():
            assert part.references is not None
            systems = [column.rewritten(tokenizer) for column in part.outputs.values()]
            references = part.references.prepared(tokenizer, self._threads)
            requests = [(kernel, count.orders) for kernel, count in kernels.items()]
            # The weights that have the most orders serve every kernel.
            by_orders = sorted(kernels.values(), key=attrgetter("orders"))
            weights = [count.information for count in by_orders if count.information][-1:]
            try:
                by_system, offsets = references.count(
                    systems, requests, part.selection, self._threads, *weights
                )
            except OverflowError as refusal:
                reason, system, output = refusal.args
                raise InputError(
                    f"{list(part.outputs)[system]}, {part.corpus.place(output)}: {reason} "
                    "Split it into paragraphs or sentences."
                ) from None
            for index, kernel in enumerate(kernels):
                tables[tokenizer, kernel] = [own[index] for own in by_system]
            pairs[tokenizer] = Pairs(offsets)
        return tables, pairs


def _with_case_rules(metric: Metric, preparation: Preparation) -> Metric:
    if not metric.lowercase:
        if metric.case_rules:
            raise InputError("case_rules has no effect without lowercase=true. Leave it out.")
        return metric
    if metric.case_rules or metric.normalize != "clean" or not (rules := case_rules_of(preparation.language)):
        return metric
    return replace(metric, case_rules=rules)


def _tables_of(count: Count, tables: Mapping[tuple[Tokenizer, Kernel], Sequence[Array]]) -> Sequence[Array]:
    by_system = tables[count.tokenizer, count.kernel]
    return [table[:, : 2 + count.orders] for table in by_system] if count.orders else by_system


def _python_measured(member: Member, part: Part) -> list[Measured]:
    """By system. A metric that is built on others also warns of what they would."""
    metric = member.metric
    scores: dict[str, Array] = {}  # of the components, system after system
    inherited: list[list[Flag]] = [[] for _ in part.outputs]
    if panel := member.components:
        for component, by_system in zip(panel.members, panel.measure(part), strict=True):
            joined = np.concatenate([rows for rows, _ in by_system])
            segment_scores = checked_scores(component.metric, joined, by_segment=True)
            scores[component.request.label] = component_scores(component.metric, joined, segment_scores)
            for flags, (_, own) in zip(inherited, by_system, strict=True):
                flags += own
    return [
        Measured(rows, _merged([*(metric.flags(rows) if isinstance(metric, FlaggingMetric) else ()), *flags]))
        for rows, flags in zip(python_rows(metric, part, scores), inherited, strict=True)
    ]


def _merged(flags: Sequence[Flag]) -> list[Flag]:
    """One for each message, so that no segment is counted twice."""
    merged: dict[str, Flag] = {}
    for flag in flags:
        earlier = merged.get(flag.message, flag)
        merged[flag.message] = flag._replace(segments=earlier.segments | flag.segments)
    return list(merged.values())
