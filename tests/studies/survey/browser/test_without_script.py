import pytest

from studies.models import Participant, Trial
from tests.support.screen import AN_AI, SLIDER, SUBMIT, box_of, has, link_to, open_at, submit
from tests.support.survey import edit

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_a_browser_with_no_script_finishes(scriptless, network, study):
    page = scriptless
    page.goto(link_to(network, study))
    while has(page, "form"):
        for choice in (".midpoint [type=checkbox]", "[name=helpfulness_chosen]", "[name=trust_chosen]", AN_AI):
            if page.is_visible(choice) and not has(page, f"{choice}:checked"):
                page.click(choice)
        submit(page)
    assert page.inner_text("code") == study.code_completed
    assert list(Trial.objects.values_list("response_1", "response_2", "response_1_ms")) == [(0, 0, None)] * 3


def test_back_and_reload_give_no_error_and_change_no_answer(scriptless, network, study):
    page = scriptless
    page.goto(f"{network.url}/s/{study.slug}/")
    open_at(page, network, study)
    for value in (None, 20, 30, 40):
        submit(page, value)
    page.reload()
    assert not has(page, ".notice")
    titles = []
    while "/s/p/" in page.url:
        titles.append(page.title())
        page.go_back()
    assert page.title() == study.title
    assert titles and all(title.startswith("Question") for title in titles)
    page.go_forward()
    submit(page, 90)
    stored = Trial.objects.order_by("position").values_list("response_1", "response_2")
    assert [abs(answer) for trial in stored for answer in trial if answer][:3] == [20, 30, 40]


@pytest.mark.parametrize("recruitment", ["prolific", "open_link"])
def test_back_to_the_entry_page_and_start_again_carries_on_the_same_run(scriptless, network, study, recruitment):
    page = scriptless
    edit(study, recruitment=recruitment)

    def start():
        if has(page, "#prolific_id"):
            page.fill("#prolific_id", "e" * 24)
        submit(page)

    page.goto(f"{network.url}/s/{study.slug}/")
    start()
    submit(page)
    reached = page.url, page.title()
    while "/s/p/" in page.url:
        page.go_back()
    start()
    assert (page.url, page.title(), Participant.objects.count()) == (*reached, 1)


def test_a_second_tap_cannot_reach_the_button_of_a_new_page(scriptless, network, study):
    page = scriptless
    open_at(page, network, study)
    submit(page, 20)
    reaches_after = """(button, [time, x, y]) => {
        self.hold ??= button.getAnimations()[0];
        hold.pause();
        hold.currentTime = time;
        return document.elementFromPoint(x, y) === button;
    }"""
    # Start the animation afresh, since a slow machine may be past it already.
    page.eval_on_selector(SUBMIT, "button => button.replaceWith(button.cloneNode(true))")
    box = box_of(page, SUBMIT)
    point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert [page.eval_on_selector(SUBMIT, reaches_after, [time, *point]) for time in (450, 1000)] == [False, True]


def test_enter_in_a_field_does_not_send_a_page_of_questions(scriptless, network, study):
    page = scriptless
    open_at(page, network, study, "about_you")
    page.fill(SLIDER, "20")
    for field in ("#age", SLIDER, "[name=sex]"):
        page.press(field, "Enter")
    page.fill("#age", "34")
    submit(page)
    assert Participant.objects.get().demographics.age == 34
