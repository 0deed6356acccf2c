"""What differs on Windows, as far as it can be imitated anywhere."""

import mimetypes
import ntpath
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from textgauge.io import output
from textgauge.store.connection import _uri
from textgauge.web.pages import new_app
from textgauge.web.state import AppState


@pytest.mark.parametrize(
    ("path", "spelled"), [(r"C:\work\code\mine.py", "../code/mine.py"), (r"D:\mine.py", "D:/mine.py")]
)
def test_a_stored_path_has_forward_slashes_and_may_be_on_another_drive(monkeypatch, path, spelled):
    monkeypatch.setattr(output, "os", SimpleNamespace(path=ntpath))
    assert output.relative_path(path, r"C:\work\fits") == spelled


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/work/a?.db"), "file:///work/a%3F.db?mode=ro"),
        (PureWindowsPath(r"C:\work\a.db"), "file:///C:/work/a.db?mode=ro"),
        (PureWindowsPath(r"\\server\share\a.db"), "file:////server/share/a.db?mode=ro"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_databases_address_never_names_a_host(path, uri):
    assert _uri(path, "mode=ro") == uri


def test_scripts_are_served_as_scripts_whatever_the_registry_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    with closing(AppState(tmp_path / "a.db", upload_limit=1, public_url=None)) as site:
        response = TestClient(new_app(site, "error.html")).get("/static/base.js")
    assert response.headers["content-type"].startswith("text/javascript")
