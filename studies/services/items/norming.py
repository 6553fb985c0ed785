"""Advice as the paper made it: the mean answer of earlier people who had no advice."""

from dataclasses import dataclass, field

from django.db.models import Avg, Count, QuerySet

from analysis.errors import InputError
from studies.models import Item, Study, Trial
from studies.models.study import AdviceSource
from studies.services.access import Visitor, related_studies
from studies.services.changes import changing
from studies.services.items.editing import NORMED_SOURCE
from studies.services.items.option_order import content_of

PRACTICE_ADVICE = 0.5
FEW_ANSWERS = 10


@dataclass
class Norms:
    """The study's items, with their new advice not yet saved."""

    items: list[Item]
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def norming_studies(study: Study, user: Visitor | None) -> QuerySet[Study]:
    return related_studies(study, user).filter(advice_source=AdviceSource.NONE)


def read_norms(study: Study, source: Study, user: Visitor | None) -> Norms:
    if not norming_studies(study, user).contains(source):
        raise InputError(f"Advice can come only from a {study.kind} norming study that you belong to.")
    norms = Norms(list(study.items.all()))
    if not norms.items:
        raise InputError("Upload the items first.")
    normed = {item.name: item for item in source.items.all()}
    answers = Trial.objects.filter(participant__in=source.participants.analysed()).values_list("item")
    means = {name: (mean, count) for name, mean, count in answers.annotate(Avg("response_1"), Count("pk"))}
    counts = []
    for item in norms.items:
        twin = normed.get(item.name)
        if item.is_practice and item.name not in means:
            if item.advice is None:
                item.advice = PRACTICE_ADVICE if item.label else -PRACTICE_ADVICE
                norms.notes.append("Practice answers are not stored, so the practice item gets mild, correct advice.")
        elif twin is None or item.name not in means:
            norms.problems.append(f"Item {item}: nobody has answered an item of this name in {source}.")
        elif content_of(item) != content_of(twin):
            norms.problems.append(f"Item {item}: in {source} it has another stimulus, other options or another answer.")
        else:
            mean, count = means[item.name]
            # The options and the right answer match, so a different label means that the options are swapped.
            item.advice = round(float(mean if item.label == twin.label else -mean) / 100, 6) + 0.0
            counts.append(count)
    if counts and min(counts) < FEW_ANSWERS:
        norms.notes.append(f"The fewest answers to an item is {min(counts)}. The paper averaged about 50.")
    return norms


def apply_norms(study: Study, source: Study, user: Visitor | None) -> None:
    with changing(study, user, f"Took the advice from {source}") as current:
        norms = read_norms(current, source, user)
        if norms.problems:
            raise InputError(norms.problems[0])
        Item.objects.bulk_update(norms.items, ["advice"], batch_size=200)
        Study.objects.filter(pk=study.pk).update(true_source=NORMED_SOURCE)
