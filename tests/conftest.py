"""Settings shared by all tests: seeded properties, no screen and no downloads."""

import shutil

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


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def cluster():
    """A client of two real worker processes. It is not the default scheduler unless a test makes it so."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def short_chunks(monkeypatch):
    """A few hundred rows then make several chunks, even for a small dictionary."""
    monkeypatch.setattr("spectral_nb._src.coding.coder.MAX_CHUNK", 1)
