"""The real command in a process of its own, on a free port of the loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

ARABIC = "تغادر العبّارة الميناء عند الظهر."
CHINESE = "渡轮中午离开港口。"
HOSTILE = "<script>window.ran = true</script><img src=x onerror='window.ran = true'> =SUM(A1)"


class Server:
    def __init__(self, *arguments, log, launcher=(), program=("-m", "textgauge")):
        self.log = Path(log)
        with self.log.open("a") as errors:
            self.process = subprocess.Popen(
                [*launcher, sys.executable, *program, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        match = re.search(r"(\S+://[^/]+)\S*/owner/\S+/", self.process.stdout.readline())
        assert match, self.log.read_text()
        self.link, self.origin = match[0], match[1]  # The link ends with a slash.
        self.port = httpx.URL(self.origin).port
        self.owner = httpx.Client(base_url=self.link, trust_env=False, timeout=60)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.owner.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def program(name):
    """The path of a program that a test needs. Without it the test is skipped, except in CI."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")  # which is not on a user's PATH
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def fits(page):
    """Whether the page needs no sideways scrolling."""
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
