"""What `.ci/run` needs of pytest: no skips, and a way to pick the costliest tests. A plugin."""

import os

import pytest

HEAVY_FIXTURES = {
    "_chromium",
    "chromium",
    "ollama_server",
    "llama_embedder",
    "llama_server",
    "turing",
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


def _refuse_skip(report):
    if (
        os.environ.get("TURING_TEST_NO_SKIPS")
        and report.skipped
        and not hasattr(report, "wasxfail")
    ):
        report.outcome = "failed"
        report.longrepr = f"TURING_TEST_NO_SKIPS is set. {report.longrepr[2]}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`-m "not heavy"` leaves out the tests of browsers, real models and whole deployments."""
    for item in items:
        if HEAVY_FIXTURES & set(item.fixturenames):
            item.add_marker("heavy")
