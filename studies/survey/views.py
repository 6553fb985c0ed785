"""The pages behind a private link. The link is the only credential: no cookie is used, so none can be forged."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import parse_qsl

from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from studies.models.participant import State
from studies.protocol.questions.kinds import Refused
from studies.protocol.run import Run
from studies.protocol.sequence import current_step
from studies.protocol.step import Screen
from studies.protocol.wording.language import LANGUAGES, speaking
from studies.protocol.wording.language import translate as _
from studies.services.participation import answering, completion
from studies.services.participation.storage.design_cache import find_design
from studies.services.participation.storage.run_cache import cached_run, remember
from studies.services.participation.storage.runs import find_run, with_trials
from studies.services.participation.storage.writes import StaleStep
from studies.survey.endings import ending_screen, message_screen
from studies.survey.rendering import HEADERS, respond
from studies.survey.screens import outdated_screen, withdrawal_screen

logger = logging.getLogger(__name__)

SHORT_FORM_BYTES = 1000
ALREADY_SAVED = "already-saved"


def survey_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Exempt a view from CSRF checks, and ask the person to try again if the database is down."""

    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except (InterfaceError, OperationalError) as error:
            # Log only the kind of error. Its text may quote the statement, which holds the private link.
            logger.warning("The survey could not use the database: %s", type(error.__cause__ or error).__name__)
            return studyless_message(request, "unavailable")

    return guarded


def studyless_message(request: HttpRequest, reason: str) -> HttpResponse:
    """The study is not known, so neither is its language. The browser's is the best guess."""
    ranked = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    accepted = (tag.partition("-")[0] for tag, _rank in ranked)
    with speaking(next((code for code in accepted if code in LANGUAGES), "en")):
        return respond(message_screen(reason))


@survey_view
def step(request: HttpRequest, token: str) -> HttpResponse:
    if request.method == "POST":
        return answer(request, token)
    return _show(request, find_run(token), was_saved=ALREADY_SAVED in request.GET)


def answer(request: HttpRequest, token: str) -> HttpResponse:
    """Commit the answer first, so that the reply is both its receipt and the next step."""
    # When a connection drops, the server passes on what had arrived, so an answer of 45 could be read as 4.
    if len(request.body) < int(request.META.get("CONTENT_LENGTH") or 0):
        return studyless_message(request, "unavailable")
    form = _form(request)
    # If the cached run turns out to be stale, or the answer is refused, read the run from the database and try again.
    if run := cached_run(token):
        with suppress(Refused, StaleStep), speaking(run.design.study.language):
            return _go_on(request, answering.answer(run, form))
    if (run := find_run(token)) is None:
        return _show(request, None)
    try:
        with speaking(run.design.study.language):
            return _go_on(request, answering.answer(run, form))
    except Refused as refusal:
        return _show(request, run, sent=form, errors=refusal.errors)
    except StaleStep:
        if _is_navigation(request):
            return redirect(f"{request.path}?{ALREADY_SAVED}")
        return _show(request, find_run(token), was_saved=True)


@survey_view
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    run, own_path = find_run(token), reverse("survey:step", args=[token])
    if run is None or run.state == State.WITHDRAWN:
        return redirect(own_path)
    if request.method == "POST":
        completion.withdraw(run)
        return redirect(own_path)
    with speaking(run.design.study.language):
        screen = withdrawal_screen(keeps_pay=completion.has_earned_pay(run))
    return respond(screen, run.design.study, counts=not run.is_preview, action=request.path, back=own_path)


@require_safe
def image(request: HttpRequest, slug: str, key: str) -> FileResponse:
    design = find_design("slug", slug)
    name = design.images.get(key) if design else None
    if not name or not default_storage.exists(name):
        raise Http404
    headers = HEADERS | {"Cache-Control": "private, max-age=86400, immutable"}
    response = FileResponse(default_storage.open(name), headers=headers)
    # This header would give away the file's name.
    del response["Content-Disposition"]
    return response


def redirect(path: str) -> HttpResponse:
    return HttpResponseRedirect(path, status=303, headers=HEADERS)


def _form(request: HttpRequest) -> dict[str, Any]:
    # Building a `QueryDict` takes a twentieth of an answer's CPU. Anything unusual still gets Django's own limits.
    if request.content_type == "application/x-www-form-urlencoded" and len(request.body) < SHORT_FORM_BYTES:
        return dict(parse_qsl(request.body.decode(errors="replace"), keep_blank_values=True))
    return request.POST.dict()


def _is_navigation(request: HttpRequest) -> bool:
    """Whether a browser sent the form itself. The script accepts any type of reply, and does not name HTML."""
    return "text/html" in request.META.get("HTTP_ACCEPT", "")


def _go_on(request: HttpRequest, run: Run) -> HttpResponse:
    # Without the script, a reply to a form would go into the browser's history, and Back to it would give an error.
    return redirect(request.path) if _is_navigation(request) else _show(request, run)


def _screen_of(run: Run, was_saved: bool) -> Screen:
    if run.is_outdated:
        return outdated_screen() if run.design.can_run else message_screen("draft")
    if run.state != State.ACTIVE:
        return ending_screen(run)
    current = current_step(run)
    run = with_trials(run, current.step)
    remember(run, current.page)
    screen = current.step.screen(run)
    if was_saved and not screen.notice:
        screen.notice = _("That step was already saved, so your earlier answer stands. Please carry on.")
    return screen


def _show(request: HttpRequest, run: Run | None, *, was_saved: bool = False, **form: Any) -> HttpResponse:
    if run is None:
        return studyless_message(request, "unknown_link")
    try:
        with speaking(run.design.study.language):
            screen = _screen_of(run, was_saved)
    except StaleStep:
        # The person has just withdrawn, in another tab.
        return redirect(request.path)
    return respond(
        screen,
        run.design.study,
        counts=not run.is_preview,
        can_withdraw=run.state not in (State.WITHDRAWN, State.DECLINED),
        action=request.path,
        page="" if run.is_outdated else run.page,
        step=run.step,
        **form,
    )
