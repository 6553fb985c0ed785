"""A study's public address."""

import secrets
from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare, salted_hmac

from studies.models import Study
from studies.models.study import Recruitment, Status
from studies.protocol.texts import translate as _
from studies.services.participation.admission import BOT_HEADER, Arrival, NotAdmitted, admit, bot_key
from studies.services.participation.design_cache import design_of, find_design
from studies.services.participation.links import private_path
from studies.services.participation.places import closed_reason
from studies.services.recruiters.prolific_ids import PROLIFIC_ID, PROLIFIC_PARAMETERS
from studies.survey.endings import message_screen
from studies.survey.rendering import respond
from studies.survey.screens import welcome_screen
from studies.survey.throttle import allows_entry
from studies.survey.views import redirect, survey_view

LONGEST_ID = 64
TICKET_LENGTH = 32


@survey_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    if (design := find_design("slug", slug)) is None:
        return respond(message_screen("unknown_link"))
    study = design.study
    try:
        return _enter(request, study, _arrival(request, study))
    except NotAdmitted as refusal:
        public = None if study.status == Status.DRAFT else study
        return respond(message_screen(refusal.reason, public), public)


def _enter(request: HttpRequest, study: Study, arrival: Arrival) -> HttpResponse:
    """Only the Start button or a link with a submission id takes a place, so a chat app's link preview takes none."""
    asks_id = study.recruitment == Recruitment.PROLIFIC and not arrival.platform_id
    if request.method == "POST":
        if asks_id:
            typed = request.POST.get("prolific_id", "").strip().lower()
            if not PROLIFIC_ID.fullmatch(typed):
                error = _("A Prolific ID has 24 characters: digits and the letters a to f. Please check yours.")
                return _welcome(request, study, arrival, asks_id, {"prolific_id": error})
            arrival = replace(arrival, platform_id=typed)
        if len(ticket := request.POST.get("ticket", "")) == TICKET_LENGTH:
            arrival = replace(arrival, token=salted_hmac("survey ticket", f"{study.pk} {ticket}").hexdigest())
    elif not (request.method == "GET" and arrival.platform_id and arrival.submission_id):
        return _welcome(request, study, arrival, asks_id, {})
    if not arrival.is_bot and not allows_entry(request, study):
        raise NotAdmitted("throttled")
    return redirect(private_path(admit(study, arrival)))


def _welcome(
    request: HttpRequest, study: Study, arrival: Arrival, asks_id: bool, errors: dict[str, str]
) -> HttpResponse:
    counts = arrival.counts(study)
    if reason := closed_reason(study, needs_place=counts):
        raise NotAdmitted(reason)
    return respond(
        welcome_screen(design_of(study)),
        study,
        counts=counts,
        action=request.get_full_path(),
        asks_id=asks_id,
        ticket=secrets.token_hex(TICKET_LENGTH // 2),
        sent=request.POST.dict(),
        errors=errors,
    )


def _arrival(request: HttpRequest, study: Study) -> Arrival:
    person, platform_study, submission = (request.GET.get(name, "").strip().lower() for name in PROLIFIC_PARAMETERS)
    for value in (person, platform_study, submission):
        if "{%" in value or "{{" in value:
            raise NotAdmitted("placeholder")
        if len(value) > LONGEST_ID or not value.isprintable():
            raise NotAdmitted("bad_link")
    key = request.headers.get(BOT_HEADER)
    # A bot with the wrong key would otherwise count as a person in a real study.
    if key is not None and not constant_time_compare(key, bot_key(study)):
        raise NotAdmitted("unknown_bot")
    return Arrival(person, platform_study, submission, is_bot=key is not None)
