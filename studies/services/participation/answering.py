"""What an answer to each page does. The server alone decides the next step."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from analysis.errors import InputError
from studies.models import Trial
from studies.models.participant import State
from studies.protocol.question_kinds import Form, slider_value, whole_number
from studies.protocol.questions import TABLES, questions_by_page
from studies.services.participation.assignment import assign_arm
from studies.services.participation.completion import complete
from studies.services.participation.places import closed_reason, hold_places, idle_since
from studies.services.participation.runs import Run
from studies.services.participation.writes import (
    StaleStep,
    advance,
    store_answers,
    store_first_answer,
    store_second_answer,
)

LONGEST_MILLISECONDS = 2**31 - 1


class Refused(Exception):
    def __init__(self, errors: dict[str, str]) -> None:
        self.errors = errors


def answer(run: Run, form: Form) -> Run:
    """Commit the answer and give the run at its next step. Raises `Refused` or `StaleStep`, having stored nothing."""
    if run.state != State.ACTIVE or form.get("step") != str(run.step):
        raise StaleStep
    if run.is_outdated:
        return _restart(run) if form.get("restart") and run.design.can_run else run
    handle = HANDLERS.get(run.page, _next_page)
    study = run.design.study
    if run.arm_id is None and not run.is_preview and run.last_seen_at < idle_since(study):
        # Their place lapsed before they had begun, so they need another.
        with transaction.atomic():
            if closed_reason(hold_places(study), needs_place=True):
                return advance(run, state=State.TURNED_AWAY.value)
            return handle(run, form)
    return handle(run, form)


def _next_page(run: Run, form: Form, **changes: Any) -> Run:
    return advance(run, page=run.design.page_after(run.page), **changes)


def _consent(run: Run, form: Form) -> Run:
    if form.get("consent") == "yes":
        return _next_page(run, form, consented_at=timezone.now())
    if form.get("consent") == "no":
        return advance(run, state=State.DECLINED.value)
    raise Refused({"consent": _("Please choose whether to take part.")})


def _check(run: Run, form: Form) -> Run:
    study, attempts = run.design.study, run.check_attempts + 1
    if _read_questions(run, form)["source"] == study.advice_source:
        return assign_arm(run, page=run.design.page_after("check"), check_attempts=attempts)
    if attempts < study.check_attempts:
        return advance(run, page="instructions", check_attempts=attempts)
    return advance(run, state=State.FAILED_CHECK.value, check_attempts=attempts)


def _questions(run: Run, form: Form) -> Run:
    store_answers(run, TABLES[run.page], _read_questions(run, form))
    return _next_page(run, form)


def _practice(run: Run, form: Form) -> Run:
    is_first = run.practice_answer is None
    value = _read_response(form, is_first=is_first)
    if is_first and run.design.study.gives_advice:
        return advance(run, practice_answer=value)
    return _next_page(run, form, practice_answer=None)


def _trial(run: Run, form: Form) -> Run:
    response = run.slot.mirrored(_read_response(form, is_first=not run.is_advised))
    store = store_second_answer if run.is_advised else store_first_answer
    return store(run, response, whole_number(form.get("ms"), 0, LONGEST_MILLISECONDS))


@transaction.atomic
def _restart(run: Run) -> Run:
    arm_id = run.arm_id if run.arm_id in run.design.arms else None
    progress = {"page": "consent", "check_attempts": 0, "practice_answer": None, "answers_left": 0, "trials_done": 0}
    run = advance(run, design_key=run.design.key, arm_id=arm_id, **progress)
    Trial.objects.filter(participant=run.pk).delete()
    return run


def _read_response(form: Form, *, is_first: bool) -> int:
    try:
        return slider_value(form, "response", starts_blank=is_first)
    except InputError as error:
        raise Refused({"response": str(error)}) from None


def _read_questions(run: Run, form: Form) -> dict[str, Any]:
    answers, errors = {}, {}
    for question in questions_by_page(run.design.study.advice_source)[run.page]:
        try:
            answers[question.name] = question.read(form)
        except InputError as error:
            errors[question.name] = str(error)
    if errors:
        raise Refused(errors)
    return answers


HANDLERS: dict[str, Callable[[Run, Form], Run]] = dict.fromkeys(TABLES, _questions) | {
    "consent": _consent,
    "check": _check,
    "practice": _practice,
    "trials": _trial,
    "debrief": lambda run, form: complete(run),
}
