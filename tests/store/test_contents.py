import math
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textgauge.core.annotations import Span
from textgauge.core.entries import Entry, Target, Verdict
from textgauge.core.errors import InputError
from textgauge.core.judgments import JudgedText, Judgment, Judgments, Ranking, Scale
from textgauge.core.key import Key
from textgauge.store.conflicts import Changes
from textgauge.store.database import Database
from textgauge.store.merge import merge_entries, merge_judgments
from textgauge.store.merge_database import merge_database
from textgauge.store.queries import load_sample, sample_names, save_sample

OK, MISS, SYN = Verdict.OK, Verdict.MISSING, Verdict.SYNTAX
DA = Scale("da", 0, 100)
A, B = Key("news", "de-en", "a", "1"), Key("news", "de-en", "b", "1")
SEGMENT = A._replace(system=None)
THANKS = JudgedText("danke", "thanks")


@pytest.fixture
def db(tmp_path):
    with Database(tmp_path / "one.db", create=True) as database:
        yield database


@pytest.fixture
def other(tmp_path):
    with Database(tmp_path / "other.db", create=True) as database:
        yield database


def never(conflict):
    raise AssertionError(conflict)


def new(_):
    return True


def old(_):
    return False


def entry(score, verdicts=(), items=(), text="thanks"):
    return [Entry(99, "danke", items, (Target(99, text, score, verdicts),))]


def rated(*values, key=A, judge=None, text=THANKS, scale=DA):
    return Judgments(
        values=[Judgment(key, value, "q", judge) for value in values],
        scales={"q": scale},
        texts={key: text} if text else {},
    )


def scores(db):
    return [target.score for entry in db.entries() for target in entry.targets]


def values(db, **which):
    return [judgment.value for judgment in db.judgments(**which).values]


EVERY_KIND = Judgments(
    values=[
        Judgment(A, -5.0, "mqm", "j1", (Span(2, 8, "Style", "major"), Span(None, None, None, "minor", True))),
        Judgment(B, 0.1 + 0.2, "z"),
        Judgment(B, -1e-300, "z"),
        Judgment(Key(system="whole"), 3.0, "errors"),
    ],
    rankings=[Ranking(SEGMENT, ((1, ("a", "b")), (1, ("c",)), (3, ("d",))), "j2")] * 2,
    scales={"mqm": Scale("mqm", high=0), "z": Scale("z"), "errors": Scale("count", 0, math.inf, False)},
    main_dimensions=("mqm", "errors"),
    texts={A: JudgedText("danke\u00a0 sehr", "  thanks\t\0 a lot"), B: JudgedText("danke sehr", "")},
    documents={SEGMENT: "letter"},
    domains={SEGMENT: "social"},
)


def test_every_kind_of_judgment_comes_back_exactly_and_a_second_time_changes_nothing(db):
    assert db.record(EVERY_KIND) == Changes(sources=1, targets=2, judgments=4, rankings=2)
    assert merge_judgments(db, EVERY_KIND, resolve=never) == Changes(unchanged=6)
    assert db.judgments() == EVERY_KIND
    assert [target.text for target in db.entry(0).targets] == ["thanks \0 a lot", ""]


def test_two_systems_with_one_output_keep_a_judgment_each(db):
    db.record(rated(80))
    merge_judgments(db, rated(50, key=B), resolve=never)
    assert (values(db), scores(db)) == ([80, 50], [6.5])


def test_only_the_same_judge_and_campaign_is_superseded(db):
    db.record(rated(10, judge="j1"))
    db.record(rated(20, judge="j2"))
    db.record(rated(30, judge="j1"), campaign="second")
    assert db.record(rated(40, judge="j1")) == Changes(judgments=1, superseded=1)
    assert (values(db), values(db, campaign="second"), scores(db)) == ([20, 30, 40], [30], [3])
    first, *later = db.history()
    assert (first.value, first.superseded) == (10, later[-1].made)
    assert [event.superseded for event in later] == [None] * 3


def test_within_one_call_a_named_judges_last_rating_counts(db):
    db.record(rated(10, 30, judge="j1"))
    merge_judgments(db, rated(10, 30, judge="j1"), resolve=never)
    assert values(db) == [30]
    assert sorted(event.value for event in db.history()) == [10, 30]


