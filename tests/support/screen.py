"""Driving the survey in Chromium."""

from urllib.parse import urlencode

from studies.models import Participant
from tests.support.walk import enter, prolific_ids

SLIDER, SUBMIT = "[type=range]", "[type=submit] >> nth=0"


def open_at(page, live_server, study, where="trials"):
    """The pages before `where` are passed without the browser, which is quicker."""
    page.goto(live_server.url + enter(study).go_to(where).path)
    return Participant.objects.get(token=page.url.split("/")[-2])


def link_to(live_server, study):
    return f"{live_server.url}/s/{study.slug}/?{urlencode(prolific_ids())}"


def then_next_screen(page, act):
    card = page.query_selector("main")
    act()
    page.wait_for_function("card => !card.isConnected", arg=card)


def submit(page, value=None):
    if value is not None:
        for slider in page.locator(SLIDER).all():
            slider.fill(str(value))
    then_next_screen(page, lambda: page.click(SUBMIT))


def has(page, selector):
    return page.query_selector(selector) is not None
