"""The process in which atheris runs one target. It goes on after an exception, to find the others too."""

import hashlib
import logging
import re
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path

import atheris

from fuzz import attempt, load


def instrumented_code(loader, name, get_code=SourceFileLoader.get_code):
    """atheris.instrument_imports does not see through the loader of an editable install."""
    code = get_code(loader, name)
    return atheris.patch_code(code, trace_dataflow=True) if name.startswith("textgauge.") else code


def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise AssertionError("an input led to the network")


def dictionary(target, seeds):
    """The words of the seeds and the target's own, which libFuzzer then inserts whole."""
    words = {word for seed in seeds for word in re.findall(rb"[<&#]?[!/]?[A-Za-z_-]{3,30}[=;>]?", seed)}
    words |= {word.encode() for word in getattr(target, "WORDS", ())}
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))


def main(name, folder, seconds):
    folder, places = Path(folder), set()
    target = load(name)
    seeds = list(target.seeds())
    for seed in seeds:
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    (folder / "words").write_text(dictionary(target, seeds))

    def run(data):
        try:
            attempt(target, data)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if {"textgauge", "fuzz"} & set(Path(frame.filename).parts)]
            if (place := (type(error), ours[-1].filename, ours[-1].lineno)) not in places:
                places.add(place)
                path = folder / "findings" / f"{type(error).__name__}-{hashlib.sha1(data).hexdigest()[:8]}"
                path.write_bytes(data)
                print(f"FINDING {path.name}: {data!r:.600}", file=sys.stderr)
                traceback.print_exc()

    for seed in seeds:  # Lazy imports take seconds to instrument, and should not count as fuzzing.
        run(seed)
    options = {
        "max_total_time": seconds,
        "max_len": 4096,
        "timeout": 30,
        "rss_limit_mb": 2048,
        "dict": folder / "words",
        "artifact_prefix": f"{folder / 'findings'}/",
        "print_final_stats": 1,
    }
    atheris.Setup([name, *(f"-{key}={value}" for key, value in options.items()), str(folder / "corpus")], run)
    atheris.Fuzz()


logging.disable()  # The drop-in and sacreBLEU warn there.
sys.addaudithook(refuse_network)
SourceFileLoader.get_code = instrumented_code
main(*sys.argv[1:])
