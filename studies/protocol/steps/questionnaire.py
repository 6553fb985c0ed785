"""The questions asked before and after the trials (the paper's Appendices E and F)."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self

from django.db import models
from pydantic import model_validator

from studies.models import Demographics, Feedback, Study
from studies.models.conditions import AdviceSource
from studies.protocol.compiled import Arms, Design
from studies.protocol.questions.kinds import Choice, Form, FreeText, Ladder, Number, Question, Slider, read_answers
from studies.protocol.run import Answers, Run
from studies.protocol.step import ArmPage, Outcome, Screen, SimulatedPerson, SimulatedReply
from studies.protocol.wording.language import Language, spoken
from studies.protocol.wording.language import translate as _

LABELS = {
    "belief": "Prior belief",
    "ratings": "Ratings of the advice",
    "about_you": "Demographics",
    "problems": "Problems",
}


@dataclass(frozen=True)
class QuestionSet:
    title: str
    # Each question's name is a column of this table.
    model: type[models.Model]
    questions: list[Question]
    needs_advice: bool = False


class Questionnaire(ArmPage):
    kind: Literal["questionnaire"] = "questionnaire"
    name: Literal["belief", "ratings", "about_you", "problems"]
    # The names of its questions that are switched off.
    without: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _names_its_own_questions(self) -> Self:
        names = {question.name for question in question_sets(AdviceSource.AI)[self.name].questions}
        if unknown := set(self.without) - names:
            raise ValueError(f"The page {self.name!r} has no question called {min(unknown)!r}")
        return self

    @property
    def label(self) -> str:
        return LABELS[self.name]

    def question_set(self, study: Study, source: str = AdviceSource.AI) -> QuestionSet:
        whole = question_sets(source)[self.name]
        # An estimate is near or far, so nobody can say how often it was right.
        unasked = (*self.without, "perceived_accuracy") if study.answer_format == "estimate" else self.without
        return replace(whole, questions=[each for each in whole.questions if each.name not in unasked])

    def applies(self, study: Study) -> bool:
        asked = self.question_set(study)
        return bool(asked.questions) and (study.gives_advice or not asked.needs_advice)

    def is_for(self, design: Design, arms: Arms) -> bool:
        needs_advice = question_sets(AdviceSource.AI)[self.name].needs_advice
        return not needs_advice or any(arm.gives_advice for arm in arms)

    def show(self, design: Design, arms: Arms) -> Screen:
        sources = {arm.source for arm in arms if arm.gives_advice}
        asked = self.question_set(
            design.study, AdviceSource.AI if sources <= {AdviceSource.AI} else AdviceSource.PEOPLE
        )
        return Screen("questions", asked.title, {"introduction": "", "questions": asked.questions})

    def read(self, run: Run, form: Form) -> Outcome:
        answers = read_answers(self.screen(run).context["questions"], form)
        return Outcome(Answers(question_sets(AdviceSource.AI)[self.name].model, answers))

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        traits = simulated.person.demographics
        person = simulated.person.reacting_to(simulated.situation)
        ratings = {name: person.rating(simulated.rng) for name in ("perceived_accuracy", "helpfulness", "trust")}
        answers = traits | ratings
        form: dict[str, Any] = {}
        for question in self.question_set(simulated.design.study).questions:
            form |= question.fill(answers.get(question.name))
        return SimulatedReply(form)


def question_sets(advice_source: str) -> dict[str, QuestionSet]:
    return _question_sets(advice_source, spoken())


@cache
def _question_sets(advice_source: str, language: Language) -> dict[str, QuestionSet]:
    ratings: list[Question] = [
        Slider("perceived_accuracy", _("How often do you think the advice was right?"), _("Never"), _("Always")),
        Slider("helpfulness", _("How helpful was the advice?"), _("Not at all"), _("Very helpful")),
        Slider("trust", _("How much did you trust the advice?"), _("Not at all"), _("Completely")),
    ]
    problem = _("If something was broken or unclear, please tell us. Otherwise, leave this empty.")
    return {
        "belief": QuestionSet(_("Before you start"), Demographics, [_belief(advice_source)], needs_advice=True),
        "ratings": QuestionSet(_("About the advice"), Feedback, ratings, needs_advice=True),
        "about_you": QuestionSet(_("About you"), Demographics, _about_you()),
        "problems": QuestionSet(_("Did anything go wrong?"), Feedback, [FreeText("problem", problem, max_length=5000)]),
    }


def _belief(advice_source: str) -> Question:
    if advice_source == AdviceSource.PEOPLE:
        belief = _("Who do you think would do better at this task: your advisers, or the average person without help?")
        adviser = _("My advisers")
    else:
        belief = _("Who do you think would do better at this task: the AI, or the average person without help?")
        adviser = _("The AI")
    return Slider("ai_belief", belief, _("The average person"), adviser, signed=True)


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


PAGES = [Questionnaire]
