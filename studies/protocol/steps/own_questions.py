"""A page of the lab's own questions, before, between or after the blocks."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal, Self

from markupsafe import Markup
from pydantic import Field, model_validator

from studies.protocol.compiled import Arms, Design
from studies.protocol.conditions.condition import Condition
from studies.protocol.questions.kinds import Form, read_answers
from studies.protocol.questions.own import MAX_QUESTIONS, Label, Markdown, OwnQuestion, check_together
from studies.protocol.run import Assignment, OwnAnswers, Run
from studies.protocol.step import ArmPage, Outcome, Screen, SimulatedPerson, SimulatedReply, Step
from studies.protocol.trials.schedule import schedule
from studies.protocol.wording.language import translate as _
from studies.protocol.wording.stock_wording import as_read


class OwnQuestions(ArmPage):
    kind: Literal["questions"] = "questions"
    title: Label = ""
    introduction: Markdown = ""
    questions: tuple[OwnQuestion, ...] = Field(min_length=1, max_length=MAX_QUESTIONS)
    # If so, it is left out for people who have had no advice to be asked about.
    about_advice: bool = False

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        check_together(self.questions)
        return self

    @property
    def label(self) -> str:
        return self.title or f"Questionnaire: {self.name}"

    def show(self, design: Design, arms: Arms) -> Screen:
        context = {"introduction": Markup(design.markdown(self.introduction, arms))}
        asked = [question.asked() for question in self.questions]
        return Screen("questions", as_read(self.title) or _("A few questions"), context | {"questions": asked})

    def is_for(self, design: Design, arms: Arms) -> bool:
        return not self.about_advice or any(arm.gives_advice for arm in arms)

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        arm = self._arm(design, assignment)
        return [self] if self.is_for(design, (arm,) if arm else design.arms_with(assignment.arm)) else []

    def read(self, run: Run, form: Form) -> Outcome:
        given = read_answers([question.asked() for question in self.questions], form).values()
        answers = list(zip(self.questions, given, strict=True))
        values = {question.name: answer for question, answer in answers if not question.expected}
        passed = [answer == question.expected_answer for question, answer in answers if question.expected]
        arm = self._arm(run.design, run.assignment)
        write = OwnAnswers(self.name, 0, arm.name if arm else "", values) if values else None
        return Outcome(write, run.attention(passed))

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return SimulatedReply(simulated_form(simulated, self.questions))

    def _arm(self, design: Design, assignment: Assignment) -> Condition | None:
        """The one arm that the answers are about: the person's own or, by block, that of the block just done."""
        if design.allocation.vary != "by_block":
            return assignment.arm if design.allocation.vary == "between" else None
        earlier = takewhile(lambda page: page["name"] != self.name, design.study.protocol["pages"])
        blocks = [page["name"] for page in earlier if page["kind"] == "trials"]
        last = schedule(design, assignment)[blocks[-1]][-1] if blocks else None
        return last.arm if last and last.block and not last.block.is_training else None


def simulated_form(simulated: SimulatedPerson, questions: Sequence[OwnQuestion]) -> dict[str, Any]:
    """Numeric answers follow how open the person now is to the advice. Checks are passed."""
    form: dict[str, Any] = {}
    for question in questions:
        share = simulated.person.reacting_to(simulated.situation).rating(simulated.rng)
        answer: Any = "A simulated person's words."
        if question.expected:
            answer = question.expected_answer
        elif question.range:
            low, high = question.range
            answer = question.score(low + share * (high - low))
            answer = answer if question.kind == "number" else round(answer)
        elif question.options:
            option = question.options[int(simulated.rng.integers(len(question.options)))]
            answer = [option] if question.kind == "multiple" else option
        form |= question.asked().fill(answer)
    return form


PAGES = [OwnQuestions]
