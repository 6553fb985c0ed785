"""A study's public address."""

import secrets
from dataclasses import replace
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare, salted_hmac

from studies.models import Participant, Study
from studies.models.study import Recruitment, Status
from studies.protocol.wording.language import speaking
from studies.protocol.wording.language import translate as _
from studies.services.participation.admission import BOT_HEADER, Arrival, NotAdmitted, admit, bot_key, run_to_resume
from studies.services.participation.links import private_path
from studies.services.participation.places import closed_reason
from studies.services.participation.storage.design_cache import design_of, find_design
from studies.services.recruiters import other
from studies.services.recruiters.prolific_ids import PROLIFIC_ID, PROLIFIC_PARAMETERS, repaired
from studies.survey.endings import message_screen, no_entry_screen
from studies.survey.rendering import respond
from studies.survey.screens import resume_screen, welcome_screen
from studies.survey.throttle import allows_entry
from studies.survey.views import redirect, studyless_message, survey_view

LONGEST_ID = 64
TICKET_LENGTH = 32
# The cookie only offers a way back to a run. The survey works without it.
RUN_COOKIE, REMEMBERED_FOR = "hacal_run", timedelta(days=1)
SOMEONE_ELSE = "someone-else"


@survey_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    if (design := find_design("slug", slug)) is None:
        return studyless_message(request, "unknown_link")
    study = design.study
    with speaking(study.language):
        try:
            return _enter(request, study, _arrival(request, study))
        except NotAdmitted as refusal:
            public = None if study.status == Status.DRAFT else study
            return respond(message_screen(refusal.reason, public), public)


def _enter(request: HttpRequest, study: Study, arrival: Arrival) -> HttpResponse:
    """Only the Start button or a person's own link starts a run, so a chat app's preview of a link starts none."""
    is_own_link = arrival.submission_id or study.recruitment == Recruitment.OTHER
    if request.method == "GET" and arrival.platform_id and is_own_link:
        return redirect(private_path(_admit(request, study, arrival)))
    asks_id = study.recruitment == Recruitment.PROLIFIC and not arrival.platform_id
    if asks_id and request.method == "POST":
        arrival = replace(arrival, platform_id=request.POST.get("prolific_id", "").strip().lower())
    remembered = _remembered_run(request, study, arrival)
    if request.method != "POST":
        if remembered:
            return _resume(request, study, counts=arrival.counts(study) and not remembered.is_preview)
        return _welcome(request, study, arrival, asks_id, {})
    if remembered:
        arrival = replace(arrival, token=remembered.token)
    elif asks_id and not PROLIFIC_ID.fullmatch(arrival.platform_id):
        error = _("A Prolific ID has 24 characters: digits and the letters a to f. Please check yours.")
        return _welcome(request, study, replace(arrival, platform_id=""), asks_id, {"prolific_id": error})
    elif len(ticket := request.POST.get("ticket", "")) == TICKET_LENGTH:
        arrival = replace(arrival, token=salted_hmac("survey ticket", f"{study.pk} {ticket}").hexdigest())
    run = _admit(request, study, arrival)
    response = redirect(private_path(run))
    secure = request.is_secure()
    response.set_cookie(
        RUN_COOKIE, run.token, REMEMBERED_FOR, path=request.path, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def _admit(request: HttpRequest, study: Study, arrival: Arrival) -> Participant:
    if not arrival.is_bot and not allows_entry(request, study):
        raise NotAdmitted("throttled")
    return admit(study, arrival)


def _remembered_run(request: HttpRequest, study: Study, arrival: Arrival) -> Participant | None:
    """The run that was started in this browser, unless the visitor says that they are someone else."""
    run = None if SOMEONE_ELSE in request.GET else run_to_resume(study, request.COOKIES.get(RUN_COOKIE, ""))
    return run if run and arrival.platform_id in ("", run.platform_id) else None


def _resume(request: HttpRequest, study: Study, *, counts: bool) -> HttpResponse:
    screen = resume_screen(f"{request.path}?{SOMEONE_ELSE}")
    return respond(screen, study, counts=counts, action=request.get_full_path())


def _welcome(
    request: HttpRequest, study: Study, arrival: Arrival, asks_id: bool, errors: dict[str, str]
) -> HttpResponse:
    counts = arrival.counts(study)
    reason = closed_reason(study, needs_place=counts)
    if reason in ("full", Status.CLOSED):
        return respond(no_entry_screen(reason, study), study)
    if reason:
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


def _other_arrival(request: HttpRequest, study: Study) -> Arrival:
    """These ids keep their letter case."""
    names = other.CONNECT_PARAMETERS if other.is_connect(study) else [study.id_parameter]
    # A recruiter may add its parameter to a link that already has it, unfilled. The last one counts.
    person, *further = (request.GET.get(name, "").strip() for name in names)
    if not person or other.PLACEHOLDER.search(person):
        raise NotAdmitted("no_id")
    if any(len(value) > LONGEST_ID or not value.isprintable() for value in (person, *further)):
        raise NotAdmitted("bad_link")
    project, assignment = further or ("", "")
    return Arrival(person, project, assignment)


def _arrival(request: HttpRequest, study: Study) -> Arrival:
    if study.recruitment == Recruitment.OTHER and BOT_HEADER not in request.headers:
        return _other_arrival(request, study)
    ids = [repaired(request.GET.get(name, "").strip().lower()) for name in PROLIFIC_PARAMETERS]
    for value in ids:
        if "{%" in value or "{{" in value:
            raise NotAdmitted("placeholder")
        if len(value) > LONGEST_ID or not value.isprintable():
            raise NotAdmitted("bad_link")
    key = request.headers.get(BOT_HEADER)
    # A bot with the wrong key would otherwise count as a person in a real study.
    if key is not None and not constant_time_compare(key, bot_key(study)):
        raise NotAdmitted("unknown_bot")
    arrival = Arrival(ids[0], ids[1], ids[2], is_bot=key is not None)
    if study.recruitment != Recruitment.PROLIFIC or arrival.is_test_run(study):
        return arrival
    # Drop what is damaged beyond repair. The person then presses Start, and types their own id if that was lost.
    person, platform_study, submission = (value if PROLIFIC_ID.fullmatch(value) else "" for value in ids)
    return replace(arrival, platform_id=person, platform_study_id=platform_study, submission_id=submission)
