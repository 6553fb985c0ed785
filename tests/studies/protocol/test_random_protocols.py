"""Whatever the design, nothing reaches the browser early, and a reload or a replay loses and doubles nothing."""

import re
from random import Random

import pytest
from django.db import transaction

from analysis.policies.kinds import PRESETS
from studies.models import Arm, Bonus, Item, PageAnswers, Study
from studies.models.conditions import Display, Explanation, FeedbackTiming, Timing, Withhold
from studies.protocol.checks.conflicts import conflicts
from studies.protocol.checks.shortfalls import allocation_of, arm_shortfalls, item_shortfalls
from studies.protocol.trials.schedule import schedule
from studies.services.participation.storage import design_cache, run_cache
from studies.services.participation.storage.runs import find_run
from studies.survey.printout import render_printout
from tests.support.designs import LIKERT, USUAL, block, make_design, short_protocol, take
from tests.support.survey import edit

pytestmark = pytest.mark.django_db

QUESTIONS = [
    LIKERT | {"name": "sure", "text": "How sure?"},
    {"kind": "slider", "name": "effort", "text": "Effort?", "options": ["None", "All"]},
    {"kind": "number", "name": "hours", "text": "Hours?", "high": 5000, "decimals": 3},
    {"kind": "multiple", "name": "used", "text": "Used?", "options": ["Paper", "Fingers"]},
    {"kind": "choice", "name": "hand", "text": "Hand?", "options": ["Left", "Right"]},
    {"kind": "text", "name": "why", "text": "Why?"},
]
FORMATS = [
    *[{"answer_format": "slider"}] * 3,
    *({"answer_format": "choice", "choice": {"confidence": kind}} for kind in ("none", "slider", "steps")),
    *({"answer_format": "estimate", "estimate": {"input": kind, "decimals": 1}} for kind in ("typed", "slider")),
]


def random_arm(rng, explanation):
    arm = {"timing": rng.choice(Timing.values), "feedback": rng.choice(FeedbackTiming.values)}
    optional = {
        "display": rng.choice(Display.values),
        "withhold": rng.choice(Withhold.values),
        "explanation": rng.choice([explanation, "text"]),
        "advice_source": rng.choice(["people", "expert"]),
        "advice_column": "advice_other",
        "policy": PRESETS["paper"].as_dict(),
        "options_shown": 2,
    }
    return arm | dict(rng.sample(sorted(optional.items()), rng.randint(0, 4)))


def random_block(rng, name):
    question = rng.choice([None, None, *QUESTIONS[:3]])
    return block(name, trials=2, attention_trials=int(rng.random() < 0.25), question=question)


def random_study(seed):
    """Designs are drawn until one has no conflict and no shortfall."""
    rng = Random(seed)
    settings = FORMATS[seed % len(FORMATS)] | {"conditions_vary": rng.choice(["between", "by_block", "by_trial"])}
    while True:
        own = {"kind": "questions", "name": "own", "questions": rng.sample(QUESTIONS, 3)}
        training = block("training", trials=2, is_training=True, gives_advice=rng.random() < 0.5, feedback="trial")
        opening = [page for page in ("practice", training) if rng.random() < 0.4]
        protocol = short_protocol(*opening, random_block(rng, "one"), own, random_block(rng, "two"), **settings)
        if rng.random() < 0.3:
            protocol["pages"][1:3] = [USUAL[name] for name in ("instructions", "advice", "bonus", "check")]
        explanation = rng.choice(Explanation.values)
        arms = [random_arm(rng, explanation) for _ in range(2)]
        if conflicts(Study(protocol=protocol, bonus_rule="second_answer"), [Arm(**arm) for arm in arms]):
            continue
        with transaction.atomic():
            study = make_design(*arms, items=4, protocol=protocol)
            allocation = allocation_of(study, study.arms.all(), study.items.all())
            if not item_shortfalls(allocation) + arm_shortfalls(allocation):
                return study
            transaction.set_rollback(True)


