"""What a study needs from its staff now. For a list of studies, this takes one query."""

from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from studies.models import Bonus, BonusBatch, Item, Participant, Study
from studies.models.conditions import ADVICE_COLUMN
from studies.models.design import IS_GENERATED
from studies.models.study import Kind, Status
from studies.services.payment.bonuses import DUE


class NextStep(NamedTuple):
    text: str
    # The URL name of the admin page for it.
    page: str


def with_progress(studies: QuerySet[Study]) -> QuerySet[Any]:
    items = Item.objects.filter(study=OuterRef("pk"))
    finishers = Participant.objects.finishers().filter(study=OuterRef("pk"))
    return studies.annotate(
        finished=Coalesce(Subquery(finishers.values("study").annotate(n=Count("*")).values("n")), 0),
        has_items=Exists(items),
        lacks_advice=Exists(items.filter(advice=None).exclude(other_advice__has_key=ADVICE_COLUMN)),
        has_generated_items=Exists(items.filter(IS_GENERATED)),
        has_bonuses_due=Exists(Bonus.objects.filter(DUE, participant__study=OuterRef("pk"))),
        has_unpaid_lists=Exists(BonusBatch.objects.filter(study=OuterRef("pk"), paid_at=None)),
    )


def next_step(study: Any) -> NextStep:
    """Takes a study from `with_progress`."""
    if study.status == Status.DRAFT:
        if not study.has_items:
            return NextStep("Upload the items", "lab:upload")
        if study.has_generated_items and study.kind == Kind.REAL:
            return NextStep("Upload the items, in place of the generated ones", "lab:upload")
        if study.lacks_advice and study.gives_advice:
            return NextStep("Add advice to the items", "lab:items")
        return NextStep("Preview the survey, then open the study", "lab:home")
    if study.status == Status.PAUSED:
        return NextStep("Open the study again, or close it", "lab:home")
    if study.status == Status.OPEN:
        if study.finished >= study.places:
            return NextStep("Every place is filled: close the study", "lab:home")
        return (
            NextStep("Watch people take part", "lab:monitor")
            if study.finished
            else NextStep("Share the link", "lab:home")
        )
    if study.kind == Kind.REAL and (study.has_bonuses_due or study.has_unpaid_lists):
        return NextStep("Pay the bonuses", "lab:bonuses")
    if not study.gives_advice:
        return NextStep("Clone it as a study that takes its advice from this one", "lab:clone")
    return NextStep("See the results", "lab:results")
