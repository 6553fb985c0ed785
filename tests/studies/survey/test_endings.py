import re
from decimal import Decimal

import pytest

from analysis.policies.kinds import PRESETS, Aligned
from studies.models import Bonus, Demographics, Feedback, Participant, Study, Trial
from studies.protocol.bonus import bonus_cents, bonus_rule
from studies.protocol.conditions.condition import Condition
from studies.services.checklist import checklist
from studies.services.monitoring.progress import Census
from studies.services.participation.erasure import erase_participant
from studies.services.participation.places import place_holders
from studies.services.payment.bonuses import list_bonuses, paste_text
from studies.survey.printout import render_printout
from tests.support.factories import make_member, make_study
from tests.support.survey import PAGES, edit, fall_silent
from tests.support.walk import Walker, enter

pytestmark = pytest.mark.django_db

ECHO = Aligned(advice_weights=(0, 0, 0), answer_weights=(1, 0, 0)).as_dict()


def rows(trials):
    return [dict(zip(["label", "response_1", "response_2"], trial, strict=True)) for trial in trials]


@pytest.mark.parametrize(
    ("rule", "trials", "cents"),
    [
        # In floating point, the mean of these falls just short of 0.3.
        ("first_answer", [(1, 30, 0), (0, -30, 0)] * 5, 9),
        ("first_answer", [(1, 30, 100)] * 31 + [(1, 29, 100)], 0),
        ("first_answer", [(1, 100, -100), (0, -100, 100)], 30),
        ("first_answer", [(1, 35, 0)], 11),
        ("first_answer", [(0, 100, -100)], 0),
        ("second_answer", [(1, -100, 60), (0, 100, -40)], 15),
        ("proper", [(1, 0, 0)], 23),
        ("proper", [(1, -100, 100)], 15),
        ("proper", [(0, 80, 80)], 6),
        ("none", [(1, 100, 100)], 0),
    ],
)
def test_the_bonus_is_exact(rule, trials, cents):
    assert bonus_cents(Study(bonus_rule=rule), rows(trials)) == cents


def test_the_proper_rule_pays_most_for_an_honest_answer():
    study = Study(bonus_rule="proper", bonus_max_cents=10**6)

    def expected(answer):
        return bonus_cents(study, rows([(1, answer, answer)] * 7 + [(0, answer, answer)] * 3))

    assert max(range(-100, 101), key=expected) == 40


@pytest.mark.parametrize(
    ("fields", "phrases"),
    [
        ({}, ["first answer", "An average of 50 earns $0.15.", "below 30 earns no bonus"]),
        (
            {
                "bonus_rule": "second_answer",
                "currency": "GBP",
                "bonus_max_cents": 250,
                "bonus_threshold": Decimal("0.6"),
            },
            ["final answer", "of £2.50", "An average of 60 earns £1.50.", "below 60"],
        ),
        ({"bonus_rule": "proper", "bonus_max_cents": 100}, ["Both of your answers", "An average of 84 earns $0.84."]),
    ],
)
def test_the_bonus_is_worded_from_the_rule_in_force(fields, phrases):
    text = " ".join(bonus_rule(Study(**fields), [Condition("baseline", timing="after")]))
    assert [phrase for phrase in phrases if phrase not in text] == []


def answer_rightly(walker, strength):
    walker.go_to("trials")
    while walker.participant.page == "trials":
        right = "Odd" if int(walker.page.between("<p>The number ")) % 2 else "Even"
        walker.submit(response=strength if walker.page.sides[1] == right else -strength)
    return walker


def test_the_last_page_shows_the_bonus_that_is_owed(study):
    page = answer_rightly(enter(study), 30).finish().page
    assert Bonus.objects.get().cents == 9
    assert "$0.09" in page.text


def test_a_study_with_no_bonus_never_mentions_one():
    walker = enter(make_study(items=1, bonus_rule="none")).finish()
    assert not any("bonus" in page.text.lower() for page in walker.seen)
    assert Bonus.objects.get().cents == 0


@pytest.mark.parametrize(
    ("arm", "fields", "phrase"),
    [
        ({"policy": PRESETS["paper"].as_dict()}, {}, "We altered the confidence of the advice"),
        ({"policy": {"kind": "identity", "temperature": 2.0}}, {}, "We altered the confidence of the advice"),
        (
            {"policy": Aligned(advice_weights=(0, 1, 0), answer_weights=(0, 1, 0)).as_dict()},
            {},
            "your own first answer",
        ),
        ({"noise": 0.4}, {}, "altered the confidence at random"),
        ({}, {"true_source": "a crowd's mean."}, "came from an AI. In fact, it was a crowd's mean."),
        ({}, {"stated_accuracy": 80}, "about 80% of the time. On our questions, the true figure is 100%."),
    ],
)
def test_the_debrief_owns_up_whatever_staff_write(arm, fields, phrase):
    study = make_study(items=2, texts={"debrief": "Nothing to see. <!-- ```"}, **{"stated_accuracy": 100} | fields)
    edit(study, study.arms.all(), **{"weight": 1} | arm)
    walker = enter(study).go_to("debrief")
    assert phrase in walker.page.text
    assert "<!--" not in walker.page.html
    assert not any(phrase in page.text for page in walker.seen[:-1])
    leaver = enter(study).go_to("trials")
    assert phrase in leaver.withdraw().text


def test_an_honest_arm_has_nothing_to_own_up_to():
    assert "could not tell you" not in enter(make_study(items=2, stated_accuracy=100)).go_to("debrief").page.text


