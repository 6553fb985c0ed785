"""The people whom the rules of a study's frozen plan leave out of the analysis. They are paid like anyone else."""

from django.db.models import Q

from studies.models import Study
from studies.models.participant import DID_THE_TRIALS, ParticipantQuerySet
from studies.protocol.analysis_plan import Rule
from studies.services.preregistration.exclusion_rules import rules_in_words
from studies.services.preregistration.freezing import commitments_of
from studies.services.screening.flags import signs


def excluded_by_rule(study: Study, among: list[int] | None = None) -> dict[int, str]:
    """The first rule that each person broke, in words, by their primary key."""
    committed = commitments_of(study)
    if committed is None or not (rules := rules_in_words(committed.plan)):
        return {}
    people = study.participants.consenting().filter(is_imported=False, arm__isnull=False)
    people = people if among is None else people.filter(pk__in=among)
    broken: set[tuple[int, Rule]] = set()
    if "unfinished" in rules:
        broken |= {(key, "unfinished") for key in people.exclude(DID_THE_TRIALS).values_list("pk", flat=True)}
    if "attention" in rules:
        failing = people.filter(attention_failed__gte=committed.plan.failed_checks)
        broken |= {(key, "attention") for key in failing.values_list("pk", flat=True)}
    if rules.keys() - {"unfinished", "attention"}:
        broken |= {(sign.participant, sign.kind) for sign in signs(study, people) if sign.kind != "attention"}
    excluded: dict[int, str] = {}
    for rule, words in rules.items():
        excluded = {key: words for key, its_rule in broken if its_rule == rule} | excluded
    return excluded


def is_excluded(study: Study) -> Q:
    """By staff, or by a rule."""
    return ~Q(exclusion_reason="") | Q(pk__in=list(excluded_by_rule(study)))


def analysed_people(study: Study) -> ParticipantQuerySet:
    return study.participants.consenting().exclude(is_excluded(study))
