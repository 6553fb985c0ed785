"""The practice question. It looks like a trial in the person's arm, but its answers are not kept."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from studies.protocol.compiled import Design
from studies.protocol.run import Assignment
from studies.protocol.step import Page, Screen, SimulatedPerson, SimulatedReply, Step, distinct
from studies.protocol.trials.answers import answer_steps
from studies.protocol.trials.examples import example_sheets, example_trial, example_trials
from studies.protocol.trials.schedule import schedule
from studies.protocol.trials.simulated import simulate_trial


class Practice(Page):
    needs_arm: ClassVar[bool] = True

    kind: Literal["practice"] = "practice"

    @property
    def label(self) -> str:
        return "Practice"

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        if design.practice is None:
            return []
        upcoming = [trial for trials in schedule(design, assignment).values() for trial in trials]
        # The practice is re-shaped by the person's own draw, so that it looks like the trials that follow.
        draws = next(((trial.draws[0], 0.0) for trial in upcoming if trial.draws), None)
        trial = example_trial(design, design.practice, assignment.arm or design.allocation.arms[0], None, draws)
        trial.next_image = upcoming[0].shown.image_url
        return answer_steps(trial)

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        sheets = [
            (f"{self.label}: {caption.lower()}", name, screen)
            for arm in design.arms.values()
            for special, trial in example_trials(design, [design.practice] if design.practice else [], arm, None)
            for caption, name, screen in example_sheets(design, trial, answer_steps(trial), special)
        ]
        yield from distinct(sheets, len(design.arms))

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return simulate_trial(simulated, html)


PAGES = [Practice]
