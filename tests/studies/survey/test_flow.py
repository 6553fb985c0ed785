import pytest

from studies.models import Bonus, Demographics, Feedback, Item, Trial
from tests.support.factories import make_study
from tests.support.survey import PAGES, edit
from tests.support.walk import Page, enter

pytestmark = pytest.mark.django_db


def pages_passed(walker, **answers):
    pages = [walker.participant.page]
    while walker.page.forms:
        walker.submit(**answers)
        pages.append(walker.participant.page)
    return list(dict.fromkeys(pages))


def test_plain_forms_lead_through_every_page_to_the_code(study):
    walker = enter(study)
    assert pages_passed(walker) == list(PAGES)
    person = walker.participant
    assert (person.state, person.trials_done, person.trials.finished().count()) == ("completed", 3, 3)
    assert person.entered_at < person.consented_at < person.finished_at
    assert f"https://app.prolific.com/submissions/complete?cc={study.code_completed}" in walker.page.html
    assert walker.page.between("<code>") == study.code_completed


def test_no_page_holds_the_code_until_every_answer_is_committed(study):
    walker = enter(study)
    while walker.page.forms:
        withdrawal = walker.client.get(walker.path + "withdraw/").text
        skipping = walker.post(walker.page.filled(step=999, page="finished")).html
        assert study.code_completed not in walker.page.html + withdrawal + skipping
        walker.submit()
    assert study.code_completed in walker.page.html
    assert Trial.objects.finished().count() == 3
    assert Bonus.objects.count() == 1


def test_declining_ends_the_run_with_its_own_code(study):
    walker = enter(study)
    assert "Please choose" in walker.submit(consent="").text
    assert study.code_no_consent in walker.submit(form=1).text
    assert (walker.participant.state, walker.participant.consented_at) == ("declined", None)
    assert walker.post({"step": walker.participant.step, "consent": "yes"}).forms == []


def test_a_wrong_answer_to_the_check_leads_back_and_attempts_are_capped(study):
    walker = enter(edit(study, check_attempts=3)).go_to("check")
    assert "Choose one" in walker.submit(source="").text
    for left in (2, 1):
        assert f"Attempts left: {left}" in walker.submit(source="people").text
        assert (walker.participant.page, walker.participant.arm) == ("instructions", None)
        walker.go_to("check")
    assert study.code_failed_check in walker.submit(source="people").text
    assert (walker.participant.state, walker.participant.arm) == ("failed_check", None)


def test_a_second_attempt_can_pass(study):
    walker = enter(study).go_to("check")
    walker.submit(source="none")
    assert walker.finish().participant.state == "completed"


def test_the_stated_source_and_accuracy_are_the_studys(study):
    walker = enter(edit(study, advice_source="people", stated_accuracy=95)).finish(source="people")
    text = " ".join(page.text for page in walker.seen)
    assert "advice from other people. It is right about 95%" in text
    assert "Other people advise" in text
    assert "The AI" not in text


def test_the_practice_item_is_shown_first_and_never_stored(study):
    edit(study, study.items.filter(name="item-1"), role="practice")
    walker = enter(study).go_to("practice")
    assert "The number 1" in walker.page.text
    assert walker.submit(response=-15).attribute("data-advice") == "66"
    assert walker.page.forms[0]["inputs"][-1]["value"] == "-15"
    walker.finish()
    assert sorted(Trial.objects.values_list("item", flat=True)) == ["item-0", "item-2"]
    assert walker.participant.practice_answer is None


def test_a_study_with_no_practice_item_has_a_stock_one(study):
    assert "million seconds" in enter(study).go_to("practice").page.text


def test_a_norming_study_asks_once_and_never_mentions_advice():
    study = make_study(items=3, advice_source="none", bonus_rule="second_answer")
    Item.objects.update(advice=None)
    walker = enter(study)
    assert set(PAGES) - set(pages_passed(walker, source="none")) == {"advice", "belief", "ratings"}
    rows = Trial.objects.order_by("position").values_list("position", "advice", "advice_shown", "response_2")
    assert list(rows) == [(position, None, None, None) for position in (1, 2, 3)]
    assert (walker.participant.state, walker.participant.trials_done) == ("completed", 3)
    assert not any("advice" in page.text for page in walker.seen[:-2])


