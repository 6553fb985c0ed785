"""The checklist that says whether a study is ready to open."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings

from studies.models import Item, Study
from studies.models.study import Recruitment
from studies.protocol.compiled import Condition
from studies.protocol.disclosures import practices_to_approve
from studies.protocol.item_summary import summarise_items
from studies.protocol.money import hourly_cents, money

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
    return [*_item_checks(study), *_arm_checks(study), *_participant_checks(study)]


def obstacles(study: Study) -> list[str]:
    return [check.text for check in checklist(study) if check.blocks]


def _item_checks(study: Study) -> Iterator[Check]:
    items = summarised_items(study)
    summary = summarise_items(items)
    yield Check("Items for the trials", summary.count > 0, "lab:items")
    if 0 < summary.count < (wanted := study.trials_per_participant or 0):
        text = f"Items for all {wanted:,} trials. There are only enough for each person to do {summary.count:,}."
        yield Check(text, False, "lab:items", required=False)
    if study.gives_advice and summary.count:
        yield Check(f"A large pool of items. {summary.allows}", summary.is_large_enough, "lab:items", required=False)
    asked = bool(study.question or (items and all(item.question for item in items)))
    yield Check("A question to ask in each trial", asked, "lab:settings")
    if study.gives_advice:
        advised = bool(items) and all(item.advice is not None for item in items)
        yield Check("Advice on every item", advised, "lab:items")
    if study.gives_advice and summary.accuracy is not None:
        yield Check(
            f"A stated accuracy ({study.stated_accuracy}%) close to the advice's own ({summary.accuracy:.0%})",
            abs(summary.accuracy - study.stated_accuracy / 100) <= ACCURACY_TOLERANCE,
            "lab:settings",
            required=False,
        )


def _arm_checks(study: Study) -> Iterator[Check]:
    arms = list(study.arms.all())
    sound = bool(arms) and all(arm.policy for arm in arms) and (len(arms) == 1 or any(arm.is_baseline for arm in arms))
    yield Check("A policy for every arm, and a baseline", sound, "lab:arms")
    if study.gives_advice:
        for practice in practices_to_approve(Condition.of(arm) for arm in arms if arm.policy):
            yield Check(f"Ethics approval for {practice}", False, "lab:printout", required=False)


def _participant_checks(study: Study) -> Iterator[Check]:
    yield Check("A contact for participants", bool(study.contact), "lab:settings")
    if study.recruitment == Recruitment.PROLIFIC and not study.is_simulated:
        codes = {study.code_completed, study.code_no_consent, study.code_failed_check, study.code_full}
        yield Check("A different completion code for each outcome", len(codes) == 4, "lab:settings")
        minimum = settings.PROLIFIC_HOURLY_CENTS[study.currency]["minimum"]
        yield Check(
            f"Pay of at least Prolific's minimum, {money(minimum, study.currency)} an hour",
            hourly_cents(study.base_pay_cents, study.expected_minutes) >= minimum,
            "lab:settings",
        )
    previewed = study.participants.filter(is_preview=True).exists()
    yield Check("A preview of the survey", previewed, "lab:arms", required=False)


def summarised_items(study: Study) -> list[Item]:
    """A study's items without their stimuli."""
    return list(study.items.only("study", "question", "label", "advice", "role", "is_kept_back"))
