import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from studies.survey.fast_path import with_fast_path


def pytest_runtest_setup(item):
    if item.get_closest_marker("postgres") and not os.environ.get("DATABASE_URL"):
        pytest.skip("needs PostgreSQL: `make test-servers` runs it")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def live_server(live_server):
    """Browsers and bots send their answers down the fast path, as they do in production."""
    server = live_server.thread.httpd
    server.set_app(with_fast_path(server.get_app()))
    return live_server


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
