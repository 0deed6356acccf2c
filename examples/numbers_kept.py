"""A metric of your own, as a function.

textgauge score output.txt -r reference.txt -m custom:file=examples/numbers_kept.py
"""

import re

import textgauge


@textgauge.metric(higher_is_better=True, bounds=(0, 100))
def numbers_kept(output: str, reference: str, *, min_digits: int = 1) -> float | None:
    """Share of the reference's numbers that the output has too."""
    number = rf"\d{{{min_digits},}}(?:[.,]\d+)*"
    wanted = set(re.findall(number, reference))
    if not wanted:
        return None  # This segment has no score, and stays out of the mean.
    return 100 * len(wanted & set(re.findall(number, output))) / len(wanted)
