"""Advice as the paper made it: what earlier people answered with no advice."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np
from django.db.models import QuerySet

from analysis.errors import InputError
from studies.models import Item, Study, Trial
from studies.models.conditions import ADVICE_COLUMN, AdviceSource
from studies.models.design import ItemRole
from studies.services.access import Visitor, related_studies
from studies.services.changes import changing, is_frozen
from studies.services.items.editing import NORMED_SOURCES
from studies.services.items.item_rules import format_of, set_advice
from studies.services.items.option_order import stimulus_of, wording
from studies.services.screening.exclusions import analysed_people

MILD_ADVICE = 0.5
ANSWER_COLUMNS = {"slider": "response_1", "choice": "choice_1", "estimate": "estimate_1"}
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
    if source.answer_format != study.answer_format:
        raise InputError(f"The study {source} has another answer format, so its answers cannot be advice here.")
    normed, answers = {item.name: item for item in source.items.all()}, _unaided_answers(source)
    counts, mild = [], []
    rewordings = _rewordings((item, normed[item.name]) for item in norms.items if item.name in normed)
    for item in norms.items:
        twin = normed.get(item.name)
        if item.role != ItemRole.TEST and item.name not in answers:
            if item.advice_in(ADVICE_COLUMN) is None:
                set_advice(item, ADVICE_COLUMN, _mild_advice(item))
                mild.append(item.name)
        elif twin is None or item.name not in answers:
            norms.problems.append(f"Item {item}: nobody has answered an item of this name in {source}.")
        elif not _is_same_item(item, twin, rewordings):
            norms.problems.append(f"Item {item}: in {source} it has another stimulus, other options or another answer.")
        else:
            set_advice(item, ADVICE_COLUMN, _norm(item, twin, answers[item.name]))
            counts.append(len(answers[item.name]))
    if mild:
        norms.notes.append(
            "Answers to the practice item and to attention checks are not stored. "
            f"These items get mild, correct advice: {', '.join(mild[:LISTED])}."
        )
    if reworded := [f"{old} as {new}" for old, new in rewordings.items()]:
        norms.notes.append(f"Options are taken to have been reworded since {source}: {'; '.join(reworded[:LISTED])}.")
    if study.true_source not in ("", *NORMED_SOURCES.values()):
        norms.notes.append(f"The debrief keeps the true source in the settings: {study.true_source}")
    if counts and min(counts) < FEW_ANSWERS:
        norms.notes.append(f"The fewest answers to an item is {min(counts)}. The paper averaged about 50.")
    return norms


def _unaided_answers(source: Study) -> dict[str, list[Any]]:
    """By the item's name."""
    column, answers = ANSWER_COLUMNS[source.answer_format], defaultdict(list)
    trials = Trial.objects.filter(participant__in=analysed_people(source), **{f"{column}__isnull": False})
    for name, answer in trials.values_list("item", column).iterator():
        answers[name].append(answer)
    return answers


def _norm(item: Item, twin: Item, answers: list[Any]) -> Any:
    """The mean on the slider, each option's share of the choices, or the median estimate with its quartiles."""
    if format_of(item) == "slider":
        # The right answers match, so a different label means that the options are swapped.
        return round(float(np.mean(answers)) / (100 if item.label == twin.label else -100), 6) + 0.0
    if format_of(item) == "estimate":
        return dict(zip(("low", "estimate", "high"), np.percentile(answers, [25, 50, 75]).tolist(), strict=True))
    renamed = dict(_pairs(item, twin))
    votes = Counter(renamed[wording(answer)] for answer in answers)
    shares = [round(votes[wording(option)] / len(answers), 6) for option in item.options]
    # A tie is broken by lot, since the order of the options may follow the right answer.
    lots = [sha256(f"{item.name} {option}".encode()).digest() for option in item.options]
    pick = max(range(len(shares)), key=lambda place: (shares[place], lots[place]))
    return {"option": pick, "confidence": shares[pick], "probabilities": shares}


def _mild_advice(item: Item) -> Any:
    if format_of(item) == "slider":
        return MILD_ADVICE if item.label else -MILD_ADVICE
    if format_of(item) == "estimate":
        return {"estimate": item.truth}
    shares = [
        (1 - MILD_ADVICE) / len(item.options) + MILD_ADVICE * (place == item.label)
        for place in range(len(item.options))
    ]
    return {"option": item.label, "confidence": max(shares), "probabilities": shares}


def _is_same_item(item: Item, twin: Item, rewordings: dict[str, str]) -> bool:
    if (format_of(item), len(item.choices), item.truth) != (format_of(twin), len(twin.choices), twin.truth):
        return False
    reworded = [(old, new) for old, new in _pairs(item, twin) if old != new]
    if stimulus_of(item) != stimulus_of(twin) or any(rewordings.get(old) != new for old, new in reworded):
        return False
    # With other options, only the picture itself shows that an image item is the same.
    if reworded and item.image.name != twin.image.name:
        with item.image.open("rb") as ours, twin.image.open("rb") as theirs:
            return ours.read() == theirs.read()
    return True


def _pairs(item: Item, twin: Item) -> list[tuple[str, str]]:
    """The right answer and then the wrong ones, each as the twin words it and as the item does."""
    old, new = (
        [wording(option) for option in sorted(each.choices, key=lambda option: option != each.right_answer)]
        for each in (twin, item)
    )
    shared = set(old[1:]) & set(new[1:])
    # Wrong options that both have are paired with themselves, and the rest in the order that they stand in.
    old[1:], new[1:] = (sorted(each[1:], key=lambda option: option if option in shared else "") for each in (old, new))
    return list(zip(old, new, strict=False))


def _rewordings(twins: Iterable[tuple[Item, Item]]) -> dict[str, str]:
    """The new wording of each option that has been reworded since the norming study.

    A rewording is the same on every item, and never takes the words of another of its options. Any other change
    may be a new option or a new right answer.
    """
    names: dict[str, set[str]] = defaultdict(set)
    rivals: dict[str, set[str]] = defaultdict(set)
    for item, twin in twins:
        for old, new in _pairs(item, twin):
            names[old].add(new)
            rivals[old].update(map(wording, twin.choices))
    return {old: min(new) for old, new in names.items() if len(new) == 1 and new.isdisjoint(rivals[old])}


def apply_norms(study: Study, source: Study, user: Visitor | None) -> None:
    """The norming study's people are kept out, since they have seen the items and their answers are the advice."""
    with changing(study, user, f"Took the advice from {source}") as current:
        norms = read_norms(current, source, user)
        if norms.problems:
            raise InputError(norms.problems[0])
        Item.objects.bulk_update(norms.items, ["advice", "other_advice"], batch_size=200)
        Study.objects.filter(pk=study.pk, true_source="").update(true_source=NORMED_SOURCES[current.answer_format])
        current.keeps_out.add(source)


def has_norms(study: Study) -> bool:
    return not study.gives_advice and is_frozen(study)


def takes_norms(clone: Study, source: Study) -> bool:
    return clone.gives_advice and clone.kind == source.kind and has_norms(source)


def replace_advice_with_norms(clone: Study, source: Study, user: Visitor | None) -> None:
    """If any item lacks answers, none gets advice, so the clone cannot open on the advice that it inherited."""
    items = list(clone.items.filter(role=ItemRole.TEST))
    for item in items:
        set_advice(item, ADVICE_COLUMN, None)
    Item.objects.bulk_update(items, ["advice", "other_advice"], batch_size=200)
    if not read_norms(clone, source, user).problems:
        apply_norms(clone, source, user)
