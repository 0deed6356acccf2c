"""A sentence or a name is the same in NFC, in NFD, and with invisible characters."""

import json
import shutil
from itertools import product
from pathlib import Path
from unicodedata import normalize

import pytest

import textgauge
from textgauge import Database, InputError, Judgments, Key, extrapolate_corpus, import_judgments
from textgauge.core.annotations import Span
from textgauge.core.entries import sentence_key
from textgauge.core.judgments import JudgedText, Judgment, Ranking, Scale
from textgauge.core.normalization import normalized
from textgauge.judging.evaltrans.selection import matcher
from textgauge.store.spellings import are_keys

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

SOURCE, TARGET = "Die Fähre fährt", "The café ferry leaves"
STORED = Path(__file__).parent.parent / "promises/stored"


def nfd(text):
    return normalize("NFD", text)


def marked(text):
    return f"\ufeff{text[:2]}\xad{text[2:]}\u200b"


FORMS = pytest.mark.parametrize(("stored", "given"), list(product([str, nfd, marked], repeat=2)))


def judged(system, output=TARGET, *, judge=None, spans=(), source=SOURCE, **more):
    key = Key(None, "de-en", system, "1")
    return Judgments(
        values=[Judgment(key, 80, "da", judge, spans)],
        scales={"da": Scale("da", 0, 100)},
        texts={key: JudgedText(source, output)},
        **more,
    )


@pytest.fixture
def database(write):
    with Database("team.db", create=True) as database:
        yield database


@FORMS
@pytest.mark.slow
def test_a_pair_is_found_in_any_form_and_stays_as_it_was_given(database, write, results, stored, given):
    database.set_score(stored(SOURCE), stored(TARGET), 10)
    write("source.txt", given(SOURCE))
    files = ["-s", "source.txt", write("output.txt", given(TARGET))]
    scores = {row["metric"]: row["score"] for row in results("db", "evaluate", "team.db", *files)}
    assert [scores[name] for name in ("judged", "added", "sser", "mwer")] == [1, 0, 0, 0]
    assert [row["score"] for row in results("score", *files, "-m", "esser:db=team.db,mwer:db=team.db")] == [
        0,
        0,
    ]
    assert results("db", "estimate", "team.db", *files)[0]["score"] == 10
    assert len(results("db", "list", "team.db", "--in-file", "source.txt")) == 1
    assert len(results("db", "list", "team.db", "--source", 0, "--in-file", "output.txt")) == 1
    assert matcher(given("FÄHRE"))(stored(SOURCE))

    aachen = write("pairs.txt", f"SOURCE {given(SOURCE)}", f"TARGET 10 {given(TARGET)}")
    assert import_judgments(database, files=aachen).unchanged == 1
    results(
        "db", "judge", "team.db", "--source-text", given(SOURCE), "--target-text", given(TARGET), "--score", 4
    )
    ((_, source, _, (target,)),) = database.entries()
    assert (source, target.text, target.score) == (stored(SOURCE), stored(TARGET), 4)


@FORMS
@pytest.mark.slow
def test_each_key_keeps_its_own_form_and_spans(database, stored, given):
    for system, form in (("a", stored), ("b", given)):
        start = form(TARGET).index("ferry")
        database.record(judged(system, form(TARGET), source=form(SOURCE), spans=(Span(start, start + 5),)))
    assert (database.counts().sources, database.counts().targets) == (1, 1)
    judgments = database.judgments()
    assert list(judgments.texts.values()) == [(form(SOURCE), form(TARGET)) for form in (stored, given)]
    for key, *_, (span,) in judgments.values:
        assert judgments.texts[key].output[span.start : span.end] == "ferry"


@FORMS
@pytest.mark.slow
def test_a_second_judges_spans_move_to_the_keys_form(database, stored, given):
    for judge, text in (("first", stored(TARGET)), ("second", given(TARGET))):
        spans = (
            Span(text.index("caf"), text.index(" ferry")),
            Span(text.index("ferry"), text.index(" leaves")),
        )
        database.record(judged("a", text, judge=judge, spans=spans))
    first, second = database.judgments().values
    assert first.spans == second.spans
    assert [text.output for text in database.judgments().texts.values()] == [stored(TARGET)]


