"""From a protocol to one participant's list of steps, and the one rule that moves their cursor along it.

The cursor is a page's name and a step within that page, so that adding steps to one page never moves anyone in another.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from django.utils import timezone

from studies.models import Study
from studies.models.participant import State
from studies.protocol.compiled import Design
from studies.protocol.run import Assignment, Run
from studies.protocol.spec import FINISHED, Protocol, parse_protocol
from studies.protocol.step import NewTrial, Outcome, Page, Step

Cursor = tuple[str, int]


class PlacedStep(NamedTuple):
    page: Page
    step: Step
    # None for the last step.
    following: Cursor | None


def pages_of(study: Study) -> list[Page]:
    """The pages that the study shows, in order."""
    return [page for page in parse_protocol(study.protocol).pages if page.applies(study)]


@lru_cache(maxsize=32)
def protocol_of(design: Design) -> Protocol:
    return parse_protocol(design.study.protocol)


@lru_cache(maxsize=1024)
def compile_steps(design: Design, assignment: Assignment) -> dict[Cursor, PlacedStep]:
    """Every step for someone with this assignment, in order."""
    steps = {
        (page.name, number): (page, step)
        for page in protocol_of(design).pages
        if page.applies(design.study)
        for number, step in enumerate(page.steps(design, assignment))
    }
    followers = [*list(steps)[1:], None]
    return {cursor: PlacedStep(*steps[cursor], after) for cursor, after in zip(steps, followers, strict=True)}


def current_step(run: Run) -> PlacedStep:
    return compile_steps(run.design, run.assignment)[run.page, run.page_step]


def transition(run: Run, outcome: Outcome) -> dict[str, Any]:
    """The columns of the participant's row that change, once their current step has this outcome."""
    if outcome.ends_as:
        return outcome.participant | {"state": outcome.ends_as}
    cursor = (outcome.back_to, 0) if outcome.back_to else current_step(run).following
    if cursor is None:
        return outcome.participant | completion()
    changes = outcome.participant | {"page": cursor[0], "page_step": cursor[1]}
    # In a norming study, the answer that begins a trial also ends it.
    if isinstance(outcome.write, NewTrial) and not run.design.study.gives_advice:
        changes["trials_done"] = run.trials_done + 1
    return changes


def was_told_of_advice(run: Run) -> bool:
    """Whether the person has met the page that states the source and accuracy of the advice."""
    pages = protocol_of(run.design).pages
    # A wrong answer to the check moves the cursor back.
    reached = [
        n for n, page in enumerate(pages) if page.name == run.page or (run.check_attempts and page.kind == "check")
    ]
    return any(page.kind == "advice" for page in pages[: max(reached, default=len(pages)) + 1])


def has_seen_advice(run: Run) -> bool:
    """Advice first appears at the second step of the first page that needs an arm: the practice, or else the trials."""
    protocol = protocol_of(run.design)
    first = next(place for place, page in enumerate(protocol.pages) if page.needs_arm)
    return run.page == FINISHED or run.page in protocol.names[first + (run.page_step == 0) :]


def completion() -> dict[str, Any]:
    return {"state": State.COMPLETED.value, "page": FINISHED, "page_step": 0, "finished_at": timezone.now()}
