"""The pages behind a private link. The link is the only credential: no cookie is used, so none can be forged."""

from contextlib import suppress

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from studies.models import Study
from studies.models.participant import State
from studies.services import completion
from studies.survey import flow
from studies.survey.design import design_of
from studies.survey.endings import ending_screen, message_screen
from studies.survey.recall import expected_run, remember
from studies.survey.rendering import HEADERS, respond
from studies.survey.rendering import translate as _
from studies.survey.run import Run, find_run
from studies.survey.screens import outdated_screen, step_screen, withdrawal_screen
from studies.survey.store import StaleStep


@csrf_exempt
def step(request: HttpRequest, token: str) -> HttpResponse:
    """Show the current step. A POST first commits its answer, so the reply is both receipt and next step."""
    if request.method != "POST":
        return _show(request, find_run(token))
    form = request.POST.dict()
    if run := expected_run(token, form.get("step")):
        with suppress(flow.Refused, StaleStep):
            return _show(request, flow.answer(run, form))
    if (run := find_run(token)) is None:
        return _show(request, None)
    try:
        return _show(request, flow.answer(run, form))
    except flow.Refused as refusal:
        return _show(request, run, sent=form, errors=refusal.errors)
    except StaleStep:
        return _show(request, find_run(token), _("That step was already saved. Please carry on from here."))


@csrf_exempt
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    run, own_path = find_run(token), reverse("survey:step", args=[token])
    if run is None or run.state == State.WITHDRAWN:
        return redirect(own_path)
    if request.method == "POST":
        completion.withdraw(run)
        return redirect(own_path)
    screen = withdrawal_screen(keeps_pay=completion.has_earned_pay(run))
    return respond(screen, run.design.study, counts=not run.is_preview, action=request.path, back=own_path)


@require_safe
def image(request: HttpRequest, study_id: int, key: str) -> FileResponse:
    item = design_of(get_object_or_404(Study, pk=study_id)).images.get(key)
    if item is None or not item.image or not item.image.storage.exists(item.image.name):
        raise Http404
    headers = HEADERS | {"Cache-Control": "private, max-age=86400, immutable"}
    response = FileResponse(item.image.storage.open(item.image.name), headers=headers)
    # It would give the file's name.
    del response["Content-Disposition"]
    return response


def redirect(path: str) -> HttpResponse:
    return HttpResponseRedirect(path, status=303, headers=HEADERS)


def _show(request: HttpRequest, run: Run | None, notice: str = "", **form: object) -> HttpResponse:
    if run is None:
        return respond(message_screen("unknown_link"))
    if run.is_outdated:
        screen = outdated_screen() if run.design.can_run else message_screen("draft")
    elif run.state == State.ACTIVE:
        remember(run)
        screen = step_screen(run)
        screen.notice = screen.notice or notice
    else:
        screen = ending_screen(run)
    holds_nothing = run.state in (State.WITHDRAWN, State.DECLINED)
    return respond(
        screen,
        run.design.study,
        counts=not run.is_preview,
        withdraw_url="" if holds_nothing else request.path + "withdraw/",
        action=request.path,
        step=run.step,
        **form,
    )