def test_a_row_without_a_key_is_not_counted_again_in_another_form(database, write):
    for form in str, nfd:
        changes = import_judgments(
            database, files=write("t.csv", "source,output,score", form(f"{SOURCE},{TARGET},3"))
        )
    assert (changes.unchanged, database.counts().judgments) == (1, 1)


def test_a_campaign_reuses_a_judgment_of_another_form(database, write):
    database.record(judged("old", nfd(TARGET), source=nfd(SOURCE), judge="first"))
    write("source.txt", SOURCE, "Hafen")
    write("new.txt", TARGET, "port")
    campaign = textgauge.create_campaign(
        database,
        name="next",
        source_file="source.txt",
        outputs=["new.txt"],
        protocol="da",
        judges=1,
        reuse=True,
    )
    assert campaign.rejudged == 1


def test_sources_are_found_after_another_connection_or_a_rollback_changed_them(database):
    assert database.numbers(sources=[SOURCE]) == []
    with Database("team.db") as other:
        other.add_pairs([(nfd(SOURCE), "x")])
    assert database.numbers(sources=[SOURCE]) == [0]
    with pytest.raises(KeyError), database.transaction():  # noqa: PT012
        database.add_pairs([(nfd("süß"), "x"), ("süß", "y")])
        raise KeyError
    database.add_pairs([("Hafen", "x")])
    assert database.numbers(sources=["süß"]) == []
    database.clear()
    database.add_pairs([("Hafen", "x"), (SOURCE, "x")])
    assert database.numbers(sources=[nfd(SOURCE)]) == [1]


def test_the_quick_test_of_stored_sentences_agrees_with_their_keys():
    for text in (f"a{chr(code)}a" for code in range(0x3100) if not chr(code).isspace()):
        assert are_keys([text.encode()]) == (sentence_key(text) == text) == (normalized(text) == text), ascii(
            text
        )


class TestAReleasedDatabaseWithBothForms:
    """Source 0 is in NFC. It has TARGET (10 and 10) and its NFD form (7).

    Source 1 is the same in NFD. It has TARGET (3), and another target (10) with a verdict. Source 2 is
    judged for the systems Base and base.
    """

    @pytest.fixture
    def old(self, write):
        return shutil.copy(STORED / "format-2-spellings.db", "old.db")

    def test_it_opens_unchanged(self, old):
        with Database(old) as database:
            entries = list(database.entries(sources=[SOURCE]))
            assert [[target.score for target in entry.targets] for entry in entries] == [[10, 7], [3, 10]]
            assert [entry.source for entry in entries] == [SOURCE, nfd(SOURCE)]
            assert len(database.judgments(sources=[nfd(SOURCE)]).values) == 5
        assert Path(old).read_bytes() == (STORED / "format-2-spellings.db").read_bytes()

    @pytest.mark.parametrize("form", [str, nfd, marked])
    def test_the_measures_pool_all_judgments(self, old, form):
        corpus = {"outputs": [form(TARGET), "The boat leaves"], "sources": [form(SOURCE)] * 2}
        result = textgauge.evaluate_corpus(old, **corpus)
        assert [pair.score for pair in result.pairs] == [(10 + 10 + 7 + 3) / 4, 10]
        assert [(pair.source_number, pair.target_number) for pair in result.pairs] == [(0, 0), (1, 1)]
        assert (result.added, result.ier, result.esser) == (0, 100, 12.5)
        assert textgauge.score(**corpus, metrics=f"esser:db={old}:name=esser")["esser"].score == 12.5
        assert extrapolate_corpus(old, **corpus).consistency.extrapolation.sources.tolist().count(1) == 1

    def test_it_merges_into_another_without_a_conflict_or_a_loss(self, old, database):
        import_judgments(database, files=old)
        with Database(old) as original:
            assert list(database.entries()) == list(original.entries())
            assert database.counts() == original.counts()
        assert import_judgments(database, files=old).unchanged == 8

    def test_a_change_goes_to_the_spelling_that_was_given(self, old):
        with Database(old) as database:
            database.set_score(nfd(SOURCE), TARGET, 5, judge="José")
            assert [entry.targets[0].score for entry in database.entries(numbers=[0, 1])] == [10, 5]

    def test_meta_reads_both_systems(self, old):
        values = {Key(None, "de-en", system, "1"): score for system, score in (("Base", 1.0), ("base", 2.0))}
        scores = textgauge.Scores(metric="mine", values=values, higher_is_better=True)
        rows = textgauge.correlate(scores, human=old, language="de-en")
        assert {row.n for row in rows} == {2}


