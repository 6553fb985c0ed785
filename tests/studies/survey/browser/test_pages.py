import io
import re

import numpy as np
import pytest
from PIL import Image

from analysis.policies.kinds import PRESETS
from studies.models import Participant, Trial
from tests.support.factories import make_study
from tests.support.screen import (
    AN_AI,
    SLIDER,
    SUBMIT,
    assert_accessible,
    box_of,
    has,
    have_read,
    link_to,
    open_at,
    settle,
    sliders,
    submit,
    then_next_screen,
    wait_for,
)
from tests.support.survey import edit, give_pictures

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]
NOTE_COMPLAINTS = """() => {
    self.complaints = [];
    for (const type of ["error", "unhandledrejection", "securitypolicyviolation"]) {
        addEventListener(type, event => complaints.push(`${type} ${event.message ?? event.reason}`), true);
    }
}"""
LOOK_OF = "parts => [...document.querySelectorAll(parts)].map(part => part.className || part.innerText).join()"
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


def test_a_whole_study_stores_what_was_on_screen(page, network):
    study = all_three_kinds(items=16)
    edit(study, study.arms.all(), policy=PRESETS["paper"].as_dict())
    seen = []
    page.goto(link_to(network, study))
    page.evaluate(NOTE_COMPLAINTS)
    network.requests.clear()
    while has(page, "form"):
        if has(page, "[name=source]"):
            have_read(page)
            page.click(AN_AI)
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
    methods = [request.command for request in network.requests if "/s/p/" in request.path]
    assert methods == ["POST"] * Participant.objects.get().step
    fetched = page.evaluate("() => performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(url.startswith(network.url) for url in fetched)
    assert not any(request.headers["Referer"] for request in network.requests)
    assert page.evaluate("() => complaints") == []


def centre_of(pixels, colour):
    columns = np.flatnonzero((np.abs(pixels - colour).sum(axis=2) < 30).any(axis=0))
    return (columns.min() + columns.max()) / 2


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.slow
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
            page.eval_on_selector(".first", "mark => mark.remove()")
            settle(page)
            top = round(box_of(page, ".slider")["top"])
            pixels = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)[top : top + 68]
            thumb, marker = centre_of(pixels, (0x24, 0x50, 0xB8)), centre_of(pixels, (0x96, 0x45, 0x0A))
            assert marker == pytest.approx(thumb, abs=1)
            assert np.sign(round((thumb - pixels.shape[1] / 2) / 10)) == np.sign(advice)
            checked.add(advice)
        submit(page)


@pytest.mark.slow
def test_axe_finds_no_violation_and_nothing_overflows_on_any_page(page, live_server):
    page.set_viewport_size(PHONE)
    study, audited = all_three_kinds(items=3), set()

    def audit():
        parts = "h1, .banner, .error, .notice, .stimulus, .advice, dialog"
        look = page.evaluate(LOOK_OF, parts)
        if look not in audited:
            audited.add(look)
            assert_accessible(page)

    page.goto(f"{live_server.url}/s/{study.slug}/")
    for typed in ("mistyped", "e" * 24):
        page.fill("#prolific_id", typed)
        submit(page)
        audit()
    sources = ["[name=source][value=people]", AN_AI]
    while has(page, "form"):
        if has(page, "[name=source]"):
            have_read(page)
            page.click(sources.pop(0))
        if has(page, ".midpoint") and not has(page, "progress"):
            submit(page)
            audit()
        submit(page, 25)
        audit()
    then_next_screen(page, lambda: page.click(".bar a"))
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


def test_the_keyboard_alone_finishes(page, live_server, study):
    def tab_to(selector):
        for _ in range(30):
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(link_to(live_server, study))
    while has(page, "form"):
        for slider in sliders(page):
            tab_to(slider)
            page.keyboard.press("ArrowRight")
        if has(page, "[name=source]"):
            tab_to("[name=source]")
            page.keyboard.press("Space")
        tab_to(SUBMIT)
        have_read(page)
        then_next_screen(page, lambda: page.keyboard.press("Enter"))
    assert page.inner_text("code") == study.code_completed
    assert [(abs(trial.response_1), abs(trial.response_2)) for trial in Trial.objects.all()] == [(1, 2)] * 3


def test_a_picture_fills_a_short_laptop_screen_beside_the_slider_and_can_be_enlarged(page, live_server):
    page.set_viewport_size({"width": 1366, "height": 650})
    open_at(page, live_server, give_pictures(make_study(items=1)))
    page.fill(SLIDER, "40")
    assert box_of(page, "img")["height"] > 420
    assert max(box_of(page, part)["bottom"] for part in ("img", SUBMIT)) <= 650
    for close in (lambda: page.click("dialog button"), lambda: page.keyboard.press("Escape")):
        page.click(".enlarge")
        assert box_of(page, "dialog img")["height"] >= 630
        close()
        wait_for(page, "body:not(:has(dialog))")
    submit(page)
    assert abs(Trial.objects.get().response_1) == 40


def from_the_left(page, selector, words):
    """The words, in the order in which they are drawn."""
    places = """(element, words) => words.map(word => {
        const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
        while (texts.nextNode() && !texts.currentNode.data.includes(word));
        range.setStart(texts.currentNode, texts.currentNode.data.indexOf(word));
        range.setEnd(texts.currentNode, range.startOffset + word.length);
        return range.getBoundingClientRect().right;
    })"""
    return [word for _, word in sorted(zip(page.eval_on_selector(selector, places, words), words, strict=True))]


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("قرأت عن Python اليوم!", ["!", "اليوم", "Python", "قرأت"]),
        ("Python היא שפה טובה.", [".", "טובה", "היא", "Python"]),
        ("שלום means peace, too!", ["שלום", "means", "too", "!"]),
        ("Read this.\nقرأت عن Python اليوم!", ["!", "اليوم", "Python", "قرأت"]),
    ],
    ids=["Arabic", "Hebrew after Latin", "English after Hebrew", "two lines"],
)
def test_text_of_both_directions_is_drawn_in_reading_order(page, live_server, text, drawn):
    study = make_study(items=1, question="هل Python سهلة؟")
    edit(study, study.items.all(), text=text, option_0="صعب!", option_1="سهل!", advice=0.6)
    open_at(page, live_server, study)
    submit(page, 60)
    assert from_the_left(page, ".stimulus", drawn) == drawn
    assert from_the_left(page, "h1", ["هل", "Python", "سهلة"]) == ["سهلة", "Python", "هل"]
    chosen = page.inner_text(".right").removesuffix("!")
    assert box_of(page, ".left")["x"] < box_of(page, ".right")["x"]
    assert from_the_left(page, ".right", [chosen, "!"]) == ["!", chosen]
    for part, option in [(".readout", chosen), (".advice", "سهل")]:
        assert from_the_left(page, part, [option, "!", "80", "sure"]) == ["!", option, "80", "sure"]


def test_browsers_are_told_to_translate_nothing(page, live_server, study):
    open_at(page, live_server, study)
    submit(page, 10)
    assert page.evaluate("() => [...document.querySelectorAll('*')].filter(part => part.translate).length") == 0
