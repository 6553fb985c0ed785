import pytest
from playwright.sync_api import expect

from tests.support.designs import make_design, short_protocol
from tests.support.factories import make_study
from tests.support.walk import enter

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.django_db(transaction=True)]

COLUMNS = ("away_ms", "copies", "answers_without_input")
# A headless browser never hides a page, so the test says that it has.
HIDE = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
AGENT = """() => {
  document.querySelector("[type=radio]").click();
  document.querySelector("[type=checkbox]")?.click();
  document.querySelector("[type=submit]").click();
}"""


@pytest.fixture
def engine():
    return "chromium"


def at_first_trial(page, live_server, study):
    walker = enter(study).go_to("trials")
    page.goto(live_server.url + walker.path)
    return walker.participant


def answering(page, act):
    step = page.locator("[name=step]").input_value()
    page.wait_for_function("() => !document.querySelector('[aria-disabled]')")
    act()
    expect(page.locator("[name=step]")).not_to_have_value(step)


def press(page, *keys):
    page.locator("[type=range]").focus()
    for key in keys:
        page.keyboard.press(key)


def test_keys_a_lost_focus_and_a_screen_readers_bare_click_leave_no_sign(page, live_server):
    person = at_first_trial(page, live_server, make_study(items=2))
    page.evaluate("dispatchEvent(new Event('blur'))")
    answering(page, lambda: press(page, "ArrowRight", "Control+c", "Enter"))
    # A screen reader's press reaches the page as a trusted click, with no pointer or key event before it.
    page.evaluate("""() => ["pointerdown", "keydown"].forEach((type) => removeEventListener(type, noteInput, true))""")
    answering(page, page.get_by_role("button").click)
    assert person.trials.values_list(*COLUMNS).get() == (None, None, None)


def test_copying_and_leaving_are_stored_with_their_own_trial(page, live_server):
    person = at_first_trial(page, live_server, make_study(items=2))
    page.locator(".stimulus p").click(click_count=3)
    page.keyboard.press("Control+c")
    page.evaluate(HIDE, True)
    page.wait_for_timeout(50)
    page.evaluate(HIDE, False)
    for _ in range(3):
        answering(page, lambda: press(page, "ArrowRight", "Enter"))
    first, second = person.trials.order_by("position").values_list(*COLUMNS)
    assert first[0] >= 50 and first[1:] == (1, None) and second == (None, None, None)


def test_answers_that_a_script_gives_are_counted(page, live_server):
    person = at_first_trial(page, live_server, make_design(protocol=short_protocol(answer_format="choice")))
    for _ in range(2):
        answering(page, lambda: page.evaluate(AGENT))
    assert person.trials.values_list(*COLUMNS).get() == (None, None, 2)
