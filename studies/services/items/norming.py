"""Advice as the paper made it: the mean answer of earlier people who had no advice."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Avg, Count, QuerySet

from analysis.errors import InputError
from studies.models import Item, Study, Trial
from studies.models.conditions import AdviceSource
from studies.models.design import ItemRole
from studies.services.access import Visitor, related_studies
from studies.services.changes import changing, is_frozen
from studies.services.items.editing import NORMED_SOURCE
from studies.services.items.option_order import stimulus_of, wording

PRACTICE_ADVICE = 0.5
FEW_ANSWERS = 10
LISTED = 20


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
    rewordings = _rewordings((item, normed[item.name]) for item in norms.items if item.name in normed)
    for item in norms.items:
        twin = normed.get(item.name)
        if item.is_practice and item.name not in means:
            if item.advice is None:
                item.advice = PRACTICE_ADVICE if item.label else -PRACTICE_ADVICE
                norms.notes.append("Practice answers are not stored, so the practice item gets mild, correct advice.")
        elif twin is None or item.name not in means:
            norms.problems.append(f"Item {item}: nobody has answered an item of this name in {source}.")
        elif not _is_same_item(item, twin, rewordings):
            norms.problems.append(f"Item {item}: in {source} it has another stimulus, other options or another answer.")
        else:
            mean, count = means[item.name]
            # The right answers match, so a different label means that the options are swapped.
            item.advice = round(float(mean if item.label == twin.label else -mean) / 100, 6) + 0.0
            counts.append(count)
    if reworded := [f"{old} as {new}" for old, new in rewordings.items()]:
        norms.notes.append(f"Options are taken to have been reworded since {source}: {'; '.join(reworded[:LISTED])}.")
    if study.true_source not in ("", NORMED_SOURCE):
        norms.notes.append(f"The debrief keeps the true source in the settings: {study.true_source}")
    if counts and min(counts) < FEW_ANSWERS:
        norms.notes.append(f"The fewest answers to an item is {min(counts)}. The paper averaged about 50.")
    return norms


def _is_same_item(item: Item, twin: Item, rewordings: dict[str, str]) -> bool:
    reworded = [(old, new) for old, new in _pairs(item, twin) if old != new]
    if stimulus_of(item) != stimulus_of(twin) or any(rewordings.get(old) != new for old, new in reworded):
        return False
    # With other options, only the picture itself shows that an image item is the same.
    if reworded and item.image.name != twin.image.name:
        with item.image.open("rb") as ours, twin.image.open("rb") as theirs:
            return ours.read() == theirs.read()
    return True


def _pairs(item: Item, twin: Item) -> list[tuple[str, str]]:
    """The right answer and then the wrong one, each as the twin words it and as the item does."""
    old, new = ([wording(each.option_0), wording(each.option_1)] for each in (twin, item))
    assert twin.label is not None and item.label is not None
    return [(old[twin.label], new[item.label]), (old[1 - twin.label], new[1 - item.label])]


def _rewordings(twins: Iterable[tuple[Item, Item]]) -> dict[str, str]:
    """The new wording of each option that has been reworded since the norming study.

    A rewording is the same on every item, and never takes the words of the item's other option. Any other change may
    be a new option or a new right answer.
    """
    names: dict[str, set[str]] = defaultdict(set)
    rivals: dict[str, set[str]] = defaultdict(set)
    for item, twin in twins:
        for old, new in _pairs(item, twin):
            names[old].add(new)
            rivals[old] |= {wording(twin.option_0), wording(twin.option_1)}
    return {old: min(new) for old, new in names.items() if len(new) == 1 and new.isdisjoint(rivals[old])}


def apply_norms(study: Study, source: Study, user: Visitor | None) -> None:
    """The norming study's people are kept out, since they have seen the items and their answers are the advice."""
    with changing(study, user, f"Took the advice from {source}") as current:
        norms = read_norms(current, source, user)
        if norms.problems:
            raise InputError(norms.problems[0])
        Item.objects.bulk_update(norms.items, ["advice"], batch_size=200)
        Study.objects.filter(pk=study.pk, true_source="").update(true_source=NORMED_SOURCE)
        current.keeps_out.add(source)


def has_norms(study: Study) -> bool:
    return not study.gives_advice and is_frozen(study)


def takes_norms(clone: Study, source: Study) -> bool:
    return clone.gives_advice and clone.kind == source.kind and has_norms(source)


def replace_advice_with_norms(clone: Study, source: Study, user: Visitor | None) -> None:
    """If any item lacks answers, none gets advice, so the clone cannot open on the advice that it inherited."""
    clone.items.filter(role=ItemRole.TEST).update(advice=None)
    if not read_norms(clone, source, user).problems:
        apply_norms(clone, source, user)
