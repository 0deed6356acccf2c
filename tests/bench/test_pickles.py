import collections
import os
import pickle

import numpy as np
import pytest

from textgauge import InputError
from textgauge.bench.datasets import safe_pickle
from textgauge.bench.datasets.safe_pickle import load_plain

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_plain_data_comes_back(protocol):
    value = {1: ["příští", 2.5, None, True], "b": (1, 2), "c": collections.OrderedDict(z=1, a=2)}
    value["d"] = collections.defaultdict(list, x=[1])
    assert load_plain(pickle.dumps(value, protocol), file="f") == value


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "value",
    [
        np.float64(0.1),
        np.float32(0.1),
        np.int64(-3),
        np.bool_(True),
        np.str_("přístav"),
        np.array([1.5, -2], dtype=">f8"),
        np.arange(6).reshape(2, 3),
        np.asfortranarray(np.arange(6).reshape(2, 3)),
        np.array([["a", "bcd"], ["", "é"]]),
        np.asfortranarray(np.array([["a", "b"], ["c", None]], dtype=object)),
    ],
    ids=repr,
)
def test_numpy_values_become_what_tolist_gives(value, protocol):
    assert repr(load_plain(pickle.dumps(value, protocol), file="f")) == repr(value.tolist())


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_pickle_that_would_call_something_is_refused(tmp_path, protocol):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    content = pickle.dumps({"score": [Call()]}, protocol)
    with pytest.raises(InputError, match=r"f\.pkl: this pickle needs '\w+\.mkdir'"):
        load_plain(content, file="f.pkl")
    assert not (tmp_path / "made").exists()
    pickle.loads(content)
    assert (tmp_path / "made").exists()


def test_a_pickle_cannot_alter_the_stand_ins():
    load_plain(b"cnumpy\ndtype\n(Vmark\nI1\ndb.", file="f")  # sets the attribute `mark`
    assert not hasattr(safe_pickle._STAND_INS["numpy.dtype"], "mark")


@pytest.mark.parametrize("content", [b"", b"<html>", pickle.dumps(list(range(99)))[:-9]])
def test_a_damaged_pickle_is_named(content):
    with pytest.raises(InputError, match="f: this is not a whole pickle"):
        load_plain(content, file="f")
