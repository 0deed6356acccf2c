import lzma

import pytest

from textgauge.compare.page.faults import FaultFinder

SOURCE, REFERENCE = "Die Fähre legt am Mittag ab.", "The ferry leaves at noon."
ADDRESSES = "@ferry @old_pier https://example.org/die/alte/faehre #Nordsee 12:00"


@pytest.mark.parametrize(
    ("source", "reference", "output", "fault"),
    [
        (SOURCE, REFERENCE, "The boat leaves at noon.", None),
        (SOURCE, REFERENCE, " \u3000", "empty"),
        (SOURCE, "", "", None),
        (None, None, "", "empty"),
        (SOURCE, REFERENCE, SOURCE, "copied"),
        (SOURCE, REFERENCE, "die fähre legt am mittag ab .", "copied"),
        (SOURCE, None, SOURCE, "copied"),
        ("渡轮中午出发。", REFERENCE, "渡轮中午出发.", "copied"),
        (None, REFERENCE, SOURCE, None),
        (ADDRESSES, None, ADDRESSES, None),
        ("1 2 3 4,5", "one to five", "1 2 3 4,5", None),
        ("Bayer 04 Leverkusen Fußball GmbH", *["Bayer 04 Leverkusen Fußball GmbH"] * 2, None),
        # Correcting grammar leaves most words as they are.
        ("He go to the old pier", "He goes to the old pier", "He go to the old pier", None),
        (SOURCE, REFERENCE, "The ferry" + " leaves at" * 6, "repeating"),
        (SOURCE, REFERENCE, "The ferry leaves the old pier at noon. " * 2, "repeating"),
        (SOURCE, REFERENCE, "The ferry leaves" + "!" * 80, "repeating"),
        (SOURCE, "渡轮中午出发。", "渡轮" + "中午" * 20, "repeating"),
        ("Neeeeein", "不要", "不要啊啊啊啊啊啊啊啊", None),
        ("nein " * 9, "no " * 9, "no " * 10, None),
        ("nein " * 9, "no " * 9, "no " * 90, "repeating"),
    ],
)
def test_a_fault_is_what_the_source_and_reference_do_not_call_for(source, reference, output, fault):
    finder = FaultFinder([[] if reference is None else [reference]], None if source is None else [source])
    assert [kind for kind, segments in finder.faults([output]).items() if segments] == [fault] * bool(fault)


@pytest.mark.parametrize("pair", ["en-zh", "en-ja"])
def test_translations_by_people_are_not_flagged(data, pair):
    sources, references = (
        lzma.decompress((data / "wmt/wmt24-esa" / name).read_bytes()).decode().split("\n")[:-1]
        for name in (f"sources/{pair}.txt.xz", f"references/{pair}.refA.txt.xz")
    )
    finder = FaultFinder([()] * len(sources), sources)
    assert not any(finder.faults(references).values())
    assert len(finder.faults(sources)["copied"]) > 0.85 * len(sources)
