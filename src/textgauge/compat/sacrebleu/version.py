"""The versions that the drop-in reports."""

from textgauge.core.version import __version__ as _ours

# Programs compare this to choose among sacreBLEU's interfaces, so it begins with the release that we
# follow. The rest is a PEP 440 local label, which tells the truth to whoever logs it.
__version__ = f"2.6.0+textgauge.{_ours}"

# People cite this one.
SIGNATURE_VERSION = f"textgauge-{_ours}"
