"""The last screen of a run, and the screens that say why someone cannot come in."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from studies.models import Study
from studies.models.participant import FIRST_PAGE, State
from studies.models.study import Recruitment
from studies.protocol.bonus import pays_bonus
from studies.protocol.compiled import Design
from studies.protocol.disclosures import Exposure
from studies.protocol.exposure import exposure_of
from studies.protocol.run import Run
from studies.protocol.spec import FINISHED
from studies.protocol.step import Screen
from studies.protocol.steps.debrief import debrief_of
from studies.protocol.wording.language import translate as _
from studies.protocol.wording.money import money
from studies.services.participation.completion import receipt_of
from studies.services.recruiters.other import return_address

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?"
# What only some last screens show.
OPTIONAL = ["completed", "debrief", "test_run", "paid", "bonus", "code", "is_own_code", "prolific_url", "return_url"]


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
        "filled": (
            _("This study is full"),
            _("It stopped taking people while you were reading. We are sorry."),
            "code_full",
            200,
        ),
        "full": (_("This study is full"), sorry, "code_full", 200),
        "closed": (_("This study has closed"), sorry, "code_full", 200),
        "paused": (_("This study is paused"), _("We are sorry. Please try again later."), "", 200),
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
        "no_id": (
            _("This link does not say who you are"),
            _("Please open the study from the site or message that invited you, so that your taking part is recorded."),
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


class Ending(NamedTuple):
    """All that a run's last screen depends on, so that the printout can show each version of it."""

    state: str
    pseudonym: str
    # None if the person did not do all the trials.
    bonus_cents: int | None = None
    # None if the screen needs no debrief.
    exposure: Exposure | None = None
    is_test_run: bool = False
    platform_id: str = ""


def message_screen(reason: str, study: Study | None = None, *, gives_code: bool = True) -> Screen:
    title, message, code_field, status = messages()[reason]
    on_prolific = study and study.recruitment == Recruitment.PROLIFIC
    code = getattr(study, code_field) if on_prolific and code_field and gives_code else ""
    return Screen("ending", title, _context(study, message) | _prolific_code(code), status=status)


def no_entry_screen(reason: str, study: Study) -> Screen:
    """For a visitor whom the address does not identify. They may hold a place, so are not told to return it."""
    screen = message_screen(reason, study, gives_code=False)
    if study.recruitment == Recruitment.PROLIFIC:
        way_back = _("If you have already started, you can still finish: open the study again from Prolific.")
    else:
        way_back = _("If you have already started, you can still finish: go back to the tab that you used before.")
    screen.context["message"] += f" {way_back}"
    return screen


def ending_screen(run: Run) -> Screen:
    pseudonym, platform_id, cents = receipt_of(run)
    # Whoever completes has read the debrief, and whoever stops at the consent form has been told nothing.
    is_debriefed = run.state == State.COMPLETED or run.page == FIRST_PAGE
    exposure = exposure_of(run)
    earned = cents if run.page == FINISHED else None
    return last_screen(
        run.design,
        Ending(run.state, pseudonym, earned, None if is_debriefed else exposure, run.is_preview, platform_id),
    )


def last_screen(design: Design, ending: Ending) -> Screen:
    study = design.study
    if ending.state == State.COMPLETED:
        context = _context(study, Markup(design.texts["finished"])) | {"completed": True}
        screen = Screen("ending", _("Thank you, you have finished"), context)
    else:
        had_no_place = ending.state == State.TURNED_AWAY and not ending.exposure
        screen = message_screen("filled" if had_no_place else ending.state, study, gives_code=not ending.is_test_run)
    if ending.is_test_run:
        screen.context["test_run"] = ending.pseudonym
    elif ending.bonus_cents is not None:
        bonus = money(ending.bonus_cents, study.currency) if pays_bonus(study) else ""
        screen.context |= {"paid": True, "bonus": bonus, "promised_pay": bool(bonus or study.base_pay_cents)}
        screen.context["promised_credit"] = bool(study.course_credits)
        screen.context |= _way_to_be_paid(study, ending)
    if ending.exposure:
        screen.context |= debrief_of(design, ending.exposure)
    return screen


def _way_to_be_paid(study: Study, ending: Ending) -> dict[str, Any]:
    if study.recruitment == Recruitment.PROLIFIC:
        return _prolific_code(study.code_completed)
    if study.recruitment == Recruitment.OPEN_LINK:
        # Nothing else tells the people of an open link apart, so each has a code of their own.
        return {"code": ending.pseudonym, "is_own_code": True}
    if study.return_url:
        # The printout has no id, and is passed around, so it does not get the address.
        return {"return_url": return_address(study, ending.platform_id) if ending.platform_id else "#"}
    return {"code": study.code_completed}


def _context(study: Study | None, message: str) -> dict[str, Any]:
    return dict.fromkeys(OPTIONAL, "") | {"message": message, "contact": study.contact if study else ""}


def _prolific_code(code: str) -> dict[str, str]:
    return {"code": code, "prolific_url": code and PROLIFIC_COMPLETION + urlencode({"cc": code})}
