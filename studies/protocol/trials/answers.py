"""The steps of a trial, up to its final answer. The practice question takes the same steps, and stores no trial."""

import math
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from studies.protocol.compiled import Design
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.base import Answer, Columns, Row, Which
from studies.protocol.questions.kinds import Form, Refused, whole_number
from studies.protocol.run import NewTrial, Run, TrialUpdate
from studies.protocol.step import Outcome, Screen, Step
from studies.protocol.trials.advice import own_advice, reveal
from studies.protocol.trials.schedule import ScheduledTrial
from studies.protocol.trials.screens import answer_screen, item_of, trial_screen
from studies.protocol.wording.language import translate as _

# Half of what the column holds, since the time before and after asking for advice is added up.
LONGEST_MILLISECONDS = 2**30 - 1


def answer_steps(trial: ScheduledTrial) -> list[Step]:
    if trial.block and not trial.position:
        return [AttentionCheck(trial)]
    match trial.arm.timing:
        case "after":
            return [FirstAnswer(trial), FinalAnswer(trial)]
        case "on_request":
            return [FirstAnswer(trial), Offer(trial), FinalAnswer(trial)]
        case "after_wait":
            return [FirstAnswer(trial), Wait(trial), FinalAnswer(trial)]
    return [OnlyAnswer(trial)]


@dataclass(slots=True)
class OpeningStep(Step):
    """The first step of a trial, when nothing of it is stored yet."""

    trial: ScheduledTrial

    def screen(self, run: Run) -> Screen:
        return answer_screen(run.design, self.trial, self.row(run.design))

    def row(self, design: Design) -> Columns:
        return _opening(design, self.trial)

    def answered(self, run: Run, form: Form, which: Which) -> tuple[Answer, Columns]:
        design, item, row = run.design, self.trial.shown.item, self.row(run.design)
        answer = design.format.read(form, item, row)
        return answer, row | design.format.stored(item, answer, which) | _times(form, which)

    def begun(self, run: Run, row: Columns) -> NewTrial:
        trial = self.trial
        assert trial.block is not None
        row |= {"position": trial.position, "task": "", "arm": trial.arm.name, "timing": trial.arm.timing}
        row |= {"block": trial.block.name, "advice_noise": trial.noise, "started_at": run.last_seen_at}
        if trial.draws:
            row["person_draw"], row["trial_draw"] = trial.draws
        if trial.block.is_training:
            row["is_training"] = True
        return NewTrial(row)


class FirstAnswer(OpeningStep):
    caption = "The first answer"

    def read(self, run: Run, form: Form) -> Outcome:
        trial = self.trial
        answer, row = self.answered(run, form, 1)
        if not trial.position:
            return Outcome(participant={"practice_answer": answer.value, "practice_confidence": answer.confidence})
        if trial.arm.timing == "after":
            row |= reveal(run.design, trial, trial.shown.item, row)
        return Outcome(self.begun(run, row))


class OnlyAnswer(OpeningStep):
    """The advice comes together with the question, or never."""

    caption = "The answer"

    @property
    def advised_in(self) -> Condition | None:
        return self.trial.arm if self.trial.arm.gives_advice else None

    def row(self, design: Design) -> Columns:
        row = _opening(design, self.trial)
        return row | reveal(design, self.trial, self.trial.shown.item, row) if self.advised_in else row

    def read(self, run: Run, form: Form) -> Outcome:
        _answer, row = self.answered(run, form, 2 if run.design.study.gives_advice else 1)
        return Outcome(self.begun(run, row), _counted(run, self.trial)) if self.trial.position else Outcome()


class AttentionCheck(OpeningStep):
    def read(self, run: Run, form: Form) -> Outcome:
        return Outcome(participant=run.attention([run.design.format.is_right(self.answered(run, form, 2)[1])]))


@dataclass(slots=True)
class LaterStep(Step):
    """Reads the item, its order and the advice from the stored trial, so that it always matches the first answer."""

    trial: ScheduledTrial

    @property
    def reads(self) -> range:
        return range(self.trial.position, self.trial.position + bool(self.trial.position))

    def row(self, run: Run) -> Row:
        design, trial = run.design, self.trial
        if trial.position:
            return run.trials[trial.position]
        assert run.practice_answer is not None
        first = Answer(run.practice_answer, run.practice_confidence)
        row = _opening(design, trial) | design.format.stored(trial.shown.item, first, 1)
        return row | reveal(design, trial, trial.shown.item, row) if self.advised_in else row

    def update(self, columns: Columns) -> TrialUpdate | None:
        return TrialUpdate(self.trial.position, columns) if self.trial.position and columns else None

    def revealed(self, run: Run) -> Columns:
        row = self.row(run)
        return reveal(run.design, self.trial, item_of(run.design, self.trial, row).item, row)

    def finished(self, run: Run, form: Form, **columns: Any) -> Outcome:
        design, trial, row = run.design, self.trial, self.row(run)
        item = item_of(design, trial, row).item
        columns |= design.format.stored(item, design.format.read(form, item, row), 2) | _times(form, 2)
        if not trial.position:
            return Outcome(participant={"practice_answer": None, "practice_confidence": None})
        if columns["response_2_ms"] is not None:
            columns["response_2_ms"] += row.get("response_2_ms") or 0
        return Outcome(self.update(columns), _counted(run, trial))


class FinalAnswer(LaterStep):
    caption = "The final answer"

    @property
    def advised_in(self) -> Condition:
        return self.trial.arm

    def screen(self, run: Run) -> Screen:
        return answer_screen(run.design, self.trial, self.row(run))

    def read(self, run: Run, form: Form) -> Outcome:
        return self.finished(run, form)


class Offer(LaterStep):
    """The person asks for the advice, or gives their final answer without it."""

    caption = "The offer of advice"

    def screen(self, run: Run) -> Screen:
        return answer_screen(run.design, self.trial, self.row(run), offers_advice=True)

    def read(self, run: Run, form: Form) -> Outcome:
        if form.get("ask"):
            asked = {"advice_requested": True, "response_2_ms": _milliseconds(form)}
            return Outcome(self.update(asked | self.revealed(run)))
        outcome = self.finished(run, form, advice_requested=False)
        outcome.skips_next = True
        return outcome


class Wait(LaterStep):
    caption = "The wait"

    def screen(self, run: Run) -> Screen:
        left = self._seconds_left(run)
        return trial_screen(
            "trial/wait",
            run.design,
            self.trial,
            self.row(run),
            seconds=math.ceil(left),
            left=math.ceil(100 * left) / 100,
        )

    def read(self, run: Run, form: Form) -> Outcome:
        if self._seconds_left(run):
            raise Refused({"wait": _("It is not time yet.")})
        return Outcome(self.update(self.revealed(run)))

    def _seconds_left(self, run: Run) -> float:
        """By the server's clock, from when it stored the first answer."""
        return max(self.trial.arm.wait_seconds - (timezone.now() - run.last_seen_at).total_seconds(), 0)


def _opening(design: Design, trial: ScheduledTrial) -> Columns:
    item = trial.shown.item
    row = design.format.opening(item, trial.order, own_advice(design, item, trial.arm))
    row["item"] = item.name
    return row


def _counted(run: Run, trial: ScheduledTrial) -> dict[str, int]:
    return {} if trial.block and trial.block.is_training else {"trials_done": run.trials_done + 1}


def _times(form: Form, which: Which) -> Columns:
    return {f"response_{which}_at": timezone.now(), f"response_{which}_ms": _milliseconds(form)}


def _milliseconds(form: Form) -> int | None:
    return whole_number(form.get("ms"), 0, LONGEST_MILLISECONDS)
