"""The checklist that says whether a study is ready to open."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.utils.text import capfirst

from studies.models import Arm, Item, Study
from studies.models.study import Language, Outcome, Recruitment
from studies.protocol.allocation import Allocation
from studies.protocol.analysis_plan import parse_plan
from studies.protocol.checks.shortfalls import allocation_of, arm_shortfalls, item_shortfalls, lacking_advice
from studies.protocol.disclosures import practices_to_approve
from studies.protocol.item_summary import summarise_items
from studies.protocol.wording.money import hourly_cents, money
from studies.services.preregistration.contrasts import Contrasts, in_words
from studies.services.preregistration.exclusion_rules import idle_rules

ACCURACY_TOLERANCE = 0.1


@dataclass(frozen=True)
class Check:
    text: str
    passed: bool
    # The URL name of the admin page where staff can fix it.
    page: str
    required: bool = True

    @property
    def blocks(self) -> bool:
        return self.required and not self.passed


def checklist(study: Study) -> list[Check]:
    arms = list(study.arms.all())
    allocation = allocation_of(study, arms, summarised_items(study))
    return [
        *_item_checks(study, allocation),
        *_arm_checks(study, arms, allocation),
        *_participant_checks(study),
        *plan_checks(study),
    ]


def obstacles(study: Study) -> list[str]:
    return [check.text for check in checklist(study) if check.blocks]


def _item_checks(study: Study, allocation: Allocation) -> Iterator[Check]:
    items, summary = allocation.items, summarise_items(allocation.items)
    yield Check("Items for the trials", summary.count > 0, "lab:items")
    if not study.is_simulated and any(item.is_generated for item in items):
        yield Check("Items of your own, in place of the generated ones", False, "lab:upload")
    for lacking in item_shortfalls(allocation) if summary.count else []:
        yield Check(capfirst(lacking), False, "lab:items")
    for block in allocation.plan.blocks:
        if 0 < (possible := allocation.trials_in(block)) < (wanted := allocation.wanted_in(block) or 0):
            where = f" of the block {block.name!r}" * (len(allocation.plan.blocks) > 1)
            text = f"Items for all {wanted:,} trials{where}. There are only enough for each person to do {possible:,}."
            if allocation.vary == "by_trial":
                text = f"All {wanted:,} trials{where}. With as many in each arm, each person does {possible:,}."
            yield Check(text, False, "lab:items", required=False)
    if (
        study.gives_advice
        and summary.count
        and study.answer_format == "slider"
        and study.primary_outcome == Outcome.LOG_LOSS
    ):
        yield Check(f"A large pool of items. {summary.allows}", summary.is_large_enough, "lab:items", required=False)
    asked = bool(study.question or (items and all(item.question for item in items)))
    yield Check("A question to ask in each trial", asked, "lab:settings")
    if study.gives_advice:
        yield Check("Advice on every item", bool(items) and not lacking_advice(allocation), "lab:items")


def _arm_checks(study: Study, arms: list[Arm], allocation: Allocation) -> Iterator[Check]:
    sound = bool(arms) and all(arm.policy for arm in arms) and (len(arms) == 1 or any(arm.is_baseline for arm in arms))
    yield Check("A policy for every arm, and a baseline", sound, "lab:arms")
    for lacking in arm_shortfalls(allocation):
        yield Check(capfirst(lacking), False, "lab:arms")
    claims = {
        (arm.stated_accuracy, summarise_items(allocation.items_of(arm), arm.advice_column).accuracy): None
        for arm in allocation.arms
        if arm.stated_accuracy
    }
    for stated, accuracy in claims:
        if accuracy is not None:
            text = f"A stated accuracy ({stated}%) close to the advice's own ({accuracy:.0%})"
            yield Check(text, abs(accuracy - stated / 100) <= ACCURACY_TOLERANCE, "lab:settings", required=False)
    for practice in practices_to_approve(study, allocation.arms):
        yield Check(f"Ethics approval for {practice}", False, "lab:printout", required=False)


def _participant_checks(study: Study) -> Iterator[Check]:
    yield Check("A contact for participants", bool(study.contact), "lab:settings")
    if study.recruitment == Recruitment.PROLIFIC and not study.is_simulated:
        codes = {study.code_completed, study.code_no_consent, study.code_failed_check, study.code_full}
        yield Check("A different completion code for each outcome", len(codes) == 4, "lab:settings")
        yield _prolific_pay_check(study)
    if study.recruitment == Recruitment.OTHER and not study.is_simulated:
        yield Check(
            "A return address, unless the recruiter takes a code", bool(study.return_url), "lab:recruiter", False
        )
    if study.course_credits:
        yield Check("No base pay, since course credit is in place of it", not study.base_pay_cents, "lab:settings")
    if study.language != Language.ENGLISH:
        text = f"A speaker's check of the {study.get_language_display()} pages, which a model translated"
        yield Check(text, False, "lab:printout", required=False)
    previewed = study.participants.filter(is_preview=True).exists()
    yield Check("A preview of the survey", previewed, "lab:arms", required=False)


def plan_checks(study: Study) -> Iterator[Check]:
    plan, contrasts, page = parse_plan(study.analysis_plan), Contrasts(study), "lab:preregistration"
    for contrast in contrasts.untestable:
        yield Check(f"A plan whose contrasts can be tested, which {in_words(contrast)} cannot", False, page)
    for rule in idle_rules(study, plan):
        yield Check(f"A plan without the rule on anyone who {rule}, which this design cannot show", False, page)
    if len(contrasts.arms) > 1 and study.gives_advice:
        yield Check("Hypotheses in the preregistration", bool(plan.hypotheses), page, required=False)


def _prolific_pay_check(study: Study) -> Check:
    if study.currency not in settings.PROLIFIC_HOURLY_CENTS:
        return Check("Pay in dollars or pounds, which is all that Prolific takes", False, "lab:settings")
    minimum = settings.PROLIFIC_HOURLY_CENTS[study.currency]["minimum"]
    return Check(
        f"Pay of at least Prolific's minimum, {money(minimum, study.currency)} an hour",
        hourly_cents(study.base_pay_cents, study.expected_minutes) >= minimum,
        "lab:settings",
    )


def summarised_items(study: Study) -> list[Item]:
    """A study's items without their stimuli."""
    return list(study.items.defer("text", "fields", "image"))
