"""Everything that participants will see, on one page, from the survey's own templates."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from studies.models import Study
from studies.models.study import Recruitment
from studies.protocol.compiled import Design
from studies.protocol.pages import PAGES
from studies.protocol.schedule import Slot
from studies.services.participation.design_cache import design_of
from studies.survey.endings import completion_screen, message_screen
from studies.survey.rendering import Screen, render
from studies.survey.screens import debrief_screen, page_screen, trial_screen, withdrawal_screen

EARLY_ENDINGS = ["declined", "failed_check", "withdrawn", "turned_away", "full", "paused", "closed"]


def render_printout(study: Study) -> str:
    """A whole HTML document."""
    asks_id = study.recruitment == Recruitment.PROLIFIC
    sheets = [
        (label, screen.render(asks_id=asks_id, ticket="", back="")) for label, screen in _screens(design_of(study))
    ]
    return render("printout", study=study, sheets=sheets)


def _screens(design: Design) -> Iterator[tuple[str, Screen]]:
    yield _("Entry"), page_screen(design, "welcome")
    for page in design.pages:
        label = PAGES[page]
        if page == "practice":
            slot = Slot(design.practice)
            yield label, trial_screen(design, slot, 0)
            for arm in design.arms.values() if design.study.gives_advice else []:
                screen = trial_screen(design, slot, 0, (-30, slot.advice_shown(arm, -30)))
                yield _("The second answer of a trial, in the arm {}").format(arm.name), screen
        elif page == "trials":
            for number, card in enumerate(design.cards):
                screen = trial_screen(design, Slot(card), number % design.trials + 1)
                yield _("Item {} (order and sides are random)").format(card.item.name), screen
        elif page == "debrief":
            for arm in design.arms.values():
                yield _("Debrief, in the arm {}").format(arm.name), debrief_screen(design, arm)
        elif page == "finished":
            yield _("Completion, with the largest bonus"), completion_screen(design, design.study.bonus_max_cents)
        else:
            yield label, page_screen(design, page)
    yield _("Withdrawal, offered on every page"), withdrawal_screen(keeps_pay=False)
    for reason in EARLY_ENDINGS + ["took_earlier_study"] * bool(design.keeps_out):
        yield _("An early ending"), message_screen(reason, design.study)
