"""The real command in a process of its own, on a free port of the loopback."""

import re
import subprocess
import sys
from pathlib import Path

import httpx

ARABIC = "تغادر العبّارة الميناء عند الظهر."
CHINESE = "渡轮中午离开港口。"
HOSTILE = "<script>window.ran = true</script><img src=x onerror='window.ran = true'> =SUM(A1)"


class Server:
    def __init__(self, *arguments, log):
        self.log = Path(log)
        with self.log.open("a") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "textgauge", *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        found = re.search(r"(\S+://[^/]+)/owner/\S+/", self.process.stdout.readline())
        assert found, self.log.read_text()
        self.link, self.origin = found[0], found[1]  # The link ends with a slash.
        self.port = httpx.URL(self.origin).port
        self.owner = httpx.Client(base_url=self.link, trust_env=False, timeout=60)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.owner.close()


def fits(page):
    """Whether the page needs no sideways scrolling."""
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
