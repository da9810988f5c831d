import signal

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")
pytest_plugins = [f"support.fixtures.{name}" for name in ("library", "neon", "servers")]

# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples in every run, and no limit on their time.
settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "shipped: the slow tests that CI runs too")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`slow(shipped=True)` marks what we ship. A test that is also plainly slow stays out of CI."""
    for item in items:
        marks = list(item.iter_markers("slow"))
        if marks and all(mark.kwargs.get("shipped") for mark in marks):
            item.add_marker("shipped")
