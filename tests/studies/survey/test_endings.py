from decimal import Decimal

import pytest

from analysis.policies.kinds import PRESETS, Aligned
from studies.models import Bonus, Demographics, Feedback, Study, Trial
from studies.protocol.bonus import bonus_cents, bonus_rule
from studies.services.participation.erasure import erase_participant
from tests.support.factories import make_study
from tests.support.survey import PAGES, edit
from tests.support.walk import enter

pytestmark = pytest.mark.django_db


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
    assert bonus_cents(Study(bonus_rule=rule), trials) == cents


def test_the_proper_rule_pays_most_for_an_honest_answer():
    study = Study(bonus_rule="proper", bonus_max_cents=10**6)

    def expected(answer):
        return bonus_cents(study, [(1, answer, answer)] * 7 + [(0, answer, answer)] * 3)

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
    text = " ".join(bonus_rule(Study(**fields)))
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
