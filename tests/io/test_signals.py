"""Signals in a Python program. Those of commands are tested in tests/cli."""

import signal
import subprocess
import sys

import pytest

from textgauge.io.signals import defer_interrupts

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signal masks")


def test_ctrl_c_waits_for_steps_that_belong_together_but_a_programs_handler_is_left_alone():
    steps = []

    def handler(*_):
        steps.append("handled")

    def two_steps():
        with defer_interrupts():
            signal.raise_signal(signal.SIGINT)
            steps.append("second")

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            two_steps()
        signal.signal(signal.SIGINT, handler)
        two_steps()
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert steps == ["second", "handled", "second"]


def test_the_api_leaves_signals_as_it_found_them(tmp_path):
    program = """
import signal, textgauge
before = [signal.getsignal(number) for number in signal.valid_signals()]
textgauge.run_markup(engines="dummy", outdir="out")
assert before == [signal.getsignal(number) for number in signal.valid_signals()]
assert signal.set_wakeup_fd(-1) == -1 and not signal.pthread_sigmask(signal.SIG_BLOCK, [])
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], cwd=tmp_path, check=True)