def page_with(walker, item, **changes):
    """The page that the person would now have, if the item were different."""
    study = walker.participant.study
    with transaction.atomic():
        edit(study, Item.objects.filter(pk=item.pk), **changes)
        html = walker.client.get(walker.path).content.decode()
        transaction.set_rollback(True)
    design_cache._load.cache_clear()
    run_cache._runs.clear()
    return html


def other_label(item):
    if item.label is None:
        return {"truth": 100 - item.truth + 0.1}
    return {"label": (item.label + 1) % len(item.choices)}


def other_advice(item):
    def moved(advice):
        if not isinstance(advice, dict):
            return -advice / 2
        if "option" in advice:
            return {"option": (advice["option"] + 1) % 4, "confidence": 0.4, "probabilities": [0.25] * 4}
        return {name: value / 2 for name, value in advice.items()}

    columns = {name: moved(advice) for name, advice in item.other_advice.items()}
    return {"advice": item.advice and moved(item.advice), "other_advice": columns, "explanations": {}}


def check_nothing_is_early(walker):
    """A page gives away nothing that can change while the page stays the same."""
    html, run = walker.page.html, find_run(walker.path.split("/")[3])
    stage, key = walker.page.attribute("data-stage"), walker.page.attribute("data-item")
    trials = [trial for each in schedule(run.design, run.assignment).values() for trial in each]
    trial = next((trial for trial in trials if trial.shown.key == key and trial.position), None)
    if trial is None:
        return
    item, arm, stored = trial.shown.item, trial.arm, walker.participant.trials.filter(position=trial.position).first()
    is_due = arm.timing == "together" if stored is None else stored.display is not None
    if stage == "feedback":
        assert stored.response_2_at is not None
    elif stored is None:
        assert timeless(page_with(walker, item, **other_label(item))) == timeless(html)
    else:
        assert "the answer is" not in html and "true value" not in html
    if not is_due:
        assert "data-source" not in html and "explanation" not in html and "<mark>" not in html
        assert stored or timeless(page_with(walker, item, **other_advice(item))) == timeless(html)
    if stage in ("first", "offer", "wait") or arm.timing == "never":
        assert not is_due
    if arm.display in ("words", "none") and is_due:
        advice = re.search(r'<p class="prompt advice".*?</p>', html, re.DOTALL)
        assert not advice or ('data-percent=""' in advice[0] and "%" not in advice[0] and "likely" not in advice[0])
        assert "data-advice" not in html and 'class="marker"' not in html


def timeless(html):
    return re.sub(r'data-wait="[\d.]+"|class="seconds">\d+', "", html)


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 56))])
def test_nothing_is_early_lost_or_doubled(seed):
    study, sent = random_study(seed), []

    def stored(person):
        counts = (person.step, person.trials_done, person.attention_checks)
        return counts, list(person.trials.values()), list(PageAnswers.objects.values())

    def meddle(walker, form):
        page, before = walker.page, stored(walker.participant)
        check_nothing_is_early(walker)
        run_cache._runs.clear()
        assert timeless(walker.reload().html) == timeless(page.html)
        for earlier in sent[-2:]:
            walker.post(earlier)
        assert stored(walker.participant) == before
        sent.append(form)

    walker, bot = take(study, seed, before_each=meddle)
    person, blocks = walker.participant, [page for page in study.protocol["pages"] if page["kind"] == "trials"]
    trials = {trial.item: trial for trial in person.trials.all()}
    assert [answer for answer in bot.acknowledged if getattr(trials[answer.item], answer.column) != answer.value] == []
    assert len(trials) == person.trials.count() == sum(each["trials"] for each in blocks)
    assert person.trials_done == person.trials.finished().count() == 4
    assert PageAnswers.objects.count() == 1 + sum(2 for each in blocks if each.get("question"))
    assert (person.attention_checks, person.attention_failed) == (sum(b.get("attention_trials", 0) for b in blocks), 0)
    assert Bonus.objects.filter(participant=person).exists()
    assert render_printout(study).count("<section>") > len(study.protocol["pages"])
