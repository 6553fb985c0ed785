"""The studies on Prolific that belong to one of ours: making a draft there, and linking one that exists."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.html import linebreaks

from analysis.errors import InputError
from studies.models import ProlificStudy, Study
from studies.models.study import Recruitment
from studies.protocol.wording.language import speaking
from studies.protocol.wording.language import translate as _
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.checklist import obstacles
from studies.services.participation.links import entry_path
from studies.services.prolific import client
from studies.services.recruiters.prolific_ids import PROLIFIC_ID

MAY_EXIST = "The draft may exist on Prolific all the same. If so, delete it there."


def uses_api(study: Study) -> bool:
    return client.is_connected() and study.recruitment == Recruitment.PROLIFIC and not study.is_simulated


def require_api(study: Study) -> None:
    if not uses_api(study):
        raise InputError("This needs HACAL_PROLIFIC_TOKEN, and a real study that recruits on Prolific.")


def draft_of(study: Study, site: str, description: str, places: int) -> dict[str, Any]:
    """The body of the call. No code approves or rejects anyone by itself."""
    with speaking(study.language):
        returns = [
            (study.code_no_consent, "NO_CONSENT", _("You did not consent, or you withdrew.")),
            (study.code_failed_check, "FAILED_ATTENTION_CHECK", _("The answer to the check was not right.")),
            (study.code_full, "OTHER", _("The study could not give you a place.")),
        ]
    return {
        "name": study.title,
        "internal_name": study.slug,
        "description": linebreaks(description, autoescape=True).replace("<br>", " "),
        "external_study_url": site + entry_path(study),
        "prolific_id_option": "url_parameters",
        "total_available_places": places,
        "estimated_completion_time": study.expected_minutes,
        "reward": study.base_pay_cents,
        "completion_codes": [
            {"code": study.code_completed, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]},
            *(
                {"code": code, "code_type": kind, "actions": [{"action": "REQUEST_RETURN", "return_reason": reason}]}
                for code, kind, reason in returns
            ),
        ],
    }


def made_or_coming(study: Study) -> QuerySet[ProlificStudy]:
    """Leaves out a draft that Prolific refused, or whose worker stopped before the reply."""
    overdue = timezone.now() - timedelta(seconds=2 * settings.PROLIFIC_TIMEOUT_SECONDS)
    failed = Q(prolific_id="", draft__isnull=True) & (~Q(error="") | Q(next_sync_at__lt=overdue))
    return study.prolific_studies.exclude(failed)


@transaction.atomic
def ask_for_draft(study: Study, site: str, description: str, places: int, known: int, user: Visitor | None) -> None:
    """`known` is how many Prolific studies the person was shown, so that a second press makes no second draft."""
    study = lock_study(study)
    if unmet := obstacles(study):
        raise InputError(f"The study is not ready for Prolific. It needs: {'; '.join(unmet)}.")
    if made_or_coming(study).count() != known or made_or_coming(study).filter(prolific_id="").exists():
        raise InputError("A draft has been asked for already. Reload the page if you want another.")
    study.prolific_studies.filter(prolific_id="").delete()
    ProlificStudy.objects.create(study=study, draft=draft_of(study, site, description, places))
    log_action(study, user, f"Asked for a draft on Prolific, with {places:,} places")


def make_drafts() -> None:
    for there in ProlificStudy.objects.filter(draft__isnull=False):
        row = ProlificStudy.objects.filter(pk=there.pk)
        if not row.filter(draft__isnull=False).update(draft=None, next_sync_at=timezone.now()):
            continue
        try:
            made = client.create_draft(there.draft or {})
        except client.ProlificError as error:
            row.update(error=str(error) if isinstance(error, client.NotDone) else f"{error} {MAY_EXIST}")
        else:
            row.update(prolific_id=made.id, status=made.status)


def link_study(study: Study, address: str, user: Visitor) -> None:
    """The token reaches every study in the account, so only a superuser may say that one of them is this one's."""
    if not user.is_superuser:
        raise PermissionDenied("Only a superuser can link a Prolific study.")
    ids = PROLIFIC_ID.findall(address.lower())
    if len(ids) != 1:
        raise InputError("Give the study's id on Prolific: 24 digits and letters, as in the address of its page there.")
    try:
        with transaction.atomic():
            ProlificStudy.objects.create(study=study, prolific_id=ids[0])
    except IntegrityError:
        raise InputError("That Prolific study is already linked to a study here.") from None
    log_action(study, user, "Linked a study on Prolific")


@transaction.atomic
def unlink_study(there: ProlificStudy, user: Visitor) -> None:
    """Nothing changes on Prolific."""
    lock_study(there.study)
    if there.submissions.exists() and not user.is_superuser:
        raise PermissionDenied("Only a superuser can unlink a Prolific study that has submissions.")
    if there.payouts.exists():
        raise InputError("This Prolific study has payments on record, so it stays linked.")
    there.delete()
    log_action(there.study, user, "Unlinked a study on Prolific")
