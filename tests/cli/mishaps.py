"""Runs commands as real processes, to each of which something happens at a chosen moment.

Reads {"modules": [...], "runs": [{"folder", "line", "mishap"}, ...]} and prints each run's status and
messages. The processes are forks of this one, which has imported the modules, so a run costs little.
"""

import builtins
import gc
import io
import json
import os
import resource
import shutil
import signal
import sys
from contextlib import suppress
from importlib import import_module

AT_ONCE = 4
PATIENCE = 120  # seconds, after which a run that hangs ends with SIGALRM


def signal_twice():
    """As `timeout` does. The second signal comes during the clean-up after the first."""
    remove = shutil.rmtree

    def signal_and_remove(*arguments, **options):
        signal.raise_signal(signal.SIGTERM)
        remove(*arguments, **options)

    shutil.rmtree = signal_and_remove
    signal.raise_signal(signal.SIGTERM)


def at_first_write(act):
    real, pending = io.open, [act]

    def opening(file, mode="r", *rest, **options):
        opened = real(file, mode, *rest, **options)
        if "w" in mode and pending and os.path.abspath(file).startswith(os.getcwd() + os.sep):
            pending.pop()()
        return opened

    io.open = builtins.open = opening


def at_first_result(act):
    class Results(io.StringIO):
        def write(self, text):
            act()

    sys.stdout = Results()


def close_reader(descriptor):
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, descriptor)


def arrange(mishap):
    if mishap in ("SIGINT", "SIGTERM", "SIGKILL"):
        for moment in (at_first_write, at_first_result):
            moment(lambda: signal.raise_signal(getattr(signal, mishap)))
    elif mishap == "two signals":
        at_first_write(signal_twice)
    elif mishap == "full disk":
        at_first_write(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    else:
        close_reader({"closed stdout": 1, "closed stderr": 2}[mishap])


def become(run, messages):
    os.chdir(run["folder"])
    os.environ["TMPDIR"] = os.environ["TEXTGAUGE_CACHE"] = os.path.abspath("../passing")
    os.dup2(os.open("../stdout", os.O_WRONLY | os.O_CREAT), 1)
    os.dup2(messages, 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # The tests may run in the background.
    signal.alarm(PATIENCE)
    arrange(run["mishap"])
    sys.argv[1:] = run["line"]
    import_module("textgauge.cli").main()


def finish(process, messages):
    with open(messages) as stream:
        text = stream.read()
    return {"status": os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), "stderr": text}


def main():
    order = json.load(sys.stdin)
    for module in order["modules"]:
        with suppress(ImportError):  # one of a plug-in, or of the tests
            import_module(module)
    gc.freeze()
    running, ends = [], []
    for run in order["runs"]:
        reading, writing = os.pipe()
        if (process := os.fork()) == 0:
            become(run, writing)
        os.close(writing)
        running.append((process, reading))
        if len(running) == AT_ONCE:
            ends.append(finish(*running.pop(0)))
    print(json.dumps(ends + [finish(*child) for child in running]))


if __name__ == "__main__":
    main()
