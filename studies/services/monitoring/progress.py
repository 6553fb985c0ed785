"""How collection is going: who is where, where people stop, and how long they take."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from django.conf import settings
from django.db.models import Avg, Case, CharField, Count, Value, When

from studies.models import Study
from studies.models.participant import State
from studies.protocol.sequence import pages_of
from studies.protocol.spec import FINISHED
from studies.protocol.wording.money import hourly_cents
from studies.services.participation.places import dropped_out, left_after_trials
from studies.services.payment.bonuses import bonuses_of

DROPPED_OUT, LEFT_AFTER_TRIALS = "dropped_out", "left_after_trials"
STANDINGS: dict[str, str] = {State.COMPLETED: "Completed", State.ACTIVE: "In progress", DROPPED_OUT: "Dropped out"}
STANDINGS |= {state: state.label for state in State if state not in STANDINGS}
STANDINGS[LEFT_AFTER_TRIALS] = "Left after the trials"


@dataclass(frozen=True)
class PageCount:
    label: str
    reached: int
    stopped: int


@dataclass(frozen=True)
class Pace:
    median_minutes: float
    hourly_cents: int
    hourly_cents_with_bonus: int
    minimum_cents: int
    recommended_cents: int


def standing(study: Study) -> Case:
    """A person's state, except that an active person who has been idle for too long has left."""
    return Case(
        When(dropped_out(study), then=Value(DROPPED_OUT)),
        When(left_after_trials(study), then=Value(LEFT_AFTER_TRIALS)),
        default="state",
        output_field=CharField(),
    )


class Census:
    """Everyone who counts, tallied in one query."""

    def __init__(self, study: Study) -> None:
        self._study = study
        groups = study.participants.counted().values_list("arm", "page", standing(study)).annotate(people=Count("*"))
        self.totals: Counter[str] = Counter()
        self._by_arm: Counter[tuple[int | None, str]] = Counter()
        self._by_page: Counter[tuple[str, str]] = Counter()
        for arm, page, state, count in groups:
            self.totals[state] += count
            self._by_arm[arm, state] += count
            self._by_page[FINISHED if state == State.COMPLETED else page, state] += count

    @property
    def finishers(self) -> int:
        return self.totals[State.COMPLETED] + self.totals[LEFT_AFTER_TRIALS]

    def by_arm(self) -> list[tuple[str, list[int]]]:
        """For each arm, and then for people with none, a count for each of `STANDINGS`."""
        arms = [*self._study.arms.values_list("pk", "name"), (None, "Not assigned")]
        return [(name, [self._by_arm[key, state] for state in STANDINGS]) for key, name in arms]

    def by_page(self) -> list[PageCount]:
        """The funnel: how many people reached each page, and how many left the study there."""
        counts, reached = [], 0
        labels = {page.name: page.label for page in pages_of(self._study)} | {FINISHED: "Completion"}
        for page in reversed(labels):
            here = {state: self._by_page[page, state] for state in STANDINGS}
            reached += sum(here.values())
            stopped = sum(here.values()) - here[State.ACTIVE] - here[State.COMPLETED]
            counts.append(PageCount(labels[page], reached, stopped))
        return counts[::-1]


def pace(study: Study) -> Pace | None:
    """Prolific judges pay by the base reward over the median time of those who finish."""
    finishers = study.participants.finishers().values_list("entered_at", "finished_at")
    minutes = [(end - start).total_seconds() / 60 for start, end in finishers if end]
    if not minutes or (typical := median(minutes)) <= 0:
        return None
    bonus = bonuses_of(study).aggregate(mean=Avg("cents", default=0))["mean"]
    rates = settings.PROLIFIC_HOURLY_CENTS.get(study.currency, {"minimum": 0, "recommended": 0})
    return Pace(
        typical,
        hourly_cents(study.base_pay_cents, typical),
        hourly_cents(study.base_pay_cents + bonus, typical),
        rates["minimum"],
        rates["recommended"],
    )
