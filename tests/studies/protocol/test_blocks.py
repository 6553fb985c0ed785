"""Blocks, conditions within a person, feedback, attention checks and the lab's own questions."""

from collections import Counter
from itertools import pairwise

import pytest

from analysis.errors import InputError
from studies.models import Bonus, PageAnswers, Trial
from studies.protocol.run import Assignment
from studies.protocol.spec import parse_protocol
from studies.protocol.trials.schedule import schedule
from studies.services.checklist import obstacles
from studies.services.participation.storage.design_cache import design_of
from tests.support.designs import LIKERT, USUAL, block, make_design, short_protocol, take
from tests.support.walk import enter

pytestmark = pytest.mark.django_db


def schedules(study, hands):
    design = design_of(study)
    return [
        [trial for trials in schedule(design, Assignment(arm, 100 * key + hand, hand)).values() for trial in trials]
        for hand in range(hands)
        for key, arm in design.arms.items()
    ]


def answer(walker, *, rightly):
    design = design_of(walker.participant.study)
    item = next(each.item for each in design.items.values() if each.key == walker.page.attribute("data-item"))
    return walker.submit(response=100 if (walker.page.sides[1] == item.right_answer) == rightly else -100)


@pytest.mark.parametrize("arms", [2, 3, 4])
def test_blocks_are_counterbalanced_and_items_rotate(arms):
    protocol = short_protocol(*(block(f"b{n}", trials=2) for n in range(arms)), conditions_vary="by_block")
    people = schedules(make_design(*[{}] * arms, items=2 * arms + 3, protocol=protocol), hands=2)
    orders = [[trial.arm.name for trial in trials[::2]] for trials in people]
    assert all(len(set(order)) == arms for order in orders)
    assert set(Counter(each for order in orders for each in enumerate(order)).values()) == {2}
    follows = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(follows), set(follows.values())) == (arms * (arms - 1), {2})
    met = Counter((trial.shown.key, trial.arm.name) for trials in people[:arms] for trial in trials)
    assert (len(met), set(met.values())) == (2 * arms * arms, {1})


def test_by_trial_each_person_meets_each_arm_equally_in_an_order_of_their_own():
    study = make_design(
        {}, {}, {}, items=20, trials_per_participant=13, protocol=short_protocol(conditions_vary="by_trial")
    )
    people = schedules(study, hands=1)
    assert all(list(Counter(trial.arm for trial in trials).values()) == [4, 4, 4] for trials in people)
    assert len({(trial.shown.key, trial.arm) for trials in people for trial in trials}) == 36
    assert all(sum(a.arm != b.arm for a, b in pairwise(trials)) > 2 for trials in people)


def test_a_factor_can_stay_between_people():
    arms = [{"levels": {"source": source, "display": display}} for source in "ab" for display in "xy"]
    protocol = short_protocol(conditions_vary="by_trial", between_factors=["source"])
    for trials in schedules(make_design(*arms, protocol=protocol), hands=1):
        assert [len({trial.arm.levels[factor] for trial in trials}) for factor in ("source", "display")] == [1, 2]


def test_an_unfinished_within_person_design_cannot_open():
    protocol = short_protocol(block("a"), block("b"), conditions_vary="by_block")
    needs = " ".join(obstacles(make_design({}, {}, {"weight": 2}, kind="simulated", protocol=protocol)))
    assert "A block for each of the 3 arms" in needs and "Equal weights" in needs


def test_blocks_share_the_trials_and_nobody_sees_an_item_twice():
    protocol = short_protocol(block("a", trials=2, item_group="easy"), block("b"), block("c"))
    [trials] = schedules(make_design(protocol=protocol, trials_per_participant=8), hands=1)
    assert [(trial.block.name, trial.shown.item.group) for trial in trials] == [
        *[("a", "easy")] * 2,
        *[("b", "")] * 3,
        *[("c", "")] * 3,
    ]
    assert len({trial.shown.key for trial in trials}) == 8


def test_training_and_attention_checks_enter_neither_the_data_nor_the_bonus():
    training = block("training", is_training=True, gives_advice=False, trials=2, instructions="Warm *up*.")
    study = make_design({"timing": "never"}, items=2, protocol=short_protocol(training, block(attention_trials=1)))
    walker = enter(study).go_to("training")
    assert "<em>up</em>" in walker.page.html and "are not scored" in walker.page.text
    while walker.participant.page != "debrief":
        is_scored = walker.participant.page == "trials" and "Are you reading" not in walker.page.text
        answer(walker, rightly=is_scored) if walker.page.attribute("data-item") else walker.submit()
    person = walker.participant
    assert (person.trials.count(), person.trials.finished().count(), person.trials_done) == (4, 2, 2)
    assert (person.attention_checks, person.attention_failed, person.state) == (1, 1, "active")
    assert Bonus.objects.get().cents == study.bonus_max_cents


