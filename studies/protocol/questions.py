"""The questions asked before and after the trials (the paper's Appendices E and F)."""

from functools import cache

from django.db import models
from django.utils.translation import gettext as _

from studies.models import Demographics, Feedback
from studies.models.study import AdviceSource
from studies.protocol.question_kinds import Choice, FreeText, Ladder, Number, Question, Slider

# Where each page's answers go. The names of its questions are columns there.
TABLES: dict[str, type[models.Model]] = {
    "belief": Demographics,
    "ratings": Feedback,
    "about_you": Demographics,
    "problems": Feedback,
}


@cache
def questions_by_page(advice_source: str) -> dict[str, list[Question]]:
    sources = {
        AdviceSource.AI.value: _("An AI"),
        AdviceSource.PEOPLE.value: _("Other people"),
        "researchers": _("The researchers"),
        AdviceSource.NONE.value: _("Nobody: I answer on my own"),
    }
    if advice_source == AdviceSource.PEOPLE:
        belief = _("Who do you think would do better at this task: your advisers, or the average person without help?")
        adviser = _("My advisers")
    else:
        belief = _("Who do you think would do better at this task: the AI, or the average person without help?")
        adviser = _("The AI")
    problem = _("If something was broken or unclear, please tell us. Otherwise, leave this empty.")
    return {
        "check": [Choice("source", _("Who will advise you in this study?"), sources, required=True)],
        "belief": [Slider("ai_belief", belief, _("The average person"), adviser, signed=True)],
        "ratings": [
            Slider("helpfulness", _("How helpful was the advice?"), _("Not at all"), _("Very helpful")),
            Slider("trust", _("How much did you trust the advice?"), _("Not at all"), _("Completely")),
        ],
        "about_you": _about_you(),
        "problems": [FreeText("problem", problem, max_length=5000)],
    }


def _about_you() -> list[Question]:
    education = {
        2: _("No formal qualifications"),
        3: _("Secondary education (e.g. GED/GCSE)"),
        4: _("High school diploma/A-levels"),
        5: _("Technical/community college"),
        6: _("Undergraduate degree (BA/BSc/other)"),
        7: _("Graduate degree (MA/MSc/MPhil/other)"),
        8: _("Doctorate degree (PhD/other)"),
        1: _("Don't know / not applicable"),
    }
    rungs = {rung: str(rung) for rung in range(10, 0, -1)} | {10: _("10: best off"), 1: _("1: worst off")}
    ladder = _(
        "Picture society as a ladder. Those at the top have the most money, the most education and the best jobs. "
        "Those at the bottom have the least money and education, and the worst jobs or none."
    )
    presence = _("How often do you use AI systems, in everyday life or at work?")
    return [
        Slider("ai_presence", presence, _("Never"), _("All the time")),
        Number("age", _("How old are you?"), low=18, high=120),
        Choice("sex", _("What is your sex?"), {"female": _("Female"), "male": _("Male")}),
        Choice("programming", _("Have you any experience of computer programming?"), {"yes": _("Yes"), "no": _("No")}),
        Choice("education", _("What is the highest level of education that you have completed?"), education),
        Ladder("socioeconomic_status", _("Where would you put yourself on this ladder?"), rungs, hint=ladder),
    ]
