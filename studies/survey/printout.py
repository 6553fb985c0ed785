"""Everything that participants will see, on one page, from the survey's own templates."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

from django.contrib.staticfiles import finders

from studies.models import Study
from studies.models.participant import State
from studies.models.study import Recruitment
from studies.protocol.compiled import Design
from studies.protocol.disclosures import Exposure
from studies.protocol.sequence import pages_of
from studies.protocol.step import Screen
from studies.protocol.steps.debrief import whole_exposure
from studies.protocol.steps.trials import TrialBlock
from studies.protocol.wording.language import ENGLISH, speaking
from studies.services.participation.storage.design_cache import design_of
from studies.survey.endings import Ending, last_screen, message_screen, messages, no_entry_screen
from studies.survey.rendering import render_screen, template
from studies.survey.screens import resume_screen, welcome_screen, withdrawal_screen

EXAMPLE_PSEUDONYM = "p-0123456789abcdef"

Sheets = Iterator[tuple[str, Screen]]


def render_printout(study: Study) -> str:
    """A whole HTML document."""
    return _rendered(design_of(study), every_item=True, styles="")


def render_portable_printout(design: Design, *, every_item: bool) -> str:
    """One that carries its own styles. Without `every_item`, a block shows only its example trials."""
    styles = Path(cast(str, finders.find("survey/survey.css"))).read_text(encoding="utf-8")
    return _rendered(design, every_item=every_item, styles=styles)


def _rendered(design: Design, *, every_item: bool, styles: str) -> str:
    study = design.study
    form = {"asks_id": study.recruitment == Recruitment.PROLIFIC, "ticket": "", "back": ""}
    with speaking(study.language):
        sheets = [
            render_screen(screen, "sheet", form | {"caption": caption})
            for caption, screen in _screens(design, every_item)
        ]
    return template("printout", ENGLISH).render(study=study, sheets=sheets, styles=styles)


def _screens(design: Design, every_item: bool) -> Sheets:
    yield "Entry", welcome_screen(design)
    yield "Entry, in a browser where the study was started before", resume_screen("")
    for page in pages_of(design.study):
        yield from page.examples(design) if isinstance(page, TrialBlock) and not every_item else page.printed(design)
    yield "Withdrawal, offered on every page up to the last trial", withdrawal_screen(keeps_pay=False)
    yield "Withdrawal, offered on every page after the trials", withdrawal_screen(keeps_pay=True)
    yield from _endings(design)
    is_other = design.study.recruitment == Recruitment.OTHER
    possible = {"took_earlier_study": bool(design.keeps_out), "no_id": is_other, "placeholder": not is_other}
    for reason in messages():
        if reason not in [*State.values, "filled", "unknown_bot"] and possible.get(reason, True):
            yield "Someone who cannot come in or go on", message_screen(reason, design.study)
    for reason in ("full", "closed"):
        yield "Someone who opens the bare address", no_entry_screen(reason, design.study)


def _endings(design: Design) -> Sheets:
    """Each last screen that a run can have. Endings that look the same share a sheet."""
    screens = [(caption, last_screen(design, ending)) for caption, ending in _ways_to_end(design)]
    for place, (_caption, screen) in enumerate(screens):
        if all(screen != earlier for _caption, earlier in screens[:place]):
            yield "; ".join(dict.fromkeys(caption for caption, same in screens if same == screen)), screen


def _ways_to_end(design: Design) -> Iterator[tuple[str, Ending]]:
    most, person = design.study.bonus_max_cents, Ending(State.WITHDRAWN, EXAMPLE_PSEUDONYM)
    yield "Completion, with the largest bonus", person._replace(state=State.COMPLETED, bonus_cents=most)
    yield "Completion of a test run", person._replace(state=State.COMPLETED, is_test_run=True)
    for state in (State.DECLINED, State.WITHDRAWN, State.TURNED_AWAY):
        yield f"{state.label}, at the consent form", person._replace(state=state)
    for state in (State.FAILED_CHECK, State.WITHDRAWN, State.TURNED_AWAY):
        for arms in dict.fromkeys(design.arms_with(arm) for arm in design.arms.values()):
            told = person._replace(state=state, exposure=Exposure(arms))
            yield f"{state.label}, before seeing any advice", told
        untold = person._replace(state=state, exposure=Exposure())
        if state != State.FAILED_CHECK or not _states_advice_before_check(design):
            yield f"{state.label}, before reading about the advice", untold
    for arm in design.arms.values():
        advised = person._replace(exposure=whole_exposure(design, arm))
        yield f"Withdrawn during the trials, in the arm {arm.name}", advised
        yield f"Withdrawn after the trials, in the arm {arm.name}", advised._replace(bonus_cents=most)


def _states_advice_before_check(design: Design) -> bool:
    return [page.kind for page in pages_of(design.study) if page.kind in ("advice", "check")][:1] == ["advice"]
