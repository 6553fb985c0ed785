"""Closed tabs, lost connections and slow pictures."""

import pytest

from studies.models import Trial
from tests.support.factories import make_study
from tests.support.screen import (
    AN_AI,
    SLIDER,
    SUBMIT,
    has,
    have_read,
    link_to,
    open_at,
    pass_time,
    sliders,
    stop_the_clock,
    submit,
    wait_for,
)
from tests.support.survey import edit, give_pictures

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.django_db(transaction=True)]
ANSWERS, PICTURES = "/s/p/", "/s/i/"


def test_closing_the_browser_at_trial_17_keeps_every_earlier_answer(page, live_server):
    open_at(page, live_server, make_study(items=32))
    for answer in range(1, 33):
        submit(page, answer)
    assert page.title() == "Question 17 of 32"
    page.close()
    stored = Trial.objects.order_by("position").values_list("response_1", "response_2")
    assert [abs(answer) for trial in stored for answer in trial] == list(range(1, 33))


@pytest.mark.parametrize("committed", [False, True])
def test_a_lost_connection_keeps_the_answer_on_screen_and_a_retry_stores_it_once(page, network, study, committed):
    open_at(page, network, study)
    network.faults[ANSWERS] = "reply lost" if committed else "lost"
    page.fill(SLIDER, "64")
    page.click(SUBMIT)
    wait_for(page, ".failed")
    assert "Your answer is still here" in page.inner_text("[role=alert]")
    assert (page.input_value(SLIDER), has(page, ".advice"), Trial.objects.exists()) == ("64", False, committed)
    network.faults.clear()
    submit(page)
    assert (page.input_value(SLIDER), has(page, ".advice")) == ("64", True)
    assert abs(Trial.objects.get().response_1) == 64


def test_a_brief_server_error_is_retried_unasked(page, network, study):
    open_at(page, network, study)
    network.faults[ANSWERS] = "502 once"
    submit(page, 12)
    assert (abs(Trial.objects.get().response_1), network.faults) == (12, {})


def test_a_hung_save_says_so_within_seconds_and_is_sent_again(page, network, study):
    open_at(page, network, study)
    stop_the_clock(page)
    network.faults[ANSWERS] = "held"
    page.fill(SLIDER, "64")
    page.click(SUBMIT)
    assert network.holding.wait(30)
    pass_time(page, 3000)
    assert "we are still trying" in page.inner_text("[role=status]")
    network.faults.clear()
    pass_time(page, 7000)
    page.wait_for_function("() => (passTime(10), document.querySelector('.advice') !== null)")
    assert (abs(Trial.objects.get().response_1), has(page, ".unsaved")) == (64, False)


def test_a_reload_at_every_step_shows_the_same_step(page, live_server, study):
    edit(study, study.arms.all(), noise=0.4)
    person = open_at(page, live_server, study, "belief")
    while has(page, "form"):
        submit(page, 30)
        before = page.inner_text("main"), [page.input_value(slider) for slider in sliders(page)]
        page.reload()
        assert (page.inner_text("main"), [page.input_value(slider) for slider in sliders(page)]) == before
    assert person.trials.finished().count() == 3


def test_going_back_after_the_advice_cannot_change_the_first_answer(page, live_server, study):
    page.goto(f"{live_server.url}/s/{study.slug}/")
    open_at(page, live_server, study)
    submit(page, 20)
    page.go_back()
    page.go_forward()
    assert (page.input_value(SLIDER), has(page, ".advice")) == ("20", True)
    submit(page, 90)
    assert [abs(answer) for answer in Trial.objects.values_list("response_1", "response_2").get()] == [20, 90]


def test_a_stale_tab_and_a_second_study_in_one_browser_stay_apart(page, live_server, study):
    stale, elsewhere = page.context.new_page(), page.context.new_page()
    person, other = open_at(page, live_server, study), open_at(elsewhere, live_server, make_study(items=3))
    stale.goto(page.url)
    for tab, value in [(page, 1), (elsewhere, 2), (page, 3), (stale, 99), (elsewhere, 4)]:
        submit(tab, value)
    assert "already saved" in stale.inner_text(".notice")
    assert stale.title() == "Question 2 of 3"
    for who, answers in [(person, [1, 3]), (other, [2, 4])]:
        assert [abs(answer) for answer in who.trials.values_list("response_1", "response_2").get()] == answers


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_whole_study_works_with_cookies_blocked(page, live_server, study):
    page.context.new_cdp_session(page).send("Emulation.setDocumentCookieDisabled", {"disabled": True})
    page.goto(link_to(live_server, study))
    while has(page, "form"):
        if has(page, "[name=source]"):
            have_read(page)
            page.click(AN_AI)
        submit(page, 10)
        assert page.context.cookies() == []
    assert page.inner_text("code") == study.code_completed


def reach_a_picture(page, network, fault):
    """The practice question has no picture, so the trial's is the first."""
    network.faults[PICTURES] = fault
    open_at(page, network, give_pictures(make_study(items=1)), "belief")
    stop_the_clock(page)
    for _ in range(2):
        submit(page, 10)
    page.fill(SLIDER, "20")
    page.click(SUBMIT)
    wait_for(page, "img")


def test_controls_and_clock_wait_for_a_slow_picture(page, network):
    reach_a_picture(page, network, "held")
    pass_time(page, 600_000)
    assert has(page, f"{SLIDER}:disabled") and has(page, f"{SUBMIT}:disabled")
    network.let_go.set()
    wait_for(page, f"{SLIDER}:enabled")
    assert (page.is_visible("img"), page.is_visible(".broken")) == (True, False)
    pass_time(page, 100_000)
    submit(page, 40)
    assert Trial.objects.get().response_1_ms == 100_000


def test_a_hung_picture_says_so_within_seconds_and_offers_a_retry(page, network):
    reach_a_picture(page, network, "held")
    assert not page.is_visible(".broken")
    pass_time(page, 3000)
    assert "taking a long time" in page.inner_text(".broken")
    network.faults.clear()
    page.click(".broken button")
    wait_for(page, f"{SLIDER}:enabled")
    assert page.eval_on_selector("img", "image => image.naturalWidth") == 640


@pytest.mark.parametrize("reloads", [False, True])
def test_a_broken_picture_offers_a_retry_and_takes_no_answer(page, network, reloads):
    reach_a_picture(page, network, "404")
    if reloads:
        page.reload()
    for is_mended in (False, True):
        wait_for(page, ".broken:not([hidden])")
        assert "The picture did not load." in page.inner_text(".broken")
        assert has(page, f"{SUBMIT}:disabled")
        if is_mended:
            network.faults.clear()
        page.click(".broken button")
    submit(page, 40)
    assert page.eval_on_selector("img", "image => image.naturalWidth") == 640
    assert Trial.objects.count() == 1


def test_the_next_picture_is_fetched_ahead(page, network):
    open_at(page, network, give_pictures(make_study(items=2)))
    page.wait_for_function("() => preloaded?.complete")
    submit(page, 10)
    ahead = [request.path for request in network.requests]
    submit(page)
    assert page.get_attribute("img", "src") in ahead
