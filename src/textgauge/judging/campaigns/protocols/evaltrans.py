"""EvalTrans (Nießen et al. 2000): a score from 0 to 10, and a verdict on each information item.

The owner may edit the items while a task is open. Each therefore has a version, by which a verdict follows
an item that moved, and never lands on another.
"""

from collections.abc import Sequence
from hashlib import blake2b

from textgauge.core.entries import Verdict
from textgauge.core.errors import InputError, plural
from textgauge.core.judgments import EVALTRANS
from textgauge.judging.campaigns.protocols.base import ScoreProtocol
from textgauge.store.campaigns.records import StaleTask
from textgauge.store.campaigns.tasks import Fields, Passage, StoredTask
from textgauge.store.history import Change
from textgauge.store.judgments import as_json


class EvalTrans(ScoreProtocol):
    """An answer is {"score": 7, "verdicts": ["ok", null]}, with a verdict for each item or for none."""

    name = "evaltrans"
    title = "EvalTrans"
    summary = "A score from 0 to 10, and a verdict on each information item."
    scales = (EVALTRANS,)

    def show_task(self, task: StoredTask, passage: Passage) -> Fields:
        items = tuple(text for _, text in task.information_items)
        return {**super().show_task(task, passage), "items": items}

    def versions(self, task: StoredTask) -> Sequence[str]:
        return list(_items_by_version(task))

    def show_answer(self, task: StoredTask, saved: Fields) -> Fields:
        """Show the verdicts that hold now, since the saved ones may be of other items."""
        verdicts = tuple(task.verdict(task.outputs[0], item) for item, _ in task.information_items)
        return {**saved, "verdicts": verdicts}

    def check_answer(self, task: StoredTask, sent: Fields, versions: Sequence[str]) -> Fields:
        verdicts = sent.get("verdicts", ())
        if not isinstance(verdicts, list | tuple) or len(verdicts) not in (0, len(versions)):
            items = plural(len(versions), "information item")
            raise InputError(f"the task has {items}. Give a verdict or none for each.")
        if not all(verdict is None or verdict in list(Verdict) for verdict in verdicts):
            raise InputError(f"a verdict is unknown. Choose from: {', '.join(Verdict)}.")
        score = super().check_answer(task, sent, versions)
        return {**score, "verdicts": [verdict and Verdict(verdict) for verdict in verdicts]}

    def record(self, change: Change, task: StoredTask, answer: Fields, versions: Sequence[str]) -> None:
        super().record(change, task, answer, versions)
        if not answer["verdicts"]:
            return
        output, items = task.outputs[0], _items_by_version(task)
        is_correction = task.answer is not None
        for version, verdict in zip(versions, answer["verdicts"], strict=True):
            item = items.get(version)
            shown = task.verdict(output, item) if is_correction and item is not None else None
            if verdict == shown:  # To give it again would overrule later judges.
                continue
            if item is None:
                raise StaleTask(
                    "an information item has just been changed. Load the task again, and answer it."
                )
            task.save_verdict(change, output, item, verdict)


def _items_by_version(task: StoredTask) -> dict[str, int]:
    """Return the items' ids. A version digests the text too, as a deleted item's id may go to a new one."""
    return {
        blake2b(as_json([item, text]).encode(), digest_size=5).hexdigest(): item
        for item, text in task.information_items
    }


PROTOCOL = EvalTrans()
