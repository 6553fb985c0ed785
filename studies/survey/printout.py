"""Everything that participants will see, on one page, from the survey's own templates."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from studies.models import Study
from studies.models.study import Recruitment
from studies.protocol.compiled import Design
from studies.protocol.sequence import pages_of
from studies.protocol.step import Screen
from studies.services.participation.design_cache import design_of
from studies.survey.endings import completion_screen, message_screen
from studies.survey.rendering import render_screen, template
from studies.survey.screens import welcome_screen, withdrawal_screen

EARLY_ENDINGS = ["declined", "failed_check", "withdrawn", "turned_away", "full", "paused", "closed"]


def render_printout(study: Study) -> str:
    """A whole HTML document."""
    form = {"asks_id": study.recruitment == Recruitment.PROLIFIC, "ticket": "", "back": ""}
    sheets = [
        render_screen(screen, "sheet", form | {"caption": caption}) for caption, screen in _screens(design_of(study))
    ]
    return template("printout").render(study=study, sheets=sheets)


def _screens(design: Design) -> Iterator[tuple[str, Screen]]:
    yield _("Entry"), welcome_screen(design)
    for page in pages_of(design.study):
        yield from page.printed(design)
    yield _("Completion, with the largest bonus"), completion_screen(design, design.study.bonus_max_cents)
    yield _("Withdrawal, offered on every page"), withdrawal_screen(keeps_pay=False)
    for reason in EARLY_ENDINGS + ["took_earlier_study"] * bool(design.keeps_out):
        yield _("An early ending"), message_screen(reason, design.study)