def test_anonymous_ratings_are_superseded_together(db):
    db.record(rated(10, 10, 40))
    assert merge_judgments(db, rated(40, 10, 10), resolve=never) == Changes(unchanged=3)
    assert merge_judgments(db, rated(10, 40), resolve=old) == Changes(kept=2)
    assert merge_judgments(db, rated(10, 40), resolve=new) == Changes(judgments=2, superseded=3)


def test_a_ranking_supersedes_only_that_of_the_same_systems(db):
    def ranking(*systems):
        return Ranking(SEGMENT, tuple((rank, (name,)) for rank, name in enumerate(systems, 1)), "j1")

    for systems in ("ab", "ac", "ba"):
        db.record(Judgments(rankings=[ranking(*systems)]))
    assert db.judgments().rankings == [ranking(*"ac"), ranking(*"ba")]


@pytest.mark.parametrize(
    ("scale", "value", "score"),
    [
        (Scale("evaltrans", 0, 10), 0.7, 0.7),
        (DA, 85, 8.5),
        (Scale("likert", 1, 5), 2, 2.5),
        (Scale("grade", 1, 6, False), 2, 8),
        (Scale("odd", 0.1, 0.8), 0.8, 10),
        (Scale("mqm", high=0), 0, 10),
        (Scale("mqm", high=0), -5, 8),
        (Scale("mqm", high=0), -40, 0),
        (Scale("mqm", low=0, higher_is_better=False), 5, 8),
        (Scale("z"), 1, None),
    ],
)
def test_each_scale_maps_to_the_score_by_its_rule(db, scale, value, score):
    db.record(rated(value, scale=scale))
    assert (scores(db), values(db)) == ([score], [value])


def test_only_main_dimensions_count_in_the_score(db):
    given = {"adequacy": 80, "fluency": 40, "effort": 0}
    judgments = Judgments(
        values=[Judgment(A, value, name) for name, value in given.items()],
        scales=dict.fromkeys(given, DA),
        main_dimensions=["adequacy", "fluency"],
        texts={A: THANKS},
    )
    db.record(judgments)
    assert scores(db) == [6]
    db.record(replace(judgments, main_dimensions=["effort"]))
    assert scores(db) == [4]


@pytest.mark.parametrize(
    ("judgments", "message"),
    [
        (rated(101), "101 is not on the scale"),
        (rated(math.inf, scale=Scale("z")), "inf is not on the scale"),
        (rated(1, key=Key()), "neither a system nor a segment"),
        (rated(1, text=JudgedText("a", "\udc80")), "not valid Unicode"),
    ],
)
def test_unusable_judgments_are_refused(db, judgments, message):
    with pytest.raises(InputError, match=message):
        db.record(judgments)
    assert not db.numbers()


def test_another_text_for_a_key_is_a_conflict(db):
    db.record(rated(80, judge="j1"))
    changed = rated(20, judge="j2", text=JudgedText("danke", "tanks"))
    with pytest.raises(InputError, match=r"system 'a'.*'tanks', but 'thanks'"):
        db.record(changed)
    assert merge_judgments(db, changed, resolve=old) == Changes(kept=1)
    assert "now history" in merge_judgments(db, changed, resolve=new).warnings[0]
    assert (scores(db), values(db)) == ([None, 2], [20])


def test_other_white_space_is_a_conflict_only_where_it_would_shift_spans(db):
    def marked(output, judge):
        judgment = Judgment(A, 50, "q", judge, (Span(output.index("b"), len(output)),))
        return replace(rated(text=JudgedText("s", output)), values=[judgment])

    db.record(rated(80, text=JudgedText("s", "a b")))
    merge_judgments(db, marked("a   b", "j1"), resolve=never)
    merge_judgments(db, rated(80, text=JudgedText("s", " a b")), resolve=never)
    assert db.judgments().texts[A].output == "a   b"
    with pytest.raises(InputError, match="the text is"):
        db.record(marked("a b", "j2"))


