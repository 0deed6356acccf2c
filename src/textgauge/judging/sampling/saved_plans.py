"""A drawn sample's plan, which waits in the database for its judgments."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

from textgauge.core.entries import sentence, sentence_key
from textgauge.core.errors import InputError
from textgauge.judging.sampling.outputs import SystemOutputs
from textgauge.judging.sampling.plan import SamplePlan
from textgauge.store.database import Database
from textgauge.store.queries import load_sample, save_sample

_PLAN_VERSION = 1


class SavedPlan(NamedTuple):
    system: str
    dimension: str
    language: str | None
    plan: SamplePlan


def save_plan(
    store: Database, candidate: SystemOutputs, dimension: str, language: str | None, plan: SamplePlan
) -> None:
    saved = {"version": _PLAN_VERSION, "system": candidate.system, "dimension": dimension}
    save_sample(store, sample_name(candidate), {**saved, "language": language, "plan": asdict(plan)})


def load_plan(store: Database, candidate: SystemOutputs) -> SavedPlan | None:
    # Earlier releases named a sample by its texts as they were spelt.
    saved = load_sample(store, sample_name(candidate)) or load_sample(store, sample_name(candidate, sentence))
    if saved is None:
        return None
    if saved["version"] > _PLAN_VERSION:
        message = "this sample was drawn by a newer textgauge. Upgrade, or draw a new one."
        raise InputError(message, file=store.path)
    return SavedPlan(saved["system"], saved["dimension"], saved["language"], SamplePlan(**saved["plan"]))


def sample_name(candidate: SystemOutputs, form: Callable[[str], str] = sentence_key) -> str:
    """By content, so that a sample is found after its files are renamed, and not after they change."""
    texts = [list(map(form, own)) for own in (candidate.sources, candidate.outputs)]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:24]
