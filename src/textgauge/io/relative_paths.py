"""Paths as they are written into files and signatures, which travel between systems."""

import os


def relative_path(path: str | os.PathLike[str], start: str = os.curdir) -> str:
    """With forward slashes. No relative path leads to another of Windows's drives, so that one is whole."""
    try:
        spelled = os.path.relpath(path, start)
    except ValueError:
        spelled = os.path.abspath(path)
    return spelled.replace(os.path.sep, "/")
