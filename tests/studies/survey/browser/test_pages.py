import io
import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image

from analysis.policies.kinds import PRESETS
from studies.models import Participant, Trial
from tests.support.factories import make_study
from tests.support.screen import SLIDER, SUBMIT, has, link_to, open_at, submit, then_next_screen
from tests.support.survey import edit, give_pictures

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]
PHONE = {"width": 360, "height": 700}


def all_three_kinds(items):
    study = make_study(items=items)
    edit(
        study,
        study.items.filter(name="item-1"),
        kind="fields",
        fields=[["Number", "The number 1"], ["A" * 60, "B" * 60]],
    )
    return give_pictures(study, study.items.filter(name="item-0"))


def as_stored(words):
    """From "Odd, 72.5% sure" to hundredths toward the option with label 1."""
    option, percent = re.search(r"(Even|Odd), ([\d.]+)% sure", words).groups()
    return round(2 * float(percent) - 100) * (1 if option == "Odd" else -1)


def test_a_whole_study_stores_what_was_on_screen(page, live_server):
    study = all_three_kinds(items=16)
    edit(study, study.arms.all(), policy=PRESETS["paper"].as_dict())
    requests, complaints, seen = [], [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(link_to(live_server, study))
    page.on("request", lambda request: requests.append(request))
    while has(page, "form"):
        if has(page, "[name=source]"):
            page.get_by_label("An AI").check()
        if not has(page, "progress"):
            submit(page, 25)
            continue
        number = re.search(r"The number (\d+)", page.inner_html(".stimulus"))[1]
        left, value = page.inner_text(".left"), (3 + 6 * len(seen)) * (-1) ** len(seen)
        page.fill(SLIDER, str(value))
        first = as_stored(page.inner_text(".readout"))
        submit(page)
        assert (page.input_value(SLIDER), page.inner_text(".left")) == (str(value), left)
        advice = as_stored(page.inner_text(".advice"))
        page.fill(SLIDER, str(-value))
        seen.append((f"item-{number}", left == "Odd", first, advice, as_stored(page.inner_text(".readout"))))
        assert (first < 0) == ((value < 0) == (left == "Even"))
        submit(page)
    columns = ("item", "option_1_on_left", "response_1", "advice_shown", "response_2")
    assert list(Trial.objects.order_by("position").values_list(*columns)) == seen
    assert len(seen) == Trial.objects.filter(response_1_ms__gt=0, response_2_ms__gt=0).count() == 16
    assert page.inner_text("code") == study.code_completed
    assert [request.method for request in requests if "/s/p/" in request.url] == [
        "POST"
    ] * Participant.objects.get().step
    assert all(request.url.startswith(live_server.url) and not request.headers.get("referer") for request in requests)
    assert complaints == []


def centre_of(pixels, colour):
    columns = np.flatnonzero((np.abs(pixels - colour).sum(axis=2) < 30).any(axis=0))
    return (columns.min() + columns.max()) / 2


@pytest.mark.parametrize("width", [360, 1280])
def test_the_marker_lines_up_with_the_thumb_at_the_centre_and_both_ends(page, live_server, width):
    page.set_viewport_size({"width": width, "height": 800})
    study, checked = make_study(items=16), set()
    edit(study, study.items.all(), advice=1)
    edit(study, study.items.filter(name="item-0"), advice=0)
    open_at(page, live_server, study)
    while checked != {-100, 0, 100}:
        submit(page, 50)
        advice = int(page.get_attribute(".advice", "data-advice"))
        if advice not in checked:
            page.fill(SLIDER, str(advice))
            page.evaluate("document.querySelector('.first').remove()")
            box = page.locator(".slider").bounding_box()
            picture = page.screenshot(clip={"x": 0, "y": box["y"], "width": width, "height": 68})
            pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB")).astype(int)
            thumb, marker = centre_of(pixels, (0x24, 0x50, 0xB8)), centre_of(pixels, (0x96, 0x45, 0x0A))
            assert marker == pytest.approx(thumb, abs=1)
            assert np.sign(round((thumb - width / 2) / 10)) == np.sign(advice)
            checked.add(advice)
        submit(page)


def test_axe_finds_no_violation_and_nothing_overflows_on_any_page(page, live_server):
    page.set_viewport_size(PHONE)
    study, audited = all_three_kinds(items=3), set()

    def audit():
        parts = page.locator("h1, .banner, .error, .notice, .stimulus, .advice")
        look = parts.evaluate_all("parts => parts.map(part => part.className || part.innerText).join()")
        if look not in audited:
            audited.add(look)
            found = Axe().run(
                page, options={"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
            )
            assert found.violations_count == 0, found.generate_report()
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.goto(f"{live_server.url}/s/{study.slug}/")
    for typed in ("mistyped", "e" * 24):
        page.fill("#prolific_id", typed)
        submit(page)
        audit()
    sources = ["Other people", "An AI"]
    while has(page, "form"):
        if has(page, "[name=source]"):
            page.get_by_label(sources.pop(0)).check()
        if has(page, ".midpoint") and not has(page, "progress"):
            submit(page)
            audit()
        submit(page, 25)
        audit()
    page.click("text=Withdraw")
    audit()
    submit(page)
    audit()
    edit(study, status="paused")
    page.goto(link_to(live_server, study))
    audit()
    edit(study, status="open", kind="simulated")
    page.goto(f"{live_server.url}/s/{study.slug}/")
    audit()
    assert has(page, ".banner")


def test_an_untouched_slider_is_refused_and_a_deliberate_midpoint_is_accepted(page, live_server, study):
    open_at(page, live_server, study)
    submit(page)
    assert "Move the slider" in page.inner_text("[role=alert]")
    assert not Trial.objects.exists()
    ways = [
        lambda: page.get_by_label("I mean the very middle").check(),
        lambda: page.click(SLIDER),
        lambda: [page.press(SLIDER, key) for key in ("ArrowRight", "ArrowLeft")],
    ]
    for choose_the_middle in ways:
        choose_the_middle()
        submit(page)
        submit(page)
    assert list(Trial.objects.values_list("response_1", "response_2")) == [(0, 0)] * 3


def test_keeping_the_first_answer_takes_one_act_but_never_half_of_a_double_click(page, live_server, study):
    open_at(page, live_server, study)
    submit(page, -37)
    page.evaluate("shownAt = performance.now() + 5000")  # however slowly the test runs, the click is prompt
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert not has(page, "[aria-busy]")
    assert has(page, ".advice")
    submit(page)
    trial = Trial.objects.get()
    assert abs(trial.response_1) == 37
    assert trial.response_2 == trial.response_1


def test_the_keyboard_alone_finishes(page, live_server, study):
    def tab_to(selector):
        for _ in range(30):
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(link_to(live_server, study))
    while has(page, "form"):
        for slider in page.locator(SLIDER).all():
            tab_to(f"[name={slider.get_attribute('name')}]")
            page.keyboard.press("ArrowRight")
        if has(page, "[name=source]"):
            tab_to("[name=source]")
            page.keyboard.press("Space")
        tab_to("[type=submit]")
        then_next_screen(page, lambda: page.keyboard.press("Enter"))
    assert page.inner_text("code") == study.code_completed
    assert [(abs(trial.response_1), abs(trial.response_2)) for trial in Trial.objects.all()] == [(1, 2)] * 3


def test_touch_alone_finishes_on_a_phone_midpoint_included(browser, live_server, study):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(link_to(live_server, study))
        while has(page, "form"):
            for slider in page.locator(SLIDER).all():
                slider.tap(position={"x": 30, "y": 22} if has(page, ".advice") else None)
            if has(page, "[name=source]"):
                page.get_by_text("An AI").tap()
            page.evaluate("shownAt -= 1000")  # a person reads for longer than a double tap lasts
            then_next_screen(page, lambda: page.tap(SUBMIT))
            assert not has(page, ".error")
        assert page.inner_text("code") == study.code_completed
    assert [(trial.response_1, abs(trial.response_2) > 80) for trial in Trial.objects.all()] == [(0, True)] * 3


def test_a_browser_with_no_script_finishes(browser, live_server, study):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(link_to(live_server, study))
        while page.locator("form").count():
            for choice in [*page.get_by_label("I mean the very middle").all(), *page.get_by_label("An AI").all()]:
                choice.check()
            with page.expect_navigation():
                page.click(SUBMIT)
        assert page.inner_text("code") == study.code_completed
    assert list(Trial.objects.values_list("response_1", "response_2", "response_1_ms")) == [(0, 0, None)] * 3