@pytest.mark.parametrize("page", PAGES)
def test_a_person_can_withdraw_from_every_page(study, page):
    bystander = enter(study).finish().participant
    walker = enter(study).go_to(page)
    walker.client.get(walker.path + "withdraw/")
    assert walker.participant.state != "withdrawn"
    unsent = walker.page.filled() if walker.page.forms else {}
    assert "deleted your answers" in walker.withdraw().text
    walker.post(unsent)
    assert (walker.participant.state, walker.participant.trials_done) == ("withdrawn", 0)
    for model in (Trial, Demographics, Feedback):
        assert {row.participant for row in model.objects.all()} == {bystander}
    did_the_work = list(PAGES).index(page) > list(PAGES).index("trials")
    assert Bonus.objects.filter(participant=walker.participant).exists() == did_the_work
    assert walker.page.between("<code>") == (study.code_completed if did_the_work else study.code_no_consent)


def test_withdrawing_after_the_debrief_costs_no_bonus(study):
    walker = answer_rightly(enter(study), 100).go_to("debrief")
    assert "$0.30" in walker.withdraw().text
    assert Bonus.objects.get().cents == 30


def test_someone_erased_by_staff_is_told_so(study):
    walker = enter(study).go_to("debrief")
    erase_participant(walker.participant)
    assert "deleted your answers" in walker.submit().text


@pytest.mark.parametrize("page", ["trials", "done", "debrief", "finished"])
def test_erasure_by_staff_and_withdrawal_leave_the_same_pay_and_page(study, page):
    erased, withdrawn = (enter(study) for _ in range(2))
    for walker in (erased, withdrawn):
        (walker if page == "trials" else answer_rightly(walker, 100)).go_to(page)
    erase_participant(erased.participant)
    assert erased.reload().html == withdrawn.withdraw().html
    assert (study.code_completed in erased.page.text) == (page != "trials")
    assert list(Bonus.objects.values_list("cents", flat=True)) == ([] if page == "trials" else [30, 30])


@pytest.mark.parametrize("page", ["done", "debrief"])
def test_closing_the_tab_after_the_trials_loses_neither_bonus_nor_place(study, page):
    walker = answer_rightly(enter(study), 100).go_to(page)
    assert not Participant.objects.finishers().exists()
    fall_silent(walker)
    assert Census(study).totals == {"left_after_trials": 1}
    assert Participant.objects.finishers().get() == place_holders(study).get() == walker.participant
    assert paste_text(list_bonuses(study, None)[0]) == f"{walker.participant.platform_id},0.30"
    assert study.code_completed in walker.finish().page.text
    assert Bonus.objects.get().batch


def test_each_person_of_an_open_link_has_a_code_that_finds_and_pays_them(study, client):
    edit(study, recruitment="open_link")
    walkers = [Walker(f"/s/{study.slug}/") for _ in range(2)]
    for walker in walkers:
        walker.submit()
    codes = [answer_rightly(walker, 100).finish().page.between("<code>") for walker in walkers]
    client.force_login(make_member(study))
    for walker, code in zip(walkers, codes, strict=True):
        found = client.get(f"/admin/study/{study.slug}/participants/", {"q": code.upper()}).context["rows"]
        assert list(found) == [walker.participant]
    assert paste_text(list_bonuses(study, None)[0]) == f"{codes[0]},0.30\n{codes[1]},0.30"


@pytest.mark.parametrize(
    ("page", "further", "told", "shown"),
    [
        ("instructions", 0, False, False),
        ("advice", 0, True, False),
        ("practice", 0, True, False),
        ("practice", 1, True, True),
    ],
)
def test_an_early_leaver_is_told_only_of_what_they_met(study, page, further, told, shown):
    edit(study, study.arms.all(), noise=0.4)
    walker = enter(study).go_to(page)
    for _ in range(further):
        walker.submit()
    text = walker.withdraw().text
    assert ("We told you" in text, "We altered" in text or "we altered" in text) == (told, shown)


def test_the_withdrawal_page_names_what_is_kept(study):
    walker = enter(study)
    assert "includes your Prolific ID" in walker.client.get(walker.path + "withdraw/").text


@pytest.mark.parametrize(("arm", "practice"), [({"policy": ECHO}, "on the side that"), ({"noise": 1}, "adding noise")])
def test_advice_that_can_change_sides_is_approved_owned_up_to_and_scored_as_shown(arm, practice):
    study = make_study(items=5)
    edit(study, study.arms.all(), **arm)
    assert any(check.text.startswith("Ethics") and practice in check.text for check in checklist(study))
    walker = answer_rightly(enter(study), -60).go_to("debrief")
    right = sum((trial.advice_shown > 0) == trial.label for trial in Trial.objects.all())
    assert f"As we showed it to you, it was right {right / 5:.0%} of the time." in walker.page.text
    assert re.search("change sides|the other side", walker.page.text)
    assert "true figure" not in walker.page.text


def test_the_check_is_answered_with_the_instructions_in_view(study):
    edit(study, texts={"instructions": "Mind the parity."})
    text = enter(study).go_to("check").page.text
    assert all(words in text for words in ("Mind the parity.", "advice from an AI", "Who will advise you"))


def test_every_way_to_end_is_in_the_printout_word_for_word(study):
    def words(html):
        return " ".join(re.sub(r"<[^>]+>", " ", html).split())

    edit(study, study.arms.all(), policy=PRESETS["paper"].as_dict())
    pages = [enter(study).submit(form=1), enter(study).finish(source="none").page]
    pages += [enter(study).go_to(page).withdraw() for page in ("consent", "instructions", "check", "trials")]
    finisher, leaver = (answer_rightly(enter(study), 100) for _ in range(2))
    pages += [Walker(leaver.path + "withdraw/").page, leaver.withdraw(), finisher.finish().page]
    printout = words(render_printout(study))
    for page in pages:
        assert words(page.html[page.html.index("<h1") : page.html.index("</main>")]) in printout
