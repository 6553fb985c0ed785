"""The links into a study: its public address, previews, and each participant's private link."""

from django.urls import reverse

from analysis.errors import InputError
from studies.models import Arm, Participant, Study
from studies.models.participant import private_token
from studies.models.study import Recruitment
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.participation.storage.design_cache import design_of
from studies.services.recruiters.other import link_query
from studies.services.recruiters.prolific_ids import PROLIFIC_PARAMETERS


def entry_path(study: Study) -> str:
    path = reverse("survey:entry", args=[study.slug])
    if study.recruitment == Recruitment.OTHER:
        return path + link_query(study)
    if study.recruitment != Recruitment.PROLIFIC:
        return path
    return path + "?" + "&".join(name + "={{%" + name + "%}}" for name in PROLIFIC_PARAMETERS)


def private_path(participant: Participant) -> str:
    return reverse("survey:step", args=[participant.token])


def start_preview(study: Study, arm: Arm | None) -> Participant:
    """Start a run that never counts, whatever the study's status. If no arm is given, one is drawn as usual."""
    design = design_of(Study.objects.get(pk=study.pk))
    if not design.can_run:
        raise InputError("There is nothing to preview yet: the study needs items and an arm with a policy.")
    if arm and arm.pk not in design.arms:
        raise InputError(f"The arm {arm.name!r} has no policy in this study, so it cannot be previewed.")
    return Participant.objects.create(study=study, arm=arm, is_preview=True, design_key=design.key)


def reissue_link(participant: Participant, user: Visitor | None) -> str:
    """Give a person a new private path, and return it. The old one stops working; their progress stays."""
    if participant.is_imported:
        raise InputError("This participant was imported from a file, so has no link.")
    participant.token = private_token()
    participant.save(update_fields=["token"])
    log_action(participant.study, user, f"Reissued the link of {participant}")
    return private_path(participant)
