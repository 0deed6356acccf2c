import gzip
import hashlib
import io
import json
import re
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from textgauge import InputError
from textgauge.bench import fetching
from textgauge.bench.catalogue import built_in_datasets, find_datasets
from textgauge.bench.fetching import DatasetOrigin, fetch_datasets
from textgauge.io import download

URL = "https://raw.githubusercontent.com/o/r/c/qa/NQ-open.efficientqa.test.1.1.jsonl"
ARCHIVE = "https://codeload.github.com/o/r/tar.gz/c"
QUESTION = {"question": "q", "answer": ["a"], "def_correct_predictions": ["b"]}
CONTENT = json.dumps(QUESTION | {"poss_correct_predictions": [], "def_incorrect_predictions": []}).encode()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def archive(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"r-c/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on this machine that stands for every origin, and an empty cache."""
    state = SimpleNamespace(files={URL: CONTENT}, asked=[], cut=0, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(url := f"https:/{self.path}")
            if url not in state.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(state.files[url])))
            self.end_headers()
            return self.wfile.write(state.files[url][: -state.cut or None])

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    state.stop = lambda: (server.shutdown(), server.server_close())
    monkeypatch.setenv("TEXTGAUGE_MIRROR", f"http://user:secret@127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("TEXTGAUGE_CACHE", str(state.cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files = {URL.rpartition("/")[2]: sha256(CONTENT)}
    state.origins = {
        **fetching.origins(),
        "efficientqa": DatasetOrigin(
            repository="o/r", commit="c", folder="qa", into="efficientqa", files=files
        ),
    }
    monkeypatch.setattr(fetching, "origins", lambda: state.origins)
    yield state
    state.stop()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_fetched_set_shows_its_terms_loads_and_is_not_fetched_twice(mirror, run, results):
    assert "CC BY-SA 3.0" in run("bench", "fetch", "efficientqa").stderr
    assert [example.hypothesis for example in find_datasets()[0].load()] == ["b"]
    assert results("bench", "fetch", "efficientqa")[0]["downloaded"] == 0
    assert mirror.asked == [URL]


def test_progress_counts_bytes(mirror):
    fetch_datasets(["efficientqa"], progress=(seen := []).append)
    assert seen[-1] == len(CONTENT)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"files": {URL: CONTENT + b" "}}, "does not have the pinned hash"),
        ({"cut": 9}, "was cut off"),
        ({"files": {}}, "status 404"),
    ],
)
def test_a_bad_download_leaves_nothing(mirror, run, change, message):
    vars(mirror).update(change)
    error = run("bench", "fetch", "efficientqa", status=2).stderr
    assert message in error
    assert "secret" not in error
    assert not files_in(mirror.cache)


def test_a_download_has_a_limited_size(mirror, run, monkeypatch):
    mirror.files = {URL: CONTENT.ljust(size := 1 << 17)}
    monkeypatch.setattr(download, "MAX_BYTES", size)
    assert "pinned hash" in run("bench", "fetch", "efficientqa", status=2).stderr  # so it came whole
    monkeypatch.setattr(download, "MAX_BYTES", size - 1)
    assert "has over 131,071 bytes" in run("bench", "fetch", "efficientqa", status=2).stderr
    assert not files_in(mirror.cache)


def test_one_failure_does_not_stop_the_other_sets(mirror):
    with pytest.raises(InputError, match=r"(?s)asset: .*404.*Complete in .*: efficientqa"):
        fetch_datasets(["asset", "efficientqa"])


def test_a_server_that_is_down_is_asked_once(mirror):
    mirror.stop()
    with pytest.raises(InputError) as caught:
        fetch_datasets(["wmt16"])
    assert str(caught.value).count("cannot reach") == 1


def test_a_changed_file_is_replaced_in_the_cache_but_not_in_a_named_folder(mirror, tmp_path):
    for data in None, tmp_path / "mine":
        fetch_datasets(["efficientqa"], data=data)
    for path in files_in(tmp_path):
        path.write_text("edited")
    fetch_datasets(["efficientqa"])
    with pytest.raises(InputError, match="Move it away"):
        fetch_datasets(["efficientqa"], data=tmp_path / "mine")
    assert [path.read_bytes() for path in sorted(files_in(tmp_path))] == [CONTENT, b"edited"]


def test_a_folder_is_taken_from_an_archive_and_checked_by_its_files(mirror):
    pin = sha256(f"{sha256(b'1')}  DE/a\n{sha256(b'2')}  DE/b\n".encode())
    mirror.origins["multi-summeval"] = DatasetOrigin(
        repository="o/r", commit="c", folder="", into="m", files={"kept/": pin}
    )
    good = archive({"kept/DE/b": b"2", "kept/DE/a": b"1", "other": b"x"})
    for bad in archive({"kept/DE/a": b"1", "kept/DE/b": b"3"}), good[:-20], b"<html>":
        mirror.files[ARCHIVE] = bad
        with pytest.raises(InputError, match="pinned hash"):
            fetch_datasets(["multi-summeval"])
        assert not files_in(mirror.cache)
    mirror.files[ARCHIVE] = good
    assert [fetch_datasets(["multi-summeval"])[0].downloaded for _ in range(2)] == [1, 0]
    with tarfile.open(mirror.cache / "bench/m/kept.tar") as tar:
        assert tar.getnames() == ["kept/DE/a", "kept/DE/b"]


def test_a_git_object_id_serves_as_a_pin(mirror, tmp_path):
    pin = "git:ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object --stdin
    with pytest.raises(InputError, match="pinned hash"):
        download.download(URL, sha256=pin, to=tmp_path / "f")
    mirror.files[URL] = b"hello\n"
    assert download.download(URL, sha256=pin, to=tmp_path / "f").read_bytes() == b"hello\n"


def test_a_set_without_an_origin_says_how_to_get_it(mirror, run):
    assert "muss.json" in run("bench", "fetch", "efficientqa", "muss", status=2).stderr
    assert not mirror.asked


def test_every_set_has_an_origin_that_ends_with_the_file_that_shows_it():
    for dataset in built_in_datasets():
        origin = fetching.origins().get(dataset.name)
        assert origin or dataset.how_to_get
        if origin:
            assert f"{origin.into}/{re.sub('/$', '.tar', [*origin.files][-1])}" in dataset.files


def test_the_pins_are_those_of_the_real_files(data):
    from textgauge.bench.dataset import Loading
    from textgauge.io.archive import tar_members
    from textgauge.io.text import read_bytes

    for name, origin in fetching.origins().items():
        folder = Loading(folder=data / ("wmt" if "daseg" in origin.into else "nlg") / origin.into)
        for file, pin in origin.files.items():
            if file.endswith("/"):
                assert fetching._listing_hash(tar_members(folder.path(f"{file[:-1]}.tar"))) == pin
            elif not file.endswith(".pkl"):  # Only conversions of those are at hand.
                assert sha256(read_bytes(str(folder.path(file)))) == pin, name
