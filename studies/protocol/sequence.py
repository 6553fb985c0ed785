"""From a protocol to one participant's list of steps, and the one rule that moves their cursor along it.

The cursor is a page's name and a step within that page, so that adding steps to one page never moves anyone in another.
"""

from functools import lru_cache
from typing import Any, NamedTuple, cast

from django.utils import timezone

from studies.models import Study
from studies.models.participant import State
from studies.protocol.compiled import Design
from studies.protocol.run import Assignment, Run
from studies.protocol.spec import FINISHED, Protocol, parse_protocol
from studies.protocol.step import Outcome, Page, Step

Cursor = tuple[str, int]


class PlacedStep(NamedTuple):
    page: Page
    step: Step
    # None for the last step.
    following: Cursor | None
    # Whether someone at this step has done all the work that they are paid for.
    is_paid: bool


def pages_of(study: Study) -> list[Page]:
    """The pages that the study shows, in order."""
    return [page for page in parse_protocol(study.protocol).pages if page.applies(study)]


def protocol_of(design: Design) -> Protocol:
    return cast(Protocol, design.allocation.plan)


@lru_cache(maxsize=1024)
def compile_steps(design: Design, assignment: Assignment) -> dict[Cursor, PlacedStep]:
    """Every step for someone with this assignment, in order."""
    steps = [
        ((page.name, number), page, step, is_paid or step.after_task)
        for page, is_paid in _pages(design)
        for number, step in enumerate(page.steps(design, assignment))
    ]
    followers = [*(cursor for cursor, *_ in steps[1:]), None]
    return {
        cursor: PlacedStep(page, step, following, is_paid)
        for (cursor, page, step, is_paid), following in zip(steps, followers, strict=True)
    }


@lru_cache(maxsize=32)
def _pages(design: Design) -> list[tuple[Page, bool]]:
    protocol = protocol_of(design)
    return [(page, protocol.follows_task(page.name)) for page in protocol.pages if page.applies(design.study)]


@lru_cache(maxsize=32)
def pages_with_an_arm(design: Design) -> frozenset[str]:
    """The pages that come after the draw. It is brought forward, if an earlier page would differ between arms."""
    protocol = protocol_of(design)
    names = protocol.names[: protocol.names.index(protocol.assign_after) + 1]
    differing = (page.name for page, _ in _pages(design) if page.name in names and page.differs_by_arm(design))
    first = next(differing, None)
    return frozenset(protocol.names[len(names) if first is None else names.index(first) :])


def current_step(run: Run) -> PlacedStep:
    return compile_steps(run.design, run.assignment)[run.page, run.page_step]


def transition(run: Run, outcome: Outcome) -> dict[str, Any]:
    """The columns of the participant's row that change, once their current step has this outcome."""
    if outcome.ends_as:
        return outcome.participant | {"state": outcome.ends_as}
    cursor = (outcome.back_to, 0) if outcome.back_to else current_step(run).following
    if cursor and outcome.skips_next:
        cursor = compile_steps(run.design, run.assignment)[cursor].following
    if cursor is None:
        return outcome.participant | completion()
    return outcome.participant | {"page": cursor[0], "page_step": cursor[1]}


def ends_the_task(run: Run, changes: dict[str, Any]) -> bool:
    """Whether these changes take the person past their last trial."""
    steps = compile_steps(run.design, run.assignment)
    reached = steps.get((changes.get("page", ""), changes.get("page_step", 0)))
    return reached is not None and reached.is_paid and not steps[run.page, run.page_step].is_paid


def has_done_the_task(run: Run) -> bool:
    """Feedback or a question may follow the last trial in its block. Whoever leaves there has still done the work."""
    if protocol_of(run.design).follows_task(run.page):
        return True
    placed = compile_steps(run.design, run.assignment).get((run.page, run.page_step)) if run.design.can_run else None
    return placed is not None and placed.is_paid


def completion() -> dict[str, Any]:
    return {"state": State.COMPLETED.value, "page": FINISHED, "page_step": 0, "finished_at": timezone.now()}