def test_a_text_that_comes_later_gets_the_keys_judgments(db):
    db.record(rated(80, text=None))
    merge_judgments(db, Judgments(texts={A: THANKS}), resolve=never)
    assert scores(db) == [8]


def test_values_on_two_scales_never_share_a_dimension(db):
    db.record(rated(80))
    likert = rated(5, key=B, scale=Scale("likert", 1, 5))
    with pytest.raises(InputError, match="dimension 'q'"):
        db.record(likert)
    assert merge_judgments(db, likert, resolve=old).kept == 1
    merge_judgments(db, likert, resolve=new)
    assert (values(db), scores(db)) == ([5], [10])


def test_values_without_a_stated_scale_adopt_one_that_they_fit(db):
    db.record(rated(80, scale=Scale("q")))
    merge_judgments(db, rated(40, key=B), resolve=never)
    merge_judgments(db, rated(60, judge="j1", scale=Scale("q")), resolve=never)
    assert (db.judgments().scales, scores(db)) == ({"q": DA}, [6])
    with pytest.raises(InputError, match="dimension 'q'"):
        db.record(rated(-1, scale=Scale("q")))


def test_a_score_replaces_unjudged_without_asking_but_not_the_reverse(db):
    assert db.add_pairs([("danke", "thanks"), (" danke ", "thanks\t")]) == 1
    merge_entries(db, entry(8), resolve=never)
    merge_entries(db, entry(None), resolve=never)
    assert list(db.entries()) == [Entry(0, "danke", (), (Target(0, "thanks", 8),))]


def test_differing_scores_and_verdicts_are_each_asked_about(db):
    merge_entries(db, entry(8, (OK, None), ("x", "y")), resolve=never)
    asked = []
    merge_entries(
        db, entry(3, (MISS, SYN), ("x", "y")), resolve=lambda c: asked.append(c) or c.kind == "verdict"
    )
    assert [(c.kind, c.old, c.new) for c in asked] == [("score", "8", "3"), ("verdict", "ok", "miss")]
    assert db.entry(0).targets == (Target(0, "thanks", 8, (MISS, SYN)),)


def test_a_resolver_that_raises_undoes_the_whole_merge(db):
    merge_entries(db, entry(8), resolve=never)
    with pytest.raises(AssertionError):
        merge_entries(db, entry(1, text="first") + entry(3), resolve=never)
    assert scores(db) == [8]


def test_a_databases_own_entries_and_judgments_change_nothing(db):
    db.record(rated(10, 10, 50))
    merge_entries(db, entry(7, text="thank you"), resolve=never)
    assert merge_entries(db, list(db.entries()), resolve=never) == Changes(unchanged=2)
    assert merge_judgments(db, db.judgments(), resolve=never) == Changes(unchanged=4)


def test_named_judges_do_not_conflict_with_each_other(db):
    for judge, score in (("j1", 8), ("j2", 8), ("j3", 2)):
        merge_entries(db, entry(score), resolve=never, judge=judge)
    assert scores(db) == [6]
    assert "their mean" in merge_entries(db, entry(10), resolve=new).warnings[0]
    assert scores(db) == [7]


def test_the_key_made_up_for_a_pair_differs_from_every_real_one(db):
    merge_entries(db, entry(8), resolve=never)
    db.record(rated(50, key=Key(None, None, "target 0", "0"), text=JudgedText("ja", "yes")))
    judgments = db.judgments()
    assert [judgments.texts[judgment.key].output for judgment in judgments.values] == ["thanks", "yes"]
    assert values(db, sources=[" ja", "unknown"]) == [50]


def test_changed_items_warn_and_verdicts_go_by_wording(db):
    merge_entries(db, entry(8, (OK, MISS), ("x", "y")), resolve=never)
    offered = entry(5, (SYN, OK), ("y", "z"), text="tanks")
    assert "old ones were kept" in merge_entries(db, offered, resolve=old).warnings[0]
    assert [target.verdicts for target in db.entry(0).targets] == [(OK, MISS), (None, SYN)]
    assert "were replaced" in merge_entries(db, offered, resolve=new).warnings[0]
    assert [target.verdicts for target in db.entry(0).targets] == [(MISS, None), (SYN, OK)]


