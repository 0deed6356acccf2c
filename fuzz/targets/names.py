"""What is parsed from a word: languages, scales, ranges, engines, and the names of files and systems."""

from urllib.parse import unquote

from fuzz.inputs import NUMBERS, as_text, choose, seed
from textgauge.core.language import is_pair, normal_pair, pair_in_name, parse_languages
from textgauge.formats.ratings.scales import parse_scale, spell_scale
from textgauge.judging.evaltrans.selection import numbers_among
from textgauge.markup import engines
from textgauge.meta.system_names import match_systems
from textgauge.wmt.package import roles_of_name

WORDS = [*NUMBERS, "_Hant", "-419", "→", "..", "custom:file=", ".py"]


def languages(text):
    assert (pair := pair_in_name(text)) is None or is_pair(pair)
    normal_pair(text)
    assert 1 <= len(parse_languages(text)) <= 2


def scales(text):
    if scale := parse_scale(text):
        assert parse_scale(spell_scale(scale)) == scale


def ranges(text):
    assert set() < numbers_among([text], [0, 3, 5, 100], "source") <= {0, 3, 5, 100}


def systems(text):
    roles_of_name(text)
    judged, _, scored = (list(dict.fromkeys(part.split(","))) for part in text.partition("|"))
    matched = match_systems(judged, scored, {}).scored_name
    assert set(matched) <= set(judged)
    assert set(matched.values()) <= set(scored)


def engine_specs(text):
    """No engine is made, and no file outside the folder is looked for."""
    if "/" not in unquote(text):
        engines.parse_engine(text)


SEEDS = {
    languages: ["de-en", "eng_Latn-zho_Hans", "en-pt_BR"],
    scales: ["esa", "likert 1..5", "-inf..1.5e3"],
    engine_specs: ["dummy:name=a", "chat:model=a%3Ab:temperature=0.5"],
    ranges: ["0,3-5,10-"],
    systems: ["test2016-enfi-ref.fiB", "KIT.4482,refA|out/test2016.KIT.4482.de-en.sgm,t.de-en.ref.A.en"],
}


def check(data):
    parser, data = choose(data, list(SEEDS))
    parser(as_text(data))


def seeds():
    return [seed(list(SEEDS), parser, text) for parser, texts in SEEDS.items() for text in texts]
