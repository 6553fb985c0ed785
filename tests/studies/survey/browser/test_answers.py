"""An answer is what the person meant, whatever else their fingers do."""

import pytest

from studies.models import Demographics, Trial
from tests.support.factories import make_study
from tests.support.screen import (
    AN_AI,
    SLIDER,
    SUBMIT,
    TRACK,
    box_of,
    has,
    have_read,
    link_to,
    open_at,
    pass_time,
    point_on,
    sliders,
    stop_the_clock,
    stroke,
    submit,
    then_next_screen,
    turn_wheel,
    wait_for,
)
from tests.support.survey import edit

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def long_item():
    study = make_study(items=1)
    return edit(study, study.items.all(), text="A text too long for one screen. " * 30)


def value(page):
    return int(page.input_value(SLIDER))


def test_an_untouched_slider_is_refused_and_a_deliberate_midpoint_is_accepted(page, live_server, study):
    open_at(page, live_server, study)
    submit(page)
    assert "Move the slider" in page.inner_text("[role=alert]")
    assert not Trial.objects.exists()
    ways = [
        lambda: page.click(".midpoint label"),
        lambda: page.click(TRACK),
        lambda: [page.press(SLIDER, key) for key in ("ArrowRight", "ArrowLeft")],
    ]
    for choose_the_middle in ways:
        have_read(page)
        choose_the_middle()
        submit(page)
        submit(page)
    assert list(Trial.objects.values_list("response_1", "response_2")) == [(0, 0)] * 3


def check_drags(page, pointer):
    quarter = (box_of(page, SLIDER)["width"] - 28) / 4
    x, y = point_on(page, SLIDER)
    stroke(page, pointer, (x - quarter, y), right=2 * quarter, down=10)
    assert value(page) == pytest.approx(50, abs=1)
    held = value(page)
    stroke(page, pointer, (x + quarter + 6, y))
    assert value(page) == held
    stroke(page, pointer, (x + quarter, y), right=-3 * quarter - 20)
    assert value(page) == -100
    page.keyboard.press("ArrowRight")
    submit(page)
    assert abs(Trial.objects.get().response_1) == 99


def test_the_mouse_drags_from_on_or_off_the_thumb(page, live_server, study):
    open_at(page, live_server, study)
    check_drags(page, "mouse")


def test_a_finger_drags_from_on_or_off_the_thumb(phone, live_server, study):
    open_at(phone, live_server, study)
    check_drags(phone, "touch")


def test_a_scroll_that_starts_on_the_slider_changes_nothing(phone, live_server, long_item, engine):
    def scroll_from_the_slider():
        start, before = point_on(phone, SLIDER, across=0.9), phone.evaluate("() => scrollY")
        stroke(phone, "touch", start, right=-12, down=-90)
        # Firefox's driver sends its touches to the page, past the part of the browser that scrolls.
        assert engine == "firefox" or phone.evaluate("() => scrollY") > before

    open_at(phone, live_server, long_item)
    scroll_from_the_slider()
    assert (value(phone), has(phone, ":checked")) == (0, False)
    phone.fill(SLIDER, "-60")
    phone.evaluate("() => scrollTo(0, 0)")
    scroll_from_the_slider()
    assert value(phone) == -60


def test_touch_alone_finishes_on_a_short_phone_midpoint_included(phone, live_server, study):
    phone.goto(link_to(live_server, study))
    while has(phone, "form"):
        have_read(phone)
        for slider in sliders(phone):
            stroke(phone, "touch", point_on(phone, slider, across=0.06 if has(phone, ".advice") else 0.5))
        if has(phone, AN_AI):
            stroke(phone, "touch", point_on(phone, AN_AI))
        then_next_screen(phone, lambda: stroke(phone, "touch", point_on(phone, SUBMIT)))
        assert not has(phone, ".error")
        if has(phone, ".advice"):
            assert 0 <= box_of(phone, ".advice")["top"] < box_of(phone, SLIDER)["bottom"] <= 553
    assert phone.inner_text("code") == study.code_completed
    assert [(trial.response_1, abs(trial.response_2) > 80) for trial in Trial.objects.all()] == [(0, True)] * 3


def check_repeated_presses(page, press):
    stop_the_clock(page)
    page.fill(SLIDER, "-37")
    then_next_screen(page, press)
    for wait in (180, 270, 400):
        pass_time(page, wait)
        press()
        assert (has(page, ".advice"), has(page, "[aria-busy]")) == (True, False)
    pass_time(page, 150)
    then_next_screen(page, press)
    trial = Trial.objects.get()
    assert (abs(trial.response_1), trial.response_2, trial.response_2_ms) == (37, trial.response_1, 1000)


@pytest.mark.parametrize("by", ["Enter", "mouse"])
def test_keeping_the_first_answer_takes_one_act_but_never_a_repeated_press(page, live_server, study, by):
    open_at(page, live_server, study)
    point = point_on(page, SUBMIT)
    check_repeated_presses(page, lambda: page.keyboard.press(by) if by == "Enter" else page.mouse.click(*point))


def test_a_repeated_tap_does_not_send_the_final_answer(phone, live_server, study):
    open_at(phone, live_server, study)
    point = point_on(phone, SUBMIT)
    check_repeated_presses(phone, lambda: stroke(phone, "touch", point))


def test_a_repeated_press_skips_no_instructions_but_a_moved_slider_is_sent_at_once(page, live_server, study):
    person = open_at(page, live_server, study, "instructions")
    stop_the_clock(page)
    submit(page)
    page.mouse.click(*point_on(page, SUBMIT))
    assert (person.study.participants.get().page, has(page, "[aria-busy]")) == ("advice", False)
    open_at(page, live_server, study)
    stop_the_clock(page)
    submit(page, 30)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    wait_for(page, ".prompt:not(.advice)")
    assert abs(Trial.objects.get().response_2) == 31


def test_a_repeated_tap_does_not_answer_a_question_that_appears_under_it(phone, live_server, study):
    open_at(phone, live_server, study, "done")
    stop_the_clock(phone)
    point = point_on(phone, SUBMIT)
    then_next_screen(phone, lambda: stroke(phone, "touch", point))
    # Wherever the page has its first slider, put it under the finger.
    below = point[1] - point_on(phone, SLIDER)[1]
    phone.eval_on_selector("main", "(main, y) => main.style.translate = `0 ${y}px`", below)
    for wait, is_answered in [(450, False), (550, True)]:
        pass_time(phone, wait)
        stroke(phone, "touch", point)
        assert has(phone, ":checked") == is_answered


def test_the_wheel_and_enter_leave_the_questions_as_they_are(page, live_server, study):
    open_at(page, live_server, study, "about_you")
    page.fill(SLIDER, "20")
    page.fill("#age", "34")
    # Chromium turns a number box only where something listens to the wheel, as many extensions do.
    page.evaluate("() => addEventListener('wheel', () => self.wheeled = true, {passive: false})")
    turn_wheel(page, point_on(page, "#age"), 100)
    page.wait_for_function("() => self.wheeled")
    assert page.input_value("#age") == "34"
    for field in ("#age", SLIDER, "[name=sex]"):
        page.press(field, "Enter")
        assert (page.title(), has(page, "[aria-busy]")) == ("About you", False)
    submit(page)
    assert Demographics.objects.get().age == 34
