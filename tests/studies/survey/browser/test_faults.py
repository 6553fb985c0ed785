"""Closed tabs, lost connections and slow pictures."""

import pytest
from playwright.sync_api import expect

from studies.models import Trial
from tests.support.factories import make_study
from tests.support.screen import SLIDER, SUBMIT, has, link_to, open_at, submit
from tests.support.survey import edit, give_pictures
from tests.support.walk import enter

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_closing_the_browser_at_trial_17_keeps_every_earlier_answer(page, live_server):
    open_at(page, live_server, make_study(items=32))
    for answer in range(1, 33):
        submit(page, answer)
    assert page.title() == "Question 17 of 32"
    page.close()
    stored = Trial.objects.order_by("position").values_list("response_1", "response_2")
    assert [abs(answer) for trial in stored for answer in trial] == list(range(1, 33))


@pytest.mark.parametrize("committed", [False, True])
def test_a_lost_connection_keeps_the_answer_on_screen_and_a_retry_stores_it_once(page, live_server, study, committed):
    def go_offline(route):
        if committed:
            route.fetch()
        route.abort("internetdisconnected")

    open_at(page, live_server, study)
    page.route("**/s/p/**", go_offline)
    page.fill(SLIDER, "64")
    page.click(SUBMIT)
    expect(page.get_by_role("alert")).to_contain_text("Your answer is still here", timeout=30_000)
    assert (page.input_value(SLIDER), has(page, ".advice"), Trial.objects.exists()) == ("64", False, committed)
    page.unroute("**/s/p/**")
    submit(page)
    assert (page.input_value(SLIDER), has(page, ".advice")) == ("64", True)
    assert abs(Trial.objects.get().response_1) == 64


def test_a_brief_server_error_is_retried_unasked(page, live_server, study):
    open_at(page, live_server, study)
    page.route("**/s/p/**", lambda route: route.fulfill(status=502, body="Bad gateway"), times=1)
    submit(page, 12)
    assert abs(Trial.objects.get().response_1) == 12


def test_a_reload_at_every_step_shows_the_same_step(page, live_server, study):
    edit(study, study.arms.all(), noise=0.4)
    person = open_at(page, live_server, study, "belief")
    while has(page, "form"):
        submit(page, 30)
        before = page.inner_text("main"), [slider.input_value() for slider in page.locator(SLIDER).all()]
        page.reload()
        assert (page.inner_text("main"), [slider.input_value() for slider in page.locator(SLIDER).all()]) == before
    assert person.trials.finished().count() == 3


def test_going_back_after_the_advice_cannot_change_the_first_answer(page, live_server, study):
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


def test_the_whole_study_works_with_cookies_blocked(page, live_server, study):
    page.context.new_cdp_session(page).send("Emulation.setDocumentCookieDisabled", {"disabled": True})
    page.goto(link_to(live_server, study))
    while has(page, "form"):
        if has(page, "[name=source]"):
            page.get_by_label("An AI").check()
        submit(page, 10)
        assert page.context.cookies() == []
    assert page.inner_text("code") == study.code_completed


def test_controls_and_clock_wait_for_a_slow_picture(page, live_server):
    held = []
    page.route("**/s/i/**", lambda route: held.append(route))
    page.clock.install()
    page.goto(
        live_server.url + enter(give_pictures(make_study(items=1))).go_to("trials").path, wait_until="domcontentloaded"
    )
    expect(page.locator(SLIDER)).to_be_disabled()
    expect(page.locator(SUBMIT)).to_be_disabled()
    page.clock.fast_forward(600_000)
    held[0].continue_()
    expect(page.locator(SLIDER)).to_be_enabled()
    page.clock.fast_forward(100_000)
    submit(page, 40)
    assert 100_000 <= Trial.objects.get().response_1_ms < 600_000


def test_a_broken_picture_offers_a_retry_and_takes_no_answer(page, live_server):
    page.route("**/s/i/**", lambda route: route.abort())
    open_at(page, live_server, give_pictures(make_study(items=1)))
    for _ in range(2):
        expect(page.get_by_text("The picture did not load.")).to_be_visible()
        expect(page.locator(SUBMIT)).to_be_disabled()
        page.get_by_text("Try again").click()
    expect(page.get_by_text("The picture did not load.")).to_be_visible()
    page.unroute("**/s/i/**")
    page.get_by_text("Try again").click()
    submit(page, 40)
    assert page.locator("img").evaluate("image => image.naturalWidth") == 640
    assert Trial.objects.count() == 1


def test_the_next_picture_is_fetched_ahead(page, live_server):
    fetched = []
    page.on("requestfinished", lambda request: fetched.append(request.url))
    open_at(page, live_server, give_pictures(make_study(items=2)))
    page.wait_for_function("() => preloaded?.complete")
    submit(page, 10)
    ahead = list(fetched)
    submit(page)
    assert page.locator("img").evaluate("image => image.src") in ahead
