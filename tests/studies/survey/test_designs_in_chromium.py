"""Every display, explanation, question and answer format: by keyboard, without scripts, and under axe."""

import pytest

from studies.models import PageAnswers
from tests.support.designs import LIKERT, block, make_design, short_protocol
from tests.support.screen import (
    assert_accessible,
    has,
    have_read,
    open_at,
    point_on,
    stroke,
    submit,
    then_next_screen,
    wait_for,
)
from tests.support.survey import pass_seconds

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.django_db(transaction=True)]

SIZES = [{"width": 360, "height": 640}, {"width": 1366, "height": 700}]
AGREE = ["Strongly disagree", "Disagree", "Somewhat disagree", "Neither", "Somewhat agree", "Agree", "Strongly agree"]
QUESTIONS = [
    *(
        LIKERT | {"name": f"row_{n}", "text": text, "grid": "How did it go?", "options": AGREE}
        for n, text in enumerate(["I could count on the advice.", "It was tiring."])
    ),
    LIKERT | {"name": "hard", "text": "How hard was it?", "required": False},
    {"kind": "choice", "name": "hand", "text": "Which hand did you use?", "options": ["Left", "Right"]},
    {"kind": "multiple", "name": "used", "text": "What did you use?", "options": ["Paper", "Fingers"]},
    {"kind": "slider", "name": "effort", "text": "How hard did you try?", "options": ["Not at all", "My hardest"]},
    {"kind": "number", "name": "hours", "text": "How many hours did you sleep?", "high": 24, "decimals": 1},
    {"kind": "text", "name": "why", "text": "How did you decide?"},
]
WAIT = {"timing": "after_wait", "wait_seconds": 1}
DESIGNS = {
    "slider": (
        {},
        [
            {"explanation": "highlights", "item_group": "texts", "advice_source": "expert"},
            {"display": "percentage", "explanation": "importance", "item_group": "tables", "timing": "together"},
            {"display": "frequency", "explanation": "image", "item_group": "pictures"},
            {"display": "words", "explanation": "text", "timing": "on_request", "feedback": "trial"},
            {"display": "bar"} | WAIT,
            {"display": "none"},
            {"withhold": "unsure", "withhold_at": 100},
            {"timing": "never"},
        ],
    ),
    "choice": (
        {"answer_format": "choice"},
        [
            {"explanation": "importance", "feedback": "trial"},
            {"display": "bar", "options_shown": 3, "timing": "on_request"},
        ],
    ),
    "steps": (
        {"answer_format": "choice", "choice": {"confidence": "steps"}},
        [{"display": "words", "options_shown": 2}, {"timing": "together", "explanation": "text"}],
    ),
    "typed": (
        {"answer_format": "estimate", "estimate": {"unit": "kg", "high": 5000, "decimals": 1}},
        [{"explanation": "importance", "feedback": "trial"}, {"display": "none"} | WAIT],
    ),
    "scale": (
        {"answer_format": "estimate", "estimate": {"unit": "°C", "low": -20, "high": 60, "input": "slider"}},
        [{}, {"timing": "together"}],
    ),
}
FOCUSED = """() => {
    const { type, checked } = document.activeElement;
    return { type, checked };
}"""


def design(name):
    settings, arms = DESIGNS[name]
    pages = [block(trials=len(arms))]
    if name == "slider":
        pages += [{"kind": "questions", "name": "own", "questions": QUESTIONS}]
    if name == "scale":
        pages[0] |= {"question": LIKERT | {"name": "help", "text": "How much did that help?"}, "feedback": "block"}
    return make_design(*arms, protocol=short_protocol(*pages, conditions_vary="by_trial", **settings))


def answer_by_keyboard(page):
    """Tab from the top of the page, answer each control on the way, and press the first button."""
    page.wait_for_selector("fieldset:disabled", state="detached")
    page.focus("h1")
    for _ in range(40):
        page.keyboard.press("Tab")
        control = page.evaluate(FOCUSED)
        if control["type"] == "submit":
            have_read(page)
            return then_next_screen(page, lambda: page.keyboard.press("Enter"))
        if control["type"] == "range":
            page.keyboard.press("ArrowRight")
        elif control["type"] in ("radio", "checkbox") and not control["checked"]:
            page.keyboard.press("Space")
        elif control["type"] in ("text", "textarea"):
            page.keyboard.type("7,5")
    pytest.fail("The keyboard never reached a button.")


def take_by_keyboard(page, person, look):
    for _ in range(60):
        if not has(page, "form"):
            break
        if has(page, "[data-wait]") and has(page, ".scripted"):
            page.wait_for_selector("[data-wait]", state="detached")
            continue
        if has(page, "[data-wait]"):
            pass_seconds(person.study.participants, 1)
        look()
        answer_by_keyboard(page)
        assert not has(page, ".error")
    assert page.inner_text("code") == person.study.code_completed


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
@pytest.mark.parametrize("name", DESIGNS)
def test_the_keyboard_alone_finishes_and_every_screen_is_accessible(browser, live_server, name, scripts):
    study = design(name)
    with browser.new_context(java_script_enabled=scripts) as context:
        page = context.new_page()
        person = open_at(page, live_server, study, "advice")

        def look():
            for size in SIZES if scripts else []:
                page.set_viewport_size(size)
                assert_accessible(page)

        take_by_keyboard(page, person, look)
    assert sorted(person.trials.finished().values_list("arm", flat=True)) == sorted(
        arm.name for arm in study.arms.all()
    )
    if name == "slider":
        assert PageAnswers.objects.get().values["hours"] == 7.5


def test_the_script_counts_down_the_wait_and_a_reload_does_not_restart_it(page, live_server):
    person = open_at(page, live_server, make_design({"timing": "after_wait", "wait_seconds": 100}, items=1))
    submit(page, 40)
    assert_accessible(page)
    assert int(page.inner_text(".seconds")) > 50
    pass_seconds(person.study.participants, 98)
    page.reload()
    wait_for(page, ".advice")
    assert person.trials.get().advice_shown is not None


def test_a_slider_for_an_estimate_stores_the_number_that_it_reads_out(page, live_server):
    settings = {"unit": "°C", "low": -20, "high": 60, "decimals": 1, "input": "slider"}
    study = make_design(items=1, protocol=short_protocol(answer_format="estimate", estimate=settings))
    person = open_at(page, live_server, study)
    stroke(page, "mouse", point_on(page, ".track", 0.1))
    read_out = float(page.inner_text(".readout").split()[1])
    submit(page)
    assert person.trials.get().estimate_1 == read_out == pytest.approx(-13, abs=1.5)
