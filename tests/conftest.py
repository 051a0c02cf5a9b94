"""Settings shared by all tests: seeded properties, no screen and no downloads."""

import matplotlib
import pooch
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

# No deadline, because a kernel's first call compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def skip_instead_of_downloading(monkeypatch):
    def skip(downloader, url, *arguments, **keywords):
        pytest.skip(f"reference data is absent ({url.rsplit('/', 1)[-1]}): run `make data`")

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", skip)
