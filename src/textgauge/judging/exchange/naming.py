"""Gives a test set's name to the judgments that have none."""

from textgauge.core.errors import InputError, advice
from textgauge.core.judgments import Judgments
from textgauge.core.key import Key
from textgauge.store.respelling import with_keys


def in_test_set(judgments: Judgments, test_set: str, file: str) -> Judgments:
    def filled(key: Key) -> Key:
        is_pair = key in judgments.text_pairs and (key.system or "").startswith("target ")
        return key if key.test_set or is_pair else key._replace(test_set=test_set)

    keys = {each.key for each in judgments.values}
    if len(set(map(filled, keys))) < len(keys):
        raise InputError(
            f"an output is judged both in the test set '{test_set}' and in none. Fill in the test set on "
            f"every row, or give {advice('--test-set', page='the test set')} another name.",
            file=file,
        )
    return with_keys(judgments, filled)
