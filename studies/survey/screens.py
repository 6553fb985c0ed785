"""The screens that lie outside the protocol's pages, other than the endings."""

from studies.protocol.compiled import Design
from studies.protocol.step import Screen
from studies.protocol.steps.consent import terms
from studies.protocol.wording.language import translate as _


def welcome_screen(design: Design) -> Screen:
    return Screen("welcome", design.study.title, terms(design, "welcome"))


def resume_screen(new_run_path: str) -> Screen:
    return Screen("resume", _("You have already started"), {"new_run_path": new_run_path})


def withdrawal_screen(*, keeps_pay: bool) -> Screen:
    return Screen("withdraw", _("Withdraw from this study?"), {"keeps_pay": keeps_pay})


def outdated_screen() -> Screen:
    return Screen("outdated", _("The study has changed"))
