"""Each test here runs in Chromium, and with the slow tests in Firefox and WebKit."""

import os
import shutil
from contextlib import ExitStack

import pytest

from tests.support.driven_page import DrivenContext
from tests.support.drivers import Firefox, WebKit
from tests.support.network import Network

DRIVERS = {"firefox": (Firefox, "firefox-esr"), "webkit": (WebKit, "WebKitWebDriver")}
SHORT_PHONE = {"width": 375, "height": 553}


@pytest.fixture(params=["chromium", *(pytest.param(name, marks=pytest.mark.slow) for name in DRIVERS)])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def driver_of(tmp_path_factory):
    launched = {}

    def driver_of(engine):
        driver, program = DRIVERS[engine]
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs `{program}` on PATH.")
        if engine not in launched:
            launched[engine] = stack.enter_context(driver.launch(tmp_path_factory.mktemp(engine)))
        return launched[engine]

    with ExitStack() as stack:
        yield driver_of


@pytest.fixture
def new_page(request, engine, driver_of):
    """The options are Playwright's, and apply to Chromium alone."""

    def new_page(**options):
        if engine == "chromium":
            return stack.enter_context(request.getfixturevalue("browser").new_context(**options)).new_page()
        return stack.enter_context(DrivenContext(driver_of(engine))).new_page()

    with ExitStack() as stack:
        yield new_page


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def phone(new_page, engine):
    if engine == "webkit":
        pytest.skip("WebKitGTK's driver sends touches as mouse clicks")
    page = new_page(has_touch=True, is_mobile=True)
    page.set_viewport_size(SHORT_PHONE)
    return page


@pytest.fixture
def network(live_server):
    with Network(live_server.url) as network:
        yield network


@pytest.fixture
def scriptless(new_page, network):
    """Chromium has scripts turned off. The others are refused the script, as by a blocker."""
    network.faults["/static/survey/survey.js"] = "404"
    return new_page(java_script_enabled=False)
