"""The last screen of a run, and the screens that say why someone cannot come in."""

from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from studies.models import Study
from studies.models.participant import FIRST_PAGE, State
from studies.models.study import Recruitment
from studies.protocol.bonus import pays_bonus
from studies.protocol.compiled import Design
from studies.protocol.money import money
from studies.protocol.run import Run
from studies.protocol.spec import FINISHED
from studies.protocol.step import Screen
from studies.protocol.steps.debrief import debrief_of
from studies.protocol.texts import translate as _
from studies.services.participation.completion import bonus_of

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?"


def messages() -> dict[str, tuple[str, str, str, int]]:
    """By reason: the heading, the message, the field of the study that holds its Prolific code, and the status."""
    sorry = _("We are sorry, and thank you for your interest.")
    return {
        "declined": (_("You have chosen not to take part"), _("Thank you for considering it."), "code_no_consent", 200),
        "failed_check": (
            _("This study ends here"),
            _("The answer to the check was not right, so we cannot go on. Thank you for your time."),
            "code_failed_check",
            200,
        ),
        "withdrawn": (_("You have withdrawn"), _("We have deleted your answers."), "code_no_consent", 200),
        "turned_away": (
            _("Your place has lapsed"),
            _("We kept it for a while, but the study can now take nobody else. We are sorry."),
            "code_full",
            200,
        ),
        "full": (_("This study is full"), sorry, "code_full", 200),
        "closed": (_("This study has closed"), sorry, "code_full", 200),
        "paused": (_("This study is paused"), _("We are sorry. Please try again later."), "code_full", 200),
        "draft": (_("This study is not open yet"), _("Please try again later."), "", 200),
        "took_earlier_study": (
            _("You have taken a related study"),
            _("This one is for people who are new to the task. Thank you for taking the earlier one."),
            "code_full",
            200,
        ),
        "already_entered": (
            _("This ID has already been used here"),
            _(
                "Each person can take part once. To carry on, go back to the tab or the link that you used before. "
                "If you have lost it, ask the researchers for a new link."
            ),
            "",
            409,
        ),
        "placeholder": (
            _("This link was not filled in"),
            _("It still has a placeholder where Prolific puts your ID. Please open the study from Prolific itself."),
            "",
            400,
        ),
        "bad_link": (_("This link is damaged"), _("Please open the study again from where you found it."), "", 400),
        "unknown_bot": (_("This bot is not ours"), _("Bots need the server's own secret key."), "", 403),
        "unknown_link": (
            _("This link does not work"),
            _("It may be incomplete, or the researchers may have replaced it. A preview ends if its study is edited."),
            "",
            404,
        ),
        "throttled": (
            _("Please wait a few minutes"),
            _("Very many people have just entered from your network. Then reload this page."),
            "",
            429,
        ),
        "unavailable": (
            _("Please try again"),
            _("We could not save or load this step. Reload this page in a moment; your earlier answers are safe."),
            "",
            503,
        ),
    }


def message_screen(reason: str, study: Study | None = None) -> Screen:
    title, message, code_field, status = messages()[reason]
    context: dict[str, Any] = {"message": message, "contact": study.contact if study else "", "debrief": ""}
    code = getattr(study, code_field) if study and code_field and study.recruitment == Recruitment.PROLIFIC else ""
    return Screen("ending", title, context | _code(study, code) | {"bonus": "", "paid": False}, status=status)


def completion_screen(design: Design, bonus_cents: int) -> Screen:
    study = design.study
    context = {
        "message": Markup(design.texts["finished"]),
        "contact": study.contact,
        "debrief": "",
        "bonus": money(bonus_cents, study.currency) if pays_bonus(study) else "",
        "paid": True,
    }
    return Screen("ending", _("Thank you, you have finished"), context | _code(study, study.code_completed))


def ending_screen(run: Run) -> Screen:
    design = run.design
    if run.state == State.COMPLETED:
        return completion_screen(design, bonus_of(run))
    screen = message_screen(run.state, design.study)
    if run.page == FINISHED:
        owed = completion_screen(design, bonus_of(run)).context
        screen.context = owed | {"message": screen.context["message"]}
    if run.page != FIRST_PAGE:
        # Anyone past the consent form may have been told about the advice, so show them the debrief here.
        screen.context |= debrief_of(design, run.assignment.arm)
    return screen


def _code(study: Study | None, code: str) -> dict[str, str]:
    on_prolific = code and study and study.recruitment == Recruitment.PROLIFIC
    return {"code": code, "prolific_url": PROLIFIC_COMPLETION + urlencode({"cc": code}) if on_prolific else ""}
