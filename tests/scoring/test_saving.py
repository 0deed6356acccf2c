import pytest

import textgauge
from textgauge.formats.statistics_npz import read_statistics

REFERENCES = ["a b c", "d e"]


def test_saved_statistics_are_each_systems_rows(tmp_path):
    file = tmp_path / "saved.npz"
    systems = {"same": REFERENCES, "other": ["a x c", "d"]}
    scores = textgauge.score_systems(systems, references=REFERENCES, metrics="wer")
    textgauge.write_statistics(scores, file=file)
    saved = {entry.key.system: entry.rows[:, :2].tolist() for entry in read_statistics(str(file))}
    # Edits, and words of the reference.
    assert saved == {"same": [[0, 3], [0, 2]], "other": [[1, 3], [1, 2]]}
    textgauge.write_statistics(scores["other"], file=file)
    assert [entry.key.system for entry in read_statistics(str(file))] == ["other"]


def test_only_results_with_their_segments_are_saved(tmp_path):
    file = tmp_path / "saved.npz"
    totals = textgauge.score(REFERENCES, references=REFERENCES, metrics="wer", segments=False)
    with pytest.raises(textgauge.InputError, match="segments"):
        textgauge.write_statistics(totals, file=file)
    for wrong in ({}, {"system": REFERENCES}, totals["wer"]):
        with pytest.raises(textgauge.InputError, match="not results"):
            textgauge.write_statistics(wrong, file=file)
    assert not file.exists()