def test_closing_answers_are_stored_on_their_scales(study):
    walker = enter(study).go_to("belief")
    walker.submit(ai_belief=-35)
    walker.go_to("ratings").submit(helpfulness=-100, trust=0, trust_chosen="on")
    walker.submit(ai_presence=50, age=" 41", sex="male", programming="no", education=8, socioeconomic_status=1)
    walker.submit(problem="<b>Slow</b>\r\n\0picture 🙂")
    assert Demographics.objects.values_list().get()[1:] == (-0.35, 41, "male", "no", 1, 0.75, 8)
    assert Feedback.objects.values_list().get()[1:] == (0.7, 0, 0.5, "<b>Slow</b>\npicture 🙂")


def test_every_demographic_can_be_withheld(study):
    walker = enter(study).go_to("about_you")
    assert walker.page.text.count("Prefer not to say") == 4
    walker.submit(sex="", programming="", education="", socioeconomic_status="")
    assert Demographics.objects.values_list().get()[1:] == (0.4, None, None, None, None, 0.7, None)


def test_a_refused_form_keeps_what_was_entered(study):
    walker = enter(study).go_to("about_you")
    page = walker.submit(age=7, education=6, ai_presence=-22)
    assert "from 18 to 120" in page.text
    assert 'value="6" checked' in page.html
    assert 'value="-22"' in page.html
    page = walker.go_to("problems", age=30).submit(problem="</textarea>" + "x" * 5000)
    assert "shorten" in page.text
    assert "&lt;/textarea&gt;" + "x" * 5000 in page.html


@pytest.mark.parametrize(
    "junk", ["\0", "9" * 50_000, "nan", "101.5", "<script>", "-999"], ids=lambda junk: repr(junk[:8])
)
def test_junk_in_any_field_breaks_nothing(study, junk):
    walker = enter(study)
    while walker.page.forms:
        for name in walker.page.filled():
            step = walker.participant.step
            page = walker.submit(**{name: junk})
            assert page.response.status_code == 200
            assert "<script>" not in page.html
            if walker.participant.step != step:
                assert name in ("ms", "problem")
                break
        else:
            walker.reload()
            walker.submit()
    assert walker.participant.trials_done == 3


def test_a_body_past_the_limit_is_refused_at_once(study):
    walker = enter(study).go_to("problems")
    assert walker.submit(problem="x" * 30_000_000).response.status_code == 400
    assert walker.participant.page == "problems"


def test_resubmitting_the_last_page_gives_the_same_final_page(study):
    walker = enter(study).go_to("debrief")
    form = walker.page.filled()
    final, person = walker.post(form), walker.participant
    assert walker.post(form).html == final.html == walker.reload().html
    assert (walker.participant.finished_at, Bonus.objects.count()) == (person.finished_at, 1)


def test_staff_texts_are_markdown_and_never_markup(study):
    consent = (
        "**Hello** {title}, {trials} trials {unknown} {{ 7 * 7 }} <script>x</script> ![a](https://example.org/a.png)"
    )
    edit(study, texts={"consent": consent}, title="<i>A *b*</i>")
    page = enter(study).page
    assert "<strong>Hello</strong> &lt;i&gt;A *b*&lt;/i&gt;, 3 trials {unknown} {{ 7 * 7 }} &lt;script&gt;" in page.html
    assert not {"i", "img"} & {tag for tag, _ in page.tags}


def test_every_page_is_private_and_loads_nothing_from_elsewhere(study):
    walker = enter(study).finish()
    for page in [*walker.seen, Page(walker.client.get(walker.path + "withdraw/"))]:
        assert page.response["Referrer-Policy"] == "no-referrer"
        assert page.response["Cache-Control"] == "no-store"
        assert page.response["Content-Security-Policy"].startswith(
            "default-src 'none'; script-src 'self'; style-src 'self';"
        )
        sources = [
            attributes.get("src") or attributes["href"] for tag, attributes in page.tags if tag in ("script", "link")
        ]
        assert all(source.startswith("/static/") for source in sources)
