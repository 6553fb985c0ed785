"""A study's frozen plan as its analysis is told it, with the ways in which the study has departed from it."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Q

from analysis.data.trials import Trials
from analysis.records.context import StudyContext
from analysis.records.plan import FrozenPlan
from analysis.report.numbers import counted, listed
from analysis.stats.arms import in_quotes
from studies.models import Study
from studies.services.data.dataset import load_trials, pool_of
from studies.services.participation.counting import count_discounted_runs
from studies.services.preregistration.exclusion_rules import rules_in_words
from studies.services.preregistration.freezing import commitments_of
from studies.services.screening.exclusions import excluded_by_rule
from workers.models import Result
from workers.services.validation import count_own_finishers

BY_STAFF = "was excluded by the researchers, under no rule"


def frozen_plan(study: Study) -> FrozenPlan | None:
    if (committed := commitments_of(study)) is None:
        return None
    registration, excluded, finished = study.registration, _excluded(study), count_own_finishers(study)
    # Staff can make a test run count, though it was taken before the plan was frozen.
    began_earlier = study.participants.counted().filter(consented_at__lt=registration.frozen_at).count()
    plan = FrozenPlan(
        sha256=registration.sha256,
        frozen_on=registration.frozen_at.date(),
        address=registration.address,
        hypotheses=committed.plan.hypotheses,
        exclusion_rules=list(rules_in_words(committed.plan).values()),
        excluded=excluded,
        finished=finished,
        began_earlier=began_earlier,
        **committed.model_dump(include={"outcome", "contrasts", "contrasts_are_usual", "people", "settings"}),
    )
    departures = list(_departures(study, plan, committed.pooled_with))
    if registration.stated_departures:
        departures.append(f"The researchers add: {registration.stated_departures}")
    return plan.model_copy(update={"known_departures": departures})


def trials_without_exclusions(study: Study, context: StudyContext) -> Trials | None:
    """None unless the study has a plan, and someone was excluded."""
    return load_trials(study, with_excluded=True) if context.plan and context.plan.excluded else None


def _excluded(study: Study) -> dict[str, dict[str, int]]:
    """Only people with a trial are counted, since the others are in no analysis."""
    counts: dict[str, Counter[str]] = {}
    for member in pool_of(study):
        by_rule = excluded_by_rule(member)
        people = member.participants.consenting().filter(Q(pk__in=list(by_rule)) | ~Q(exclusion_reason=""))
        for key, arm in people.filter(trials_done__gt=0).values_list("pk", "arm__name"):
            counts.setdefault(by_rule.get(key, BY_STAFF), Counter())[arm or ""] += 1
    return {reason: dict(sorted(by_arm.items())) for reason, by_arm in sorted(counts.items())}


def _departures(study: Study, plan: FrozenPlan, planned_pool: list[int]) -> Iterator[str]:
    if earlier := list(study.registrations.values_list("sha256", flat=True)[1:]):
        yield (
            f"The plan or the design was changed {counted(len(earlier), 'time')} after the study opened. "
            f"At the opening, its hash was {earlier[-1]}."
        )
    if plan.began_earlier:
        yield f"{counted(plan.began_earlier, 'participant')} had begun before the plan was frozen."
    if discounted := count_discounted_runs(study):
        yield f"The researchers marked {counted(discounted, 'run')} as their own tests, which are in no analysis."
    if plan.finished != plan.people:
        yield f"{counted(plan.finished, 'person', 'people')} had finished, and the plan was for {plan.people:,}."
    if looks := _earlier_looks(study, plan.finished):
        yield (
            f"The data had been analysed before, when {listed([f'{each:,}' for each in looks])} had finished. "
            "The p-values hold only if that did not affect when recruiting stopped."
        )
    if excluded_by_staff := sum(plan.excluded.get(BY_STAFF, {}).values()):
        yield f"The researchers excluded {counted(excluded_by_staff, 'person', 'people')} under no rule of the plan."
    pooled = {each.pk: each.slug for each in study.pooled_with.order_by("pk")}
    if added := [in_quotes(slug) for key, slug in pooled.items() if key not in planned_pool]:
        yield f"The trials of {listed(added)} were pooled with these, which the plan did not say."
    if dropped := len(set(planned_pool) - pooled.keys()):
        yield f"The trials of {counted(dropped, 'other study', 'other studies')} were to be pooled, and were not."


def _earlier_looks(study: Study, finished: int) -> list[int]:
    """How many had finished at each analysis of less data than there is now."""
    sizes = Result.objects.filter(job__study=study).values_list("summary__confirmatory__plan__finished", flat=True)
    return sorted({size for size in sizes if size and size < finished})
