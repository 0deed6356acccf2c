"""A protocol that textgauge does not have: two criteria from 1 to 5, and a comment."""

from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgment, Scale
from textgauge.judging.campaigns.protocols.base import ScoreProtocol, checked_score


class Criteria(ScoreProtocol):
    name = "criteria"
    title = "Adequacy and fluency"
    summary = "Two scores from 1 to 5 for each output."
    scales = (Scale("adequacy", 1, 5), Scale("fluency", 1, 5))

    def show_task(self, task, passage):
        return {**super().show_task(task, passage), "criteria": [scale.name for scale in self.scales]}

    def check_answer(self, task, sent, versions):
        if not isinstance(comment := sent.get("comment", ""), str):
            raise InputError("the comment must be text.")
        return {scale.name: checked_score(sent.get(scale.name), scale) for scale in self.scales} | {
            "comment": comment
        }

    def judgments(self, task, answer):
        return [
            Judgment(key, answer[scale.name], scale.name) for key in task.keys[0] for scale in self.scales
        ]


PROTOCOL = Criteria()
