"""Which predicted sentence goes with which gold one. A sentence without a partner is an error."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from textgauge.core.errors import InputError, Warn, listing, plural
from textgauge.formats.conllu import ZONE, Sentence

# The predicted zone, the predicted sentence and the gold one.
Pair = tuple[str, Sentence, Sentence]

_MOST_MISMATCHES = 20_000  # that are kept, to tell whether the order differs


class _Mark(NamedTuple):
    """What a sentence is recognized by."""

    id: str
    letters: int


@dataclass(frozen=True)
class Treebank:
    file: str
    sentences: Iterator[Sentence]

    def place(self, sentence: Sentence) -> str:
        return f"{self.file}, line {sentence[1]}" + (f" (id {sentence[0]})" if sentence[0] else "")

    def only(self, zone: str) -> "Treebank":
        """Without the sentences whose ids name another zone."""
        return Treebank(self.file, (each for each in self.sentences if _split(each[0])[1] in ("", zone)))


def _split(identifier: str) -> tuple[str, str]:
    """The bundle and the zone. A slash that no zone's name follows is part of an ordinary id."""
    bundle, _, zone = identifier.partition("/")
    return (bundle, zone) if ZONE.fullmatch(zone) else (identifier, "")


def by_position(predicted: Treebank, gold: Treebank, *, zone: str, force: bool, warn: Warn) -> Iterator[Pair]:
    """Sentences that belong with others are an error, or with `force` a warning."""
    other_ids, first_id, first_words = 0, "", ""
    mismatches: list[tuple[_Mark, _Mark]] = []
    pairs = zip_longest(predicted.sentences, gold.sentences)

    def place(ours: Sentence, theirs: Sentence) -> str:
        return f"sentence {number:,}: {predicted.place(ours)} against {gold.place(theirs)}."

    for number, (ours, theirs) in enumerate(pairs, 1):
        if ours is None or theirs is None:
            counts = [number - 1, number + sum(1 for _ in pairs)]
            surplus = gold.place(theirs) if ours is None else predicted.place(ours)
            raise InputError(
                f"{predicted.file} has {plural(counts[theirs is None], 'sentence')}, but {gold.file} has "
                f"{counts[ours is None]:,}. "
                + (first_id or f"{first_words}Sentence {number:,} is the first without a partner: {surplus}.")
                + " Both files must have the same sentences, in the same order."
            )
        if ours[0] != theirs[0] and ours[0] and theirs[0] and _split(ours[0])[0] != _split(theirs[0])[0]:
            other_ids += 1
            first_id = first_id or f"The ids first differ at {place(ours, theirs)}"
        if ours[3] != theirs[3]:
            first_words = first_words or f"The words first differ at {place(ours, theirs)} "
            if len(mismatches) < _MOST_MISMATCHES:
                mismatches.append(
                    (_Mark(_split(ours[0])[0], ours[3]), _Mark(_split(theirs[0])[0], theirs[3]))
                )
        yield zone, ours, theirs
    if _are_displaced(mismatches):
        message = f"the files have their sentences in different orders. {first_id or first_words.rstrip()}"
        if not force:
            raise InputError(
                f"{message} Sort them alike, or pair them as they stand with --force (force=True)."
            )
        warn(f"{message} They were paired by position.")
    elif other_ids:
        warn(
            f"the files have different ids for {plural(other_ids, 'sentence')} of {number:,}. {first_id} "
            "They were paired by position, so check that the order is the same."
        )


def _are_displaced(mismatches: Sequence[tuple[_Mark, _Mark]]) -> bool:
    """Whether, among the pairs with different words, ids or words are those of another pair's gold."""
    gold_ids = {gold.id for predicted, gold in mismatches if gold.id and gold.id != predicted.id}
    if any(predicted.id in gold_ids for predicted, gold in mismatches if predicted.id != gold.id):
        return True
    # A short sentence may equal another's gold by chance, so these must be many, and have no id to go by.
    gold_letters = {gold.letters for _, gold in mismatches} - {0}
    displaced = sum(
        predicted.letters in gold_letters and not (predicted.id and predicted.id == gold.id)
        for predicted, gold in mismatches
    )
    return displaced >= max(2, len(mismatches) / 2)


def by_zone(treebank: Treebank, *, gold_zone: str, zones: Sequence[str] | None) -> Iterator[Pair]:
    """Each chosen zone must be in exactly the bundles that have a gold sentence."""
    counts: Counter[str] = Counter()
    chosen = dict.fromkeys(zones or ())
    first_gold: Sentence | None = None
    unpaired: tuple[str, Sentence] | None = None  # The counts are not known until the end.
    for bundle in _bundles(treebank):
        gold = bundle.get(gold_zone)
        for zone, sentence in bundle.items():
            counts[zone] += 1
            if zones is None and zone != gold_zone and zone not in chosen:
                chosen[zone] = None
                unpaired = unpaired or ((zone, first_gold) if first_gold else None)
            if zone in chosen:
                if gold:
                    yield zone, sentence, gold
                else:
                    unpaired = unpaired or (zone, sentence)
        if gold:
            first_gold = first_gold or gold
            for zone in chosen:
                if zone not in bundle:
                    unpaired = unpaired or (zone, gold)

    if not counts:
        raise InputError(
            "there are no sentences, so nothing was compared. Check the file.", file=treebank.file
        )
    found = listing([f"'{zone}'" for zone in counts], most=10)
    for zone in (gold_zone, *chosen):
        if zone not in counts:
            raise InputError(
                f"no sentence is in the zone '{zone}', so nothing was compared. The zones are: {found}. A "
                "zone follows the slash in '# sent_id = s1/gold'. If the gold is another file, use --gold.",
                file=treebank.file,
            )
    if not chosen:
        raise InputError(
            f"every sentence is in the gold zone '{gold_zone}', so nothing was compared. If the predictions "
            "are another file, name that one, and give this one to --gold.",
            file=treebank.file,
        )
    if unpaired:
        zone, sentence = unpaired
        raise InputError(
            f"the zone '{zone}' has {plural(counts[zone], 'sentence')}, and the gold zone '{gold_zone}' has "
            f"{counts[gold_zone]:,}. This is the first without a partner (id {sentence[0] or 'missing'}). "
            "Each sentence must be in both zones, one after the other, with the same id before the slash.",
            file=treebank.file,
            line=sentence[1],
        )


def _bundles(treebank: Treebank) -> Iterator[dict[str, Sentence]]:
    """Runs of sentences with the same id before the slash, by zone."""
    bundle: dict[str, Sentence] = {}
    current, checked = "", set()
    for sentence in treebank.sentences:
        name, _, zone = sentence[0].partition("/")
        if zone not in checked and not ZONE.fullmatch(zone):
            raise InputError(
                f"'{zone}' cannot be a zone. Use lower-case letters, with an optional suffix as in "
                "en_Parser2, and not 'all'.",
                file=treebank.file,
                line=sentence[1],
            )
        checked.add(zone)
        if bundle and (name != current or not name):
            yield bundle
            bundle = {}
        if zone in bundle:
            raise InputError(
                f"the id {sentence[0]} is also that of the sentence on line {bundle[zone][1]}. Give each "
                "sentence its own id, or its own zone.",
                file=treebank.file,
                line=sentence[1],
            )
        current, bundle[zone] = name, sentence
    if bundle:
        yield bundle
