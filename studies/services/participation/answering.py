"""Taking an answer. The current step decides what it means, and this stores it and moves the participant on."""

from dataclasses import replace

from django.db import transaction

from studies.models.participant import FIRST_PAGE, State
from studies.models.study import Status
from studies.protocol.questions.kinds import Form, Refused
from studies.protocol.run import Run
from studies.protocol.sequence import current_step, ends_the_task, pages_with_an_arm, transition
from studies.protocol.step import Outcome
from studies.protocol.wording.language import translate as _
from studies.services.changes import is_frozen
from studies.services.checklist import obstacles
from studies.services.participation.activity import ACTIVITY_FIELDS, record_activity
from studies.services.participation.assignment import drawing_assignment
from studies.services.participation.completion import finish_trials
from studies.services.participation.erasure import NO_ANSWERS, delete_answers
from studies.services.participation.places import hold_places, idle_since, is_full
from studies.services.participation.storage.design_cache import design_of
from studies.services.participation.storage.runs import with_trials
from studies.services.participation.storage.writes import StaleStep, advance


def answer(run: Run, form: Form) -> Run:
    """Commit the answer and return the run at its next step. Raises `Refused` or `StaleStep`, having stored nothing."""
    if run.state != State.ACTIVE or form.get("step") != str(run.step):
        raise StaleStep
    if run.is_outdated:
        return _restart(run) if form.get("restart") and run.design.can_run else run
    if run.arm_id is None and not run.is_preview and (run.page == FIRST_PAGE or _has_lapsed(run)):
        return _take_place(run, form)
    step = current_step(run).step
    run = with_trials(run, step)
    outcome = step.read(run, form)
    if ACTIVITY_FIELDS.isdisjoint(form):
        return _store(run, outcome)
    with transaction.atomic():
        run = _store(run, outcome)
        record_activity(run, outcome.write, form)
    return run


def _has_lapsed(run: Run) -> bool:
    return run.last_seen_at < idle_since(run.design.study)


@transaction.atomic
def _take_place(run: Run, form: Form) -> Run:
    """A person needs a place when they consent, and again if theirs lapsed before they had an arm."""
    study = hold_places(run.design.study)
    # Until somebody consents, staff can still change the design.
    run = replace(run, design=design_of(study))
    if run.is_outdated:
        return run
    outcome = current_step(run).step.read(run, form)
    if outcome.ends_as:
        return _store(run, outcome)
    if is_full(study) or (study.status == Status.CLOSED and _has_lapsed(run)):
        return _store(run, Outcome(ends_as=State.TURNED_AWAY.value))
    if study.status != Status.OPEN and not is_frozen(study) and obstacles(study):
        raise Refused({"consent": _("The researchers are changing this study. Please try again later.")})
    return _store(run, replace(outcome, participant=outcome.participant | {"design_key": run.design.key}))


def _store(run: Run, outcome: Outcome) -> Run:
    changes = transition(run, outcome)
    if ends_the_task(run, changes):
        return finish_trials(run, changes, outcome.write)
    is_assigned = run.seed and run.arm_id
    if not is_assigned and changes.get("page") in pages_with_an_arm(run.design):
        with drawing_assignment(run) as drawn:
            # Which step comes next may depend on the arm.
            return advance(run, transition(replace(run, **drawn), outcome) | drawn, outcome.write)
    return advance(run, changes, outcome.write)


@transaction.atomic
def _restart(run: Run) -> Run:
    """Begin an outdated preview again. It keeps its arm, if that still exists."""
    changes = {
        "design_key": run.design.key,
        "arm_id": run.arm_id if run.arm_id in run.design.arms else None,
        "seed": 0,
        "page": FIRST_PAGE,
        "page_step": 0,
        "check_attempts": 0,
    }
    run = advance(run, changes | NO_ANSWERS)
    delete_answers(run.id)
    return run
