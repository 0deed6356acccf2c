"""Tries an installed textgauge as a new user would. `make wheel` and cibuildwheel run it.

Run it with the Python of an environment that has textgauge and no extras. It adds the extra `web`.
"""

import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import chdir
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

SOURCE = Path(__file__).resolve().parent.parent
PACKAGE = SOURCE / "src/textgauge"
COMMAND = str(Path(sysconfig.get_path("scripts")) / "textgauge")
PATIENCE = 300  # seconds for each step


def files_below(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
            yield path.relative_to(folder).as_posix()


def run(*arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([COMMAND, *arguments], capture_output=True, encoding="utf-8", timeout=PATIENCE)
    assert done.returncode == status, done
    return done


def holds_its_files_and_no_others() -> None:
    installed = {file.as_posix() for file in metadata.files("textgauge") or () if file.suffix != ".pyc"}
    shipped = {name.removeprefix("textgauge/") for name in installed if name.startswith("textgauge/")}
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    expected = {
        "py.typed",
        "wordnet/LICENSE",
        *files_below(PACKAGE),
        *(stub.stem + suffix for stub in PACKAGE.glob("_native*.pyi")),
        *(f"examples/markup/{name}" for name in files_below(SOURCE / "examples/markup")),
        *(
            f"wordnet/{part}.{kind}"
            for part in ("noun", "verb", "adj", "adv")
            for kind in ("synonyms", "exceptions")
        ),
    }
    assert shipped == expected, f"missing: {sorted(expected - shipped)}, stray: {sorted(shipped - expected)}"
    assert {name.partition("licenses/")[2] for name in installed} >= {"LICENSE", "NOTICE"}
    assert all(name.startswith(("textgauge", "../")) for name in installed), installed


def demo_writes_its_page() -> None:
    assert "fluent.txt" in run("demo", "-o", "sample").stdout
    assert "<svg" in Path("sample/compare.html").read_text("utf-8")


def markup_finds_its_example() -> None:
    run("markup", "run", "-o", "marked")
    assert "porridge" in Path("marked/index.html").read_text("utf-8")


def meteor_finds_wordnet() -> None:
    Path("output.txt").write_text("the car\n", "utf-8")
    Path("reference.txt").write_text("the auto\n", "utf-8")
    printed = run("score", "output.txt", "-r", "reference.txt", "-m", "meteor", "--format", "json").stdout
    # Both words match, one as a synonym, in one chunk: the penalty is 0.5 * (1 / 2) ** 3.
    assert abs(json.loads(printed)["results"][0]["score"] - 93.75) < 1e-9, printed


def a_missing_extra_is_named_in_a_line() -> None:
    scoring = ("score", "output.txt", "-r", "reference.txt")
    for extra, arguments in {
        "web": ("serve", "team.db"),
        "cluster": (*scoring, "--cluster", "local"),
        "neural": (*scoring, "-l", "de-en", "-m", "bertscore"),
        "ja": (*scoring, "-m", "bleu:tokenize=ja-mecab"),
    }.items():
        lines = run(*arguments, status=2).stderr.splitlines()
        assert len(lines) == 1, lines
        assert f"[{extra}]" in lines[0], lines


def serve_answers_with_the_extra() -> None:
    # Naming the package would let pip look for it elsewhere, so the extra's requirements are named.
    marked = (line.partition(";") for line in metadata.requires("textgauge") or ())
    wanted = [requirement for requirement, _, marker in marked if re.search("extra == .web.", marker)]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *wanted], check=True)
    command = [COMMAND, "serve", "team.db", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        deadline = threading.Timer(PATIENCE, server.kill)
        deadline.start()
        try:
            link = re.search(r"http://127\.0\.0\.1:\S+", next(iter(server.stdout or ()), ""))
            assert link, "serve printed no link"
            fetch = build_opener(ProxyHandler({})).open
            with fetch(link[0], timeout=PATIENCE) as page:
                assert b"<html" in page.read()
            with fetch(f"{link[0]}static/base.js", timeout=PATIENCE) as script:
                assert script.headers.get_content_type() == "text/javascript", script.headers
        finally:
            deadline.cancel()
            server.terminate()


def main() -> None:
    # On Windows, a server that was just ended may still hold its database.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        os.environ["TEXTGAUGE_CACHE"] = os.path.abspath("cache")
        for check in (
            holds_its_files_and_no_others,
            demo_writes_its_page,
            markup_finds_its_example,
            meteor_finds_wordnet,
            a_missing_extra_is_named_in_a_line,
            serve_answers_with_the_extra,
        ):
            check()
            print("ok:", check.__name__.replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
