"""Where Prolific and HACAL disagree, and what staff can do about it."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from django.db.models import QuerySet

from studies.models import ProlificStudy, Study, Submission
from studies.models.study import Status
from studies.protocol.wording.money import money, units
from studies.services.participation.links import entry_path
from studies.services.recruiters.prolific import SUBMITTED


class Difference(NamedTuple):
    what: str
    remedy: str


def setting_differences(study: Study, there: ProlificStudy) -> Iterator[Difference]:
    if not there.synced_at:
        return
    if there.status in ("ACTIVE", "SCHEDULED", "PUBLISHING") and study.status != Status.OPEN:
        yield Difference("Prolific is recruiting, but the study is not open here.", "Open it here, or pause it there.")
    if there.currency not in ("", study.currency):
        yield Difference(
            f"Prolific pays in {there.currency}, but people are promised {study.currency} here.",
            "Change the currency in the settings before anyone takes part. After that, pay bonuses by a list.",
        )
    if there.reward_cents not in (None, study.base_pay_cents):
        yield Difference(
            f"The reward there is {units(there.reward_cents or 0)}, and the base pay here is "
            f"{money(study.base_pay_cents, study.currency)}.",
            "Change one of them, so that people are told what they get.",
        )
    if there.link and entry_path(study) not in unquote(there.link) + there.link:
        yield Difference("The link there is not this study's.", "Paste the link from the Overview into Prolific.")
    ours = {study.code_completed, study.code_no_consent, study.code_failed_check, study.code_full}
    if there.codes and not ours <= set(there.codes):
        yield Difference(
            "Prolific does not have all four completion codes.", "Enter ours there, or its own in the settings."
        )


def strangers(study: Study) -> QuerySet[Submission]:
    """Submissions that claim pay on Prolific, and belong to no run here."""
    return Submission.objects.filter(prolific_study__study=study, participant=None, status__in=SUBMITTED).order_by("pk")
