"""Which metrics run on a data set, with the benchmark's options and the names of its outputs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textgauge.core.arguments import split_commas
from textgauge.core.errors import InputError
from textgauge.core.plugins import entry_points
from textgauge.core.spelling import parse_spelling, spell
from textgauge.scoring.requests import MetricLike, Request, request_metrics

_ROUGES = ("rouge1", "rouge2", "rougel", "rougelsum")
_REPETITIONS = ("repetition1", "repetition2", "repetition3")
_ABSTRACTNESSES = ("abstractness1", "abstractness2", "abstractness3")
DEFAULTS = (*_ROUGES, "bleu", "meteor", "chrf", *_ABSTRACTNESSES, "length", *_REPETITIONS)
_NEURAL = ("bertscore", "bleurt", "nubia", "perplexity")  # the paper's other rows
# These look for the source's words in the output, which means nothing across languages.
_MONOLINGUAL = (*_ABSTRACTNESSES, "abstractness", "sari")

# The paper cut long texts, and ran its English models on every language.
_ANY_TEXT = {"truncate": "true", "unreadable": "score"}
# The options that hold unless the user sets them. Many sets are published as tokens, hence `force`.
_OPTIONS = {
    **{name: {"references": "mean"} for name in (*_ROUGES, "meteor")},
    "rougelsum": {"references": "mean", "sentences": "newline"},
    "bleu": {"effective_order": "false", "force": "true"},
    "bertscore": {"model": "bert-base-multilingual-cased", **_ANY_TEXT},
    "bleurt": {"references": "mean", **_ANY_TEXT},
    "nubia": _ANY_TEXT,
    "perplexity": {"unreadable": "score"},
}
_ORIGINAL_OPTIONS = {
    **{name: {"tokenize": "ascii"} for name in _ROUGES},
    **{name: {"original": "true"} for name in (*_REPETITIONS, "repetition", "perplexity")},
    "bleu": {"tokenize": "13a"},
}
# BEAMetrics' names for its outputs, where they differ from our spelling.
_KEYS = {
    "rougel": "rougeL",
    "rougelsum": "rougeLsum",
    "bleu": "sacrebleu",
    **{name: f"{name[:-1]}_{name[-1]}" for name in (*_REPETITIONS, *_ABSTRACTNESSES)},
    "bertscore": "bertscore_f1",
    **{f"bertscore:measure={measure}": f"bertscore_{measure}" for measure in ("precision", "recall", "f1")},
    "nubia": "nubia_score",
    "nubia:measure=irrelevancy": "nubia_irrelevancy",
}
# What BEAMetrics' configurations and files call a metric will do for -m.
_ALIASES = {key.lower(): (name,) for name, key in _KEYS.items() if key.lower() != name} | {"rouge": _ROUGES}
# A bare name brings the metric's other outputs along.
_VARIANTS = {
    "bertscore": ("bertscore:measure=precision", "bertscore:measure=recall"),
    "nubia": ("nubia:measure=irrelevancy",),
}


class Entrant(NamedTuple):
    request: Request
    key: str  # in the processed file
    monolingual: bool


def lineup(
    metrics: MetricLike | Iterable[MetricLike] | None, own: Sequence[str], *, original: bool
) -> list[Entrant]:
    """`default` among the metrics, or none at all, stands for the default ones and a set's `own`."""
    if metrics is None:
        metrics = "default"
    wanted: list[MetricLike] = []
    items: list[MetricLike] = split_commas(metrics)
    for item in items:
        if not isinstance(item, str):
            wanted.append(item)
            continue
        for text in _members(item, own):
            wanted += [*_VARIANTS.get(text.lower(), ()), text]
    wanted = [item for index, item in enumerate(wanted) if item not in wanted[:index]]
    spelt = [_completed(item, original) if isinstance(item, str) else (item, None) for item in wanted]
    requests = request_metrics([item for item, _ in spelt], defaults={"normalize": "none"})
    if len(requests) < len(spelt):
        raise InputError("a metric was asked for twice under one label. Keep one.")
    labels = {request.label for request in requests}
    entrants: dict[str, Entrant] = {}
    for request, (_, key) in zip(requests, spelt, strict=True):
        key = key if key and key not in entrants and key not in labels else request.label
        entrants[key] = Entrant(request, key, not original and request.metric.name in _MONOLINGUAL)
    return list(entrants.values())


def _members(name: str, own: Sequence[str]) -> Sequence[str]:
    if name.lower() == "default":
        return (*DEFAULTS, *sorted(entry_points("bench_defaults")), *own)
    if name.lower() in _ALIASES and name.lower() not in entry_points("metrics"):
        return _ALIASES[name.lower()]
    return _NEURAL if name.lower() == "neural" else (name,)


def _completed(spelling: str, original: bool) -> tuple[MetricLike, str | None]:
    """With the benchmark's options filled in; and its key, if it is one of the benchmark's own."""
    name, options = parse_spelling(spelling)
    name = name.lower()
    usual = _OPTIONS.get(name, {}) | (_ORIGINAL_OPTIONS.get(name, {}) if original else {})
    plain = spell(name, {option: text for option, text in options.items() if usual.get(option) != text})
    key = _KEYS.get(plain, name if plain == name else None)
    return spell(name, {**usual, **options, "name": options.get("name") or spelling}), key