@pytest.mark.parametrize(
    ("feedback", "told"), [("trial", "You were right: the answer is"), ("block", "right on 1 of 2 questions")]
)
def test_pay_is_earned_with_the_last_answer_even_if_feedback_follows(feedback, told):
    walker = enter(make_design({"feedback": feedback, "timing": "together"}, items=2)).go_to("trials")
    answer(walker, rightly=False)
    if feedback == "trial":
        assert "You did not get this one" in walker.page.text and not Bonus.objects.exists()
        walker.submit()
    assert told in answer(walker, rightly=True).text
    assert walker.participant.page == "trials" and Bonus.objects.exists()
    assert walker.participant.study.code_completed in walker.withdraw().text
    assert not Trial.objects.exists()


QUESTIONS = [
    LIKERT | {"name": "step", "text": "<b>Calm?</b>", "grid": "Mood"},
    LIKERT | {"name": "trap", "text": "Choose High", "grid": "Mood", "expected": "High"},
    {"kind": "choice", "name": "hand", "text": "Hand?", "options": ["Left", "Right"], "required": False},
    {"kind": "multiple", "name": "used", "text": "Used?", "options": ["Paper", "Fingers", "Both"]},
    {"kind": "slider", "name": "effort", "text": "Effort?", "options": ["None", "All"]},
    {"kind": "number", "name": "hours", "text": "Hours?", "high": 5000, "decimals": 1},
    {"kind": "text", "name": "why", "text": "Why?"},
]


def test_own_questions_are_stored_as_given_kept_on_a_refusal_and_erased():
    own = {"kind": "questions", "name": "own", "questions": QUESTIONS}
    walker = enter(make_design(items=1, protocol=short_protocol(block(), own))).go_to("own")
    assert "<b>Calm" not in walker.page.html
    given = {"q_step": 2, "q_trap": 1, "q_hand": "", "q_used-0": "on", "q_used-2": "on", "q_effort": -50}
    given |= {"q_why": "Ça \0va"}
    refused = walker.submit(**given, q_hours="1,500")
    assert "Do you mean 1.5 or 1500?" in refused.text and refused.html.count(" checked") == 5
    walker.submit(**given, q_hours="1,5")
    stored = PageAnswers.objects.get()
    expected = {"step": 2, "hand": None, "used": ["Paper", "Both"], "effort": 25, "hours": 1.5, "why": "Ça va"}
    assert (stored.page, stored.position, stored.arm, stored.values) == ("own", 0, "arm-0", expected)
    assert (walker.participant.attention_failed, walker.participant.page) == (1, "debrief")
    walker.withdraw()
    assert (PageAnswers.objects.count(), walker.participant.attention_checks) == (0, 0)


def test_a_questionnaire_after_a_block_belongs_to_that_blocks_arm():
    pages = [
        page
        for name in "ab"
        for page in (block(name, trials=1), {"kind": "questions", "name": f"on_{name}", "questions": QUESTIONS[:1]})
    ]
    study = make_design({}, {"display": "words"}, protocol=short_protocol(*pages, conditions_vary="by_block"))
    walker, _ = take(study)
    arms = dict(Trial.objects.values_list("block", "arm"))
    assert dict(PageAnswers.objects.values_list("page", "arm")) == {f"on_{name}": arm for name, arm in arms.items()}
    openings = [page.text for page in walker.seen if page.title.startswith("Part ")]
    assert ["in words" in text for text in openings] == [arms[name] == "arm-1" for name in "ab"]


def test_the_labs_own_comprehension_questions_must_all_be_right():
    question = {"kind": "choice", "name": "ends", "text": "The ends?", "options": ["Guess", "Sure"], "expected": "Sure"}
    protocol = short_protocol()
    protocol["pages"][1:1] = [USUAL["instructions"], USUAL["check"] | {"questions": [question]}]
    walker = enter(make_design(protocol=protocol)).go_to("check")
    walker.submit(source="ai", q_ends="Guess")
    assert walker.participant.page == "instructions"
    walker.go_to("check").submit(source="ai", q_ends="Sure")
    assert walker.participant.page == "advice"


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ([QUESTIONS[0]] * 2, "Two questions on one page"),
        ([QUESTIONS[0] | {"options": ["One"]}], "needs from 2 to 11 options"),
        ([QUESTIONS[6] | {"scale": "s"}], "not answered with a number"),
        ([QUESTIONS[0] | {"scale": "s"}, QUESTIONS[4] | {"scale": "s"}], "the same range"),
        ([QUESTIONS[1] | {"expected": "Highest"}], "only one of its own options"),
        ([QUESTIONS[0] | {"name": f"q{n}"} for n in range(31)], "at most 30"),
    ],
)
def test_questions_that_cannot_work_are_refused(questions, cause):
    with pytest.raises(InputError, match=cause):
        parse_protocol(short_protocol(block(), {"kind": "questions", "name": "own", "questions": questions}))