@pytest.mark.parametrize("form", [nfd, marked])
def test_names_take_the_stored_spelling(database, form):
    database.record(judged("Fähre", judge="José"))
    assert database.record(judged(form("Fähre"), judge=form("José"))).unchanged == 1
    ranking = Ranking(Key(None, "de-en", None, "1"), ((1, (form("Fähre"),)), (2, ("b",))), form("José"))
    with Database("other.db", create=True) as other:
        other.record(judged(form("Fähre"), judge=form("José"), rankings=[ranking]))
    assert import_judgments(database, files="other.db").unchanged == 1
    database.set_score("a", "b", 3, judge=form("José"))
    assert (database.counts().judges, database.counts().systems) == (1, 2)


def test_names_that_differ_only_in_case_are_refused(database):
    database.record(judged("Base", judge="first"))
    with pytest.raises(InputError, match="system 'base' differs only in case from the system 'Base'"):
        database.record(judged("base"))
    with pytest.raises(InputError, match="judge 'First' differs only in case"):
        database.set_score("a", "b", 3, judge="First")
    # WMT spells a system differently in another language pair.
    assert database.record(Judgments(values=[Judgment(Key(None, "cs-en", "base", "1"), 1)])).judgments == 1


def test_a_system_may_be_called_target_1(database, write):
    database.set_score("a", "x", 1)
    database.set_score("a", "y", 2)  # This is target 1 of source 0.
    table = write("t.csv", "system,segment,source,output,dimension,score", "target 1,0,b,z,evaltrans,9")
    import_judgments(database, files=table)
    textgauge.export_judgments(database, file="all.csv")
    import_judgments("copy.db", files="all.csv")
    with Database("copy.db") as copy:
        for judgments in database.judgments(), copy.judgments():
            real = [value[:2] for value in judgments.values if value.key not in judgments.text_pairs]
            assert real == [(Key(None, None, "target 1", "0"), 9)]
            assert len({value.key.system for value in judgments.values}) == 3


def test_another_document_for_a_segment_is_a_conflict_unless_the_source_is_the_same(database, write):
    first, second = (write(f"{n}.csv", "system,segment,document,score", f"s{n},1,doc{n},5") for n in (1, 2))
    import_judgments(database, files=first)
    with pytest.raises(InputError, match="--test-set"):
        import_judgments(database, files=second)
    assert import_judgments(database, files=second, test_set="other").judgments == 1
    for name in "ab":
        database.record(judged(name, documents={Key(None, "de-en", None, "1"): name}))
    assert database.judgments().documents[Key(None, "de-en", None, "1")] == "a"


def test_costs_apply_in_any_form(database, write):
    database.set_score("a", "café", 10)
    costs = write("costs.tsv", nfd("sub café bar 0.25"), f"sub café {nfd('café')} 0.5")
    assert extrapolate_corpus(database, outputs=["bar"], sources=["a"], costs=costs).pairs[0].distance == 0.25


def test_a_released_tuned_metric_still_splits_at_spaces(database, write):
    database.set_score("a", "今天 天气 很好", 10)
    term = {"centre": 0, "scale": 1, "low": 0, "high": 100, "weight": 1}
    signature = "mwer:lowercase=false:normalize=none:db=team.db"
    tuned = json.loads((STORED / "tuned-1.json").read_text()) | {"intercept": 0, "languages": []}
    tuned["inputs"] = [{"name": "mwer", "signature": signature, "needs": ["sources"], **term}]
    (result,) = textgauge.score(
        ["今天 天气 不好"], sources=["a"], metrics=write("fit.json", json.dumps(tuned))
    ).values()
    assert result.score == pytest.approx(100 / 3)
