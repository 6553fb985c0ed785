import pytest
from playwright.sync_api import expect

from tests.support.factories import make_study
from tests.support.walk import enter

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def engine():
    return "chromium"


@pytest.mark.parametrize(("language", "readout"), [("de", "zu 50,5 % sicher"), ("ar", "بثقة 50.5%")])
def test_the_slider_speaks_the_language_and_its_right_end_is_on_the_right(phone, live_server, language, readout):
    walker = enter(make_study(items=1, language=language)).go_to("trials")
    phone.goto(live_server.url + walker.path)
    phone.locator("[type=range]").focus()
    phone.keyboard.press("ArrowRight")
    expect(phone.locator(".readout")).to_contain_text(readout)
    left, right = (phone.locator(f".ends .{side}") for side in ("left", "right"))
    assert left.bounding_box()["x"] < right.bounding_box()["x"]
    chose_odd = right.inner_text() == "Odd"
    phone.keyboard.press("Enter")
    expect(phone.locator(".advice")).to_be_visible()
    assert walker.participant.trials.get().response_1 == (1 if chose_odd else -1)
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
