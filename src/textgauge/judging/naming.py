"""Gives a test set's name to the judgments that have none."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from textgauge.model.errors import InputError
from textgauge.model.judgments import Judgments
from textgauge.model.key import Key

_Value = TypeVar("_Value")


def in_test_set(judgments: Judgments, test_set: str, file: str) -> Judgments:
    def filled(key: Key) -> Key:
        is_pair = key in judgments.texts and re.fullmatch(r"target \d+'*", key.system or "")
        return key if key.test_set or is_pair else key._replace(test_set=test_set)

    def rekeyed(by_key: Mapping[Key, _Value]) -> dict[Key, _Value]:
        return {filled(key): value for key, value in by_key.items()}

    keys = {each.key for each in judgments.values}
    if len(set(map(filled, keys))) < len(keys):
        raise InputError(
            f"an output is judged both in the test set '{test_set}' and in none. Fill in the test set on "
            "every row, or give --test-set another name.",
            file=file,
        )
    return replace(
        judgments,
        values=[each._replace(key=filled(each.key)) for each in judgments.values],
        rankings=[each._replace(key=filled(each.key)) for each in judgments.rankings],
        texts=rekeyed(judgments.texts),
        documents=rekeyed(judgments.documents),
        domains=rekeyed(judgments.domains),
    )
