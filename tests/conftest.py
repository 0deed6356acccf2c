import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is not part of the project."""
    default = Path(__file__).parent.parent / "../shared/data"
    folder = Path(os.environ.get("TEXTGAUGE_DATA") or default).resolve()
    if not (folder / "wmt").is_dir():
        reason = f"no real data in {folder}: set TEXTGAUGE_DATA"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder
