"""The practice question. It looks like a trial, but its answers are not kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from django.utils.translation import gettext as _

from studies.protocol.compiled import Condition, Design
from studies.protocol.run import Assignment, Run
from studies.protocol.schedule import ScheduledTrial, schedule
from studies.protocol.slider import read_response, simulate_slider, slider_screen
from studies.protocol.step import Form, Outcome, Page, Screen, SimulatedPerson, SimulatedReply, Step

PRINTED_FIRST_ANSWER = -30


@dataclass(frozen=True)
class FirstPracticeAnswer(Step):
    next_image: str

    def screen(self, run: Run) -> Screen:
        return slider_screen(run.design, run.design.practice, 0, next_image=self.next_image)

    def read(self, run: Run, form: Form) -> Outcome:
        response = read_response(form, is_first=True)
        return Outcome(participant={"practice_answer": response if run.design.study.gives_advice else None})


@dataclass(frozen=True)
class SecondPracticeAnswer(Step):
    trial: ScheduledTrial
    next_image: str

    def screen(self, run: Run) -> Screen:
        assert run.practice_answer is not None
        return self.advised_screen(run.design, run.arm, run.practice_answer)

    def advised_screen(self, design: Design, arm: Condition, first: int) -> Screen:
        answered = (first, self.trial.advice_shown(arm, first))
        return slider_screen(design, design.practice, 0, answered=answered, next_image=self.next_image)

    def read(self, run: Run, form: Form) -> Outcome:
        read_response(form, is_first=False)
        return Outcome(participant={"practice_answer": None})


class Practice(Page):
    needs_arm: ClassVar[bool] = True

    kind: Literal["practice"] = "practice"

    @property
    def label(self) -> str:
        return "Practice"

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        # The browser fetches the first trial's picture while the person practises.
        image = next((trial.shown.image_url for trial in schedule(design, assignment)), "")
        first, second = FirstPracticeAnswer(image), SecondPracticeAnswer(ScheduledTrial(design.practice), image)
        return [first, second] if design.study.gives_advice else [first]

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield self.label, slider_screen(design, design.practice, 0)
        if design.study.gives_advice:
            step = SecondPracticeAnswer(ScheduledTrial(design.practice), "")
            for arm in design.arms.values():
                caption = _("The second answer of a trial, in the arm {}").format(arm.name)
                yield caption, step.advised_screen(design, arm, PRINTED_FIRST_ANSWER)

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return simulate_slider(simulated, html)


PAGES = [Practice]
