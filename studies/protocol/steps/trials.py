"""The block of trials. Each is a first answer and, where the study gives advice, a second answer after seeing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import ClassVar, Literal

from django.utils import timezone
from django.utils.translation import gettext as _

from studies.protocol.compiled import Design
from studies.protocol.plan import Block
from studies.protocol.questions.kinds import Form, whole_number
from studies.protocol.run import Assignment, Run
from studies.protocol.schedule import ScheduledTrial, schedule
from studies.protocol.slider import mirrored, read_response, simulate_slider, slider_screen
from studies.protocol.step import NewTrial, Outcome, Page, Screen, SimulatedPerson, SimulatedReply, Step, TrialUpdate

LONGEST_MILLISECONDS = 2**31 - 1


@dataclass(slots=True)
class FirstAnswer(Step):
    position: int
    trial: ScheduledTrial
    next_image: str

    def screen(self, run: Run) -> Screen:
        trial = self.trial
        return slider_screen(run.design, trial.shown, self.position, trial.option_1_on_left, None, self.next_image)

    def read(self, run: Run, form: Form) -> Outcome:
        trial, arm, item = self.trial, run.arm, self.trial.shown.item
        response = mirrored(read_response(form, is_first=True), trial.option_1_on_left)
        advised = run.design.study.gives_advice
        person_draw, trial_draw = trial.draws or (None, None)
        columns = {
            "position": self.position,
            "task": "",
            "arm": arm.name,
            "item": item.name,
            "label": item.label,
            "option_1_on_left": trial.option_1_on_left,
            "response_1": response,
            "advice": trial.shown.advice if advised else None,
            "advice_noise": trial.noise(arm) if advised else 0.0,
            "person_draw": person_draw,
            "trial_draw": trial_draw,
            "advice_shown": trial.advice_shown(arm, response) if advised else None,
            "started_at": run.last_seen_at,
            "response_1_at": timezone.now(),
            "response_1_ms": _milliseconds(form),
        }
        return Outcome(NewTrial(columns))


@dataclass(slots=True)
class SecondAnswer(Step):
    """Reads the item, its sides and the advice from the stored trial, so that it always matches the first answer."""

    position: int
    next_image: str

    def screen(self, run: Run) -> Screen:
        assert run.last_trial is not None
        item, flipped, response_1, advice = run.last_trial
        shown = run.design.items[item]
        return slider_screen(run.design, shown, self.position, flipped, (response_1, advice), self.next_image)

    def read(self, run: Run, form: Form) -> Outcome:
        assert run.last_trial is not None
        response = mirrored(read_response(form, is_first=False), run.last_trial.option_1_on_left)
        columns = {"response_2": response, "response_2_at": timezone.now(), "response_2_ms": _milliseconds(form)}
        return Outcome(TrialUpdate(self.position, columns), {"trials_done": run.trials_done + 1})


class TrialBlock(Page, Block):
    needs_arm: ClassVar[bool] = True
    is_task: ClassVar[bool] = True

    kind: Literal["trials"] = "trials"

    @property
    def label(self) -> str:
        return self.title or ("Trials" if self.name == "trials" else f"Trials: {self.name}")

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        trials, advised = schedule(design, assignment), design.study.gives_advice
        steps: list[Step] = []
        for position, (trial, following) in enumerate(zip_longest(trials, trials[1:]), start=1):
            next_image = following.shown.image_url if following else ""
            steps.append(FirstAnswer(position, trial, next_image))
            if advised:
                steps.append(SecondAnswer(position, next_image))
        return steps

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        for number, (name, shown) in enumerate(design.items.items()):
            caption = _("Item {} (order and sides are random)").format(name)
            yield caption, slider_screen(design, shown, number % design.trials + 1)

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return simulate_slider(simulated, html)


def _milliseconds(form: Form) -> int | None:
    return whole_number(form.get("ms"), 0, LONGEST_MILLISECONDS)


PAGES = [TrialBlock]
