"""An example of a trial, for the printout and the editors. It takes the real steps, with nothing stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from django.utils import timezone

from analysis.policies.exploration import PERSON_SPREAD, TRIAL_SPREAD
from studies.protocol.compiled import Design, ShownItem
from studies.protocol.conditions.condition import Condition
from studies.protocol.plan import Block
from studies.protocol.run import Run
from studies.protocol.step import Screen, Step
from studies.protocol.trials.afterwards import TrialQuestion
from studies.protocol.trials.answers import answer_steps
from studies.protocol.trials.schedule import Draws, ScheduledTrial

# How many items are tried, to find one whose advice is withheld and one whose advice is not.
SEARCHED = 30


def example_trial(
    design: Design, shown: ShownItem, arm: Condition, block: Block | None, draws: Draws | None = None
) -> ScheduledTrial:
    order = tuple(range(len(shown.item.choices)))
    trials = design.allocation.trials_in(block) if block else 0
    return ScheduledTrial(shown, arm, order, block, int(bool(block)), draws=draws, number=1, out_of=trials)


def example_trials(
    design: Design, items: Sequence[ShownItem], arm: Condition, block: Block | None
) -> Iterator[tuple[str, ScheduledTrial]]:
    """Enough trials to show all that the arm can do, each with a note on what is special about it."""
    trials = (example_trial(design, shown, arm, block) for shown in items)
    if arm.withhold != "none":
        by_fate = {
            list(walk(design, trial, answer_steps(trial)))[-1][1].context["advice"] is None: trial
            for trial in islice(trials, SEARCHED)
        }
        for is_withheld, trial in sorted(by_fate.items()):
            yield "withheld" if is_withheld else "", trial
    elif arm.explores and items:
        yield "at its least sure", example_trial(design, items[0], arm, block, (-PERSON_SPREAD, -TRIAL_SPREAD))
        yield "at its surest", example_trial(design, items[0], arm, block, (PERSON_SPREAD, TRIAL_SPREAD))
    elif items:
        yield "", next(trials)


def example_sheets(
    design: Design, trial: ScheduledTrial, steps: Sequence[Step], special: str
) -> Iterator[tuple[str, str, Screen]]:
    """Each screen with its caption and its arm."""
    for step, screen in walk(design, trial, steps):
        yield f"{step.caption}, {special}" if special and step.advised_in else step.caption, trial.arm.name, screen


def walk(design: Design, trial: ScheduledTrial, steps: Sequence[Step]) -> Iterator[tuple[Step, Screen]]:
    """Each step with its screen, for someone who gives one answer throughout and asks for any advice."""
    item = trial.shown.item
    answer = design.format.fill(item, trial.order, design.format.example_answer())
    form = {name: str(value) for name, value in answer.items()} | {"ask": "yes"}
    run = Run(design, timezone.now())
    for step in steps:
        yield step, step.screen(replace(run, last_seen_at=timezone.now()))
        if not isinstance(step, TrialQuestion):
            outcome = step.read(replace(run, last_seen_at=timezone.now() - timedelta(days=1)), form)
            run = run.after(outcome.participant, outcome.write)
