"""Pair predicted sentences with gold ones, by position or by zone. One without a partner is an error."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from textgauge.core.errors import InputError, Warn, WarningRecord, listing, plural
from textgauge.formats.conllu import ID, LETTERS, LINE, ZONE, Sentence

# The predicted zone, the predicted sentence and the gold one.
SentencePair = tuple[str, Sentence, Sentence]

_MOST_MISMATCHES = 20_000  # that are kept, to tell whether the order differs


class _Fingerprint(NamedTuple):
    """What a sentence is recognized by."""

    id: str
    letters: int


@dataclass(frozen=True)
class Treebank:
    """The sentences of one file, to be read once."""

    file: str
    sentences: Iterator[Sentence]

    def place(self, sentence: Sentence) -> str:
        return f"{self.file}, line {sentence[LINE]}" + (f" (id {sentence[ID]})" if sentence[ID] else "")

    def only(self, zone: str) -> "Treebank":
        """Return the treebank without the sentences whose ids name another zone."""
        kept = (sentence for sentence in self.sentences if _split(sentence[ID])[1] in ("", zone))
        return Treebank(self.file, kept)


def _split(identifier: str) -> tuple[str, str]:
    """Return the bundle and the zone. A slash that no zone's name follows is part of an ordinary id."""
    bundle, _, zone = identifier.partition("/")
    return (bundle, zone) if ZONE.fullmatch(zone) else (identifier, "")


def _bundle(sentence: Sentence) -> str:
    return _split(sentence[ID])[0]


def _fingerprint(sentence: Sentence) -> _Fingerprint:
    return _Fingerprint(_bundle(sentence), sentence[LETTERS])


def by_position(
    predicted: Treebank, gold: Treebank, *, zone: str, force: bool, warn: Warn
) -> Iterator[SentencePair]:
    """Yield the two files' sentences side by side. Only `force` lets different orders pass."""
    different_ids, id_difference, word_difference = 0, "", ""
    mismatches: list[tuple[_Fingerprint, _Fingerprint]] = []
    pairs = zip_longest(predicted.sentences, gold.sentences)

    def place(sentence: Sentence, partner: Sentence) -> str:
        return f"sentence {number:,}: {predicted.place(sentence)} against {gold.place(partner)}."

    for number, (sentence, partner) in enumerate(pairs, 1):
        if sentence is None or partner is None:
            shorter, longer = number - 1, number + sum(1 for _ in pairs)
            predicted_count, gold_count = (shorter, longer) if sentence is None else (longer, shorter)
            surplus = gold.place(partner) if sentence is None else predicted.place(sentence)
            raise InputError(
                f"{predicted.file} has {plural(predicted_count, 'sentence')}, but {gold.file} has "
                f"{gold_count:,}. "
                + (
                    id_difference
                    or f"{word_difference}Sentence {number:,} is the first without a partner: {surplus}."
                )
                + " Both files must have the same sentences, in the same order."
            )
        if (
            sentence[ID] != partner[ID]
            and sentence[ID]
            and partner[ID]
            and _bundle(sentence) != _bundle(partner)
        ):
            different_ids += 1
            id_difference = id_difference or f"The ids first differ at {place(sentence, partner)}"
        if sentence[LETTERS] != partner[LETTERS]:
            word_difference = word_difference or f"The words first differ at {place(sentence, partner)} "
            if len(mismatches) < _MOST_MISMATCHES:
                mismatches.append((_fingerprint(sentence), _fingerprint(partner)))
        yield zone, sentence, partner
    if _are_displaced(mismatches):
        message = (
            f"the files have their sentences in different orders. {id_difference or word_difference.rstrip()}"
        )
        if not force:
            raise InputError(
                f"{message} Sort them alike, or pair them as they stand with --force (force=True)."
            )
        warn(WarningRecord(f"{message} They were paired by position.", "different-order"))
    elif different_ids:
        message = (
            f"the files have different ids for {plural(different_ids, 'sentence')} of {number:,}. "
            f"{id_difference} They were paired by position, so check that the order is the same."
        )
        warn(WarningRecord(message, "different-ids"))


def _are_displaced(mismatches: Sequence[tuple[_Fingerprint, _Fingerprint]]) -> bool:
    """Tell whether, among the pairs with different words, ids or words are those of another pair's gold."""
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


def by_zone(treebank: Treebank, *, gold_zone: str, zones: Sequence[str] | None) -> Iterator[SentencePair]:
    """Yield each sentence of the chosen zones, or of all, with its bundle's gold sentence.

    Each chosen zone must be in exactly the bundles that have a gold sentence.
    """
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
    zone_names = listing([f"'{zone}'" for zone in counts], most=10)
    for zone in (gold_zone, *chosen):
        if zone not in counts:
            raise InputError(
                f"no sentence is in the zone '{zone}', so nothing was compared. The zones are: {zone_names}. "
                "A zone follows the slash in '# sent_id = s1/gold'. If the gold is another file, use --gold.",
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
            f"{counts[gold_zone]:,}. This is the first without a partner (id {sentence[ID] or 'missing'}). "
            "Each sentence must be in both zones, one after the other, with the same id before the slash.",
            file=treebank.file,
            line=sentence[LINE],
        )


def _bundles(treebank: Treebank) -> Iterator[dict[str, Sentence]]:
    """Yield the runs of sentences with the same id before the slash, by zone."""
    bundle: dict[str, Sentence] = {}
    current, checked = "", set()
    for sentence in treebank.sentences:
        name, _, zone = sentence[ID].partition("/")
        if zone not in checked and not ZONE.fullmatch(zone):
            raise InputError(
                f"'{zone}' cannot be a zone. Use lower-case letters, with an optional suffix as in "
                "en_Parser2, and not 'all'.",
                file=treebank.file,
                line=sentence[LINE],
            )
        checked.add(zone)
        if bundle and (name != current or not name):
            yield bundle
            bundle = {}
        if zone in bundle:
            raise InputError(
                f"the id {sentence[ID]} is also that of the sentence on line {bundle[zone][LINE]}. Give each "
                "sentence its own id, or its own zone.",
                file=treebank.file,
                line=sentence[LINE],
            )
        current, bundle[zone] = name, sentence
    if bundle:
        yield bundle
