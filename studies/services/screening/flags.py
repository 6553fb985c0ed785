"""Signs that someone took little care, or had help. They exclude nobody, unless a study's plan makes a rule of one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Case, Count, F, IntegerField, Max, Min, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce

from studies.models import Participant, Study, Trial
from studies.protocol.analysis_plan import Rule
from studies.services.preregistration.exclusion_rules import AWAY_MS, FAST_MS, FEWEST_TRIALS, SEVERAL

CONSTANT_WITHIN = 5
FAST, CONSTANT = "Very fast", "Constant answers"
# A trial with one answer stores it as the final one.
FIRST_RESPONSE = Coalesce("response_1", "response_2")
FIRST_ESTIMATE = Coalesce("estimate_1", "estimate_2")
# Sides are random, so someone who always clicks in one place looks varied in the option frame.
ON_SCREEN = Case(When(option_1_on_left=True, then=-FIRST_RESPONSE), default=FIRST_RESPONSE, output_field=IntegerField())


class Sign(NamedTuple):
    participant: int
    kind: Rule
    flag: str


def flags(study: Study, people: QuerySet[Participant]) -> dict[int, list[str]]:
    """The flags of each person who has any, by primary key."""
    found: dict[int, list[str]] = defaultdict(list)
    for sign in signs(study, people):
        found[sign.participant].append(sign.flag)
    return dict(found)


def signs(study: Study, people: QuerySet[Participant]) -> list[Sign]:
    trials = Trial.objects.filter(participant__in=people)
    activity = _by_activity(trials) if study.records_activity else []
    return [*_by_summary(trials), *_by_choices(study, trials), *_by_attention(people), *activity]


def _by_summary(trials: QuerySet[Trial]) -> Iterator[Sign]:
    is_fast = Q(response_1_ms__lt=FAST_MS) | Q(response_1_ms=None, response_2_ms__lt=FAST_MS, has_one_answer=True)
    summaries = (
        trials.alias(has_one_answer=Q(response_1=None, choice_1=None, estimate_1=None))
        .values_list("participant")
        .annotate(
            trials=Count("*"),
            fast=Count("pk", filter=is_fast),
            spread=Max(ON_SCREEN) - Min(ON_SCREEN),
            estimates_range=Max(FIRST_ESTIMATE) - Min(FIRST_ESTIMATE),
        )
        .filter(
            Q(fast__gt=F("trials") / 2) | Q(spread__lte=CONSTANT_WITHIN) | Q(estimates_range=0),
            trials__gte=FEWEST_TRIALS,
        )
    )
    for key, count, fast, spread, estimates_range in summaries:
        if 2 * fast > count:
            yield Sign(key, "fast", FAST)
        if estimates_range == 0 or (spread is not None and spread <= CONSTANT_WITHIN):
            yield Sign(key, "constant", CONSTANT)


def _by_choices(study: Study, trials: QuerySet[Trial]) -> Iterator[Sign]:
    """People who always pressed the button in one place. Their first few trials rule out nearly everyone."""
    if study.answer_format != "choice":
        return
    options = dict(study.items.values_list("name", "options"))
    suspects = [key for key, _ in _unvaried(trials.filter(position__lte=FEWEST_TRIALS), options)]
    for key, count in _unvaried(trials.filter(participant__in=suspects), options):
        if count >= FEWEST_TRIALS:
            yield Sign(key, "constant", CONSTANT)


def _unvaried(trials: QuerySet[Trial], options: dict[str, list[str]]) -> Iterable[tuple[int, int]]:
    """Each person whose choices all lay in one place on the screen, with how many there were."""
    places = defaultdict(list)
    choices = trials.annotate(choice=Coalesce("choice_1", "choice_2")).exclude(choice=None)
    for key, item, order, choice in choices.values_list("participant", "item", "option_order", "choice"):
        # Imported trials do not say how the options stood, so the choice itself stands for its place.
        is_known = choice in options.get(item, ())
        places[key].append(order.split().index(str(options[item].index(choice))) if order and is_known else choice)
    return ((key, len(pressed)) for key, pressed in places.items() if len(set(pressed)) == 1)


def _by_attention(people: QuerySet[Participant]) -> Iterator[Sign]:
    failing = people.filter(attention_failed__gt=0).values_list("pk", "attention_failed", "attention_checks")
    return (Sign(key, "attention", f"Failed {failed} of {met} attention checks") for key, failed, met in failing)


def _by_activity(trials: QuerySet[Trial]) -> Iterator[Sign]:
    is_away = Q(away_ms__gte=AWAY_MS)
    noticed = trials.filter(is_away | Q(copies__gt=0) | Q(answers_without_input__gt=0)).values_list("participant")
    counts = noticed.annotate(
        away=Count("pk", filter=is_away), copied=Count("copies"), scripted=Sum("answers_without_input", default=0)
    )
    for key, away, copied, scripted in counts:
        if away >= SEVERAL:
            yield Sign(key, "away", f"Left the page in {away} trials")
        if copied:
            yield Sign(key, "copied", f"Copied {copied} question{'s' * (copied > 1)}")
        if scripted >= SEVERAL:
            yield Sign(key, "scripted", f"{scripted} answers with no click, tap or key")