def test_the_latest_verdict_of_any_judge_is_the_pairs(db):
    merge_entries(db, entry(None, (), ("x",)), resolve=never)
    shown = []
    for judge, verdict in (("j1", OK), ("j2", MISS), ("j1", OK), ("j1", None)):
        db.set_verdicts("danke", "thanks", {0: verdict}, judge=judge)
        shown += db.entry(0).targets[0].verdicts
    assert shown == [OK, MISS, OK, MISS]


def test_deleted_numbers_are_not_used_again(db):
    db.add_pairs([("a", "x"), ("a", "y"), ("b", "x")])
    db.delete_targets(0, [1])
    db.delete_sources([1])
    db.add_pairs([("a", "z"), ("c", "x")])
    assert [(e.number, [t.number for t in e.targets]) for e in db.entries()] == [(0, [0, 2]), (2, [0])]


def test_deleting_a_source_takes_its_judgments_and_rankings(db):
    db.record(EVERY_KIND)
    db.delete_sources([0])
    assert [event.key for event in db.history()] == [Key(system="whole")]


def test_an_inner_transaction_fails_alone_and_an_outer_one_takes_all_with_it(db):
    with db.transaction():
        merge_entries(db, entry(8), resolve=never)
        with pytest.raises(AssertionError):
            merge_entries(db, entry(1, text="lost") + entry(3), resolve=never)
    with suppress(KeyError), db.transaction():
        db.clear()
        raise KeyError
    assert scores(db) == [8]


def test_merging_a_database_brings_everything_and_only_once(db, other):
    other.record(EVERY_KIND)
    merge_entries(other, entry(8, (OK,), ("x",)), resolve=never, judge="j1", campaign="one")
    merge_entries(other, entry(3, (SYN,), ("x",)), resolve=new, judge="j1", campaign="one")
    other.record(rated(80, key=Key(segment="2")))
    merge_judgments(
        other,
        rated(4, key=Key(segment="2"), text=JudgedText("ja", "yes"), scale=Scale("l", 1, 5)),
        resolve=new,
    )
    save_sample(other, "pilot", {"segments": [1]})
    save_sample(other, "pilot", {"segments": [2]})
    other.version_id = "v7"
    for _ in range(2):
        merge_database(db, other, resolve=never)
        assert list(db.entries()) == list(other.entries())
        assert sorted(map(repr, db.history())) == sorted(map(repr, other.history()))
        assert set(db.judgments().values) == set(other.judgments().values)
        assert replace(db.judgments(), values=()) == replace(other.judgments(), values=())
    assert (db.version_id, sample_names(db), load_sample(db, "pilot")) == ("v7", ["pilot"], {"segments": [2]})


def test_merging_a_database_asks_about_conflicts_and_keeps_own_samples(db, other):
    for database, score in ((db, 8), (other, 3)):
        merge_entries(database, entry(score), resolve=never)
        save_sample(database, "pilot", {"seed": score})
    assert (merge_database(db, other, resolve=old).kept, scores(db)) == (1, [8])
    assert (merge_database(db, other, resolve=new).superseded, scores(db)) == (1, [3])
    assert load_sample(db, "pilot") == {"seed": 8}
    with pytest.raises(InputError, match="into itself"):
        merge_database(db, db, resolve=never)


STEPS = st.tuples(
    st.sampled_from([None, "a", "b", "c"]), st.sampled_from([None, "j1"]), st.sampled_from(["", "two"])
)


@settings(max_examples=40)
@given(st.lists(st.tuples(STEPS, st.integers(0, 10)), min_size=1, max_size=12))
@pytest.mark.slow
def test_a_pairs_score_is_always_the_mean_of_the_last_value_in_each_slot(tmp_path_factory, steps):
    with Database(tmp_path_factory.mktemp("db") / "db", create=True) as db, db.transaction():
        last = {}
        for (system, judge, campaign), score in steps:
            if system:
                db.record(rated(10 * score, key=A._replace(system=system), judge=judge), campaign=campaign)
            else:
                db.set_score(*THANKS, score, judge=judge, campaign=campaign)
            last[system, judge, campaign] = score
            assert scores(db) == [sum(last.values()) / len(last)]
