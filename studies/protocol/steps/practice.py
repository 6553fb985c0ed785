"""The practice question. It looks like a trial, but its answers are not kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from django.utils.translation import gettext as _

from analysis.policies.exploration import PERSON_SPREAD, TRIAL_SPREAD
from studies.protocol.compiled import Condition, Design
from studies.protocol.questions.kinds import Form
from studies.protocol.run import Assignment, Run
from studies.protocol.schedule import Draws, ScheduledTrial, schedule
from studies.protocol.slider import read_response, simulate_slider, slider_screen
from studies.protocol.step import Outcome, Page, Screen, SimulatedPerson, SimulatedReply, Step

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
        return self.advised_screen(run.design, run.arm, int(run.practice_answer))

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
        upcoming = schedule(design, assignment)[0]
        # The practice is re-shaped by the person's own draw, so that it looks like the trials that follow.
        trial = ScheduledTrial(design.practice, draws=upcoming.draws and (upcoming.draws[0], 0))
        image = upcoming.shown.image_url
        first, second = FirstPracticeAnswer(image), SecondPracticeAnswer(trial, image)
        return [first, second] if design.study.gives_advice else [first]

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield self.label, slider_screen(design, design.practice, 0)
        for arm in design.arms.values() if design.study.gives_advice else []:
            for caption, draws in _printed_draws(arm):
                step = SecondPracticeAnswer(ScheduledTrial(design.practice, draws=draws), "")
                yield caption.format(arm.name), step.advised_screen(design, arm, PRINTED_FIRST_ANSWER)

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return simulate_slider(simulated, html)


def _printed_draws(arm: Condition) -> list[tuple[str, Draws | None]]:
    if not arm.explores:
        return [(_("The second answer of a trial, in the arm {}"), None)]
    return [
        (_("The second answer of a trial, in the arm {}, at its least sure"), (-PERSON_SPREAD, -TRIAL_SPREAD)),
        (_("The second answer of a trial, in the arm {}, at its surest"), (PERSON_SPREAD, TRIAL_SPREAD)),
    ]


PAGES = [Practice]
