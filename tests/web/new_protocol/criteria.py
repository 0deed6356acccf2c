"""A protocol that textgauge does not have: two criteria from 1 to 5, the second optional, and a comment."""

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
        scales = self.scales if "fluency" in sent else self.scales[:1]
        scores = {scale.name: checked_score(sent.get(scale.name), scale) for scale in scales}
        return {**scores, "comment": comment}

    def judgments(self, task, answer):
        names = [scale.name for scale in self.scales if scale.name in answer]
        return [Judgment(key, answer[name], name) for key in task.keys_of(0) for name in names]


PROTOCOL = Criteria()
