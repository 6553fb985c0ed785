"""A block of trials, with the page that opens it and the feedback that closes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from django.utils import timezone

from studies.protocol.allocation import Slot
from studies.protocol.compiled import Arms, Design, ShownItem
from studies.protocol.conditions.briefing import about_feedback
from studies.protocol.conditions.condition import Condition
from studies.protocol.plan import Block
from studies.protocol.run import Assignment, Run
from studies.protocol.step import Page, Screen, SimulatedPerson, SimulatedReply, Step, distinct
from studies.protocol.steps.own_questions import simulated_form
from studies.protocol.steps.reading import own_briefing, text_screen
from studies.protocol.trials.afterwards import BlockFeedback, TrialFeedback, TrialQuestion
from studies.protocol.trials.answers import answer_steps
from studies.protocol.trials.examples import example_sheets, example_trial, example_trials, walk
from studies.protocol.trials.schedule import ScheduledTrial, schedule
from studies.protocol.trials.simulated import simulate_trial
from studies.protocol.wording.language import translate as _
from studies.protocol.wording.stock_wording import as_read


@dataclass(slots=True)
class BlockOpening(Step):
    block: "TrialBlock"
    # The arm of the block's first trial.
    arm: Condition

    def screen(self, run: Run) -> Screen:
        return self.block.opening(run.design, run.arms, self.arm)


class TrialBlock(Page, Block):
    needs_arm: ClassVar[bool] = True
    is_task: ClassVar[bool] = True

    kind: Literal["trials"] = "trials"

    @property
    def label(self) -> str:
        return self.title or ("Trials" if self.name == "trials" else f"Trials: {self.name}")

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        trials = schedule(design, assignment)[self.name]
        steps: list[Step] = [BlockOpening(self, trials[0].arm)] if self._has_opening(design) else []
        is_last = design.allocation.plan.blocks[-1].name == self.name
        for trial in trials:
            steps += self._trial_steps(design, trial, ends_task=is_last and trial is trials[-1])
        stored = [trial for trial in trials if trial.position]
        if self.feedback_in(stored[0].arm, design.study) == "block":
            steps.append(BlockFeedback(range(stored[0].position, stored[-1].position + 1), is_last))
        return steps

    def opening(self, design: Design, arms: Arms, arm: Condition) -> Screen:
        """Says what is different about this block."""
        allocation, blocks = design.allocation, design.allocation.plan.blocks
        part = _("Part {} of {}").format([block.name for block in blocks].index(self.name) + 1, len(blocks))
        here = (arm,) if allocation.vary == "by_block" else arms
        points = [_("Questions in this part: {}").format(allocation.trials_in(self) + self.attention_trials)]
        if self.is_training:
            points.append(_("These questions are for training, and are not scored."))
        feedback = {self.feedback_in(each, design.study) for each in here}
        if feedback != {block.feedback_in(each, design.study) for block in blocks for each in arms}:
            points.append(about_feedback(feedback))
        html, lead = design.markdown(self.instructions, here), ""
        if not self.gives_advice and any(each.gives_advice for each in arms):
            lead = _("In this part you will answer on your own, without advice.")
        elif allocation.vary == "by_block":
            lead, told = own_briefing(design, arm, arms)
            html += told
        title = as_read(self.title) or (part if len(blocks) > 1 else _("The questions"))
        return text_screen(title, html, lead, points)

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield from self.examples(design)
        columns: dict[tuple[str, str], tuple[Condition, ShownItem]] = {}
        for slot, items in self._slots(design):
            for shown in items:
                columns.setdefault((shown.item.name, slot.arm.explained_by), (slot.arm, shown))
        for (name, column), (arm, shown) in columns.items():
            trial = example_trial(design, shown, arm, self)
            screens = [screen for _step, screen in walk(design, trial, answer_steps(trial)[: None if column else 1])]
            caption = "Item {}, with its {}" if column else "Item {} (order and sides are random)"
            yield caption.format(name, column), screens[-1]
        for item in design.allocation.attention_items if self.attention_trials else []:
            trial = example_trial(design, design.items[item.name], Condition(""), self)
            yield f"Attention check {item}", answer_steps(trial)[0].screen(Run(design, timezone.now()))

    def examples(self, design: Design, only: Condition | None = None) -> Iterator[tuple[str, Screen]]:
        """The opening and one whole trial, in each arm."""
        sheets = []
        for slot, items in self._slots(design):
            if only and slot.arm.name != only.name:
                continue
            arm = slot.arm
            first = next(each for each in design.arms.values() if each.name == arm.name)
            if self._has_opening(design):
                sheets.append((self.label, arm.name, self.opening(design, design.arms_with(first), arm)))
            for special, trial in example_trials(design, items, arm, self):
                steps = self._trial_steps(design, trial, ends_task=False)
                steps += [BlockFeedback(range(1, 2))] * (self.feedback_in(arm, design.study) == "block")
                sheets += example_sheets(design, trial, steps, special)
        yield from distinct(sheets, len(design.arms))

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        if self.question and 'data-stage="question"' in html:
            return SimulatedReply(simulated_form(simulated, [self.question]))
        return simulate_trial(simulated, html)

    def _has_opening(self, design: Design) -> bool:
        return bool(self.title or self.instructions or len(design.allocation.plan.blocks) > 1 or not self.gives_advice)

    def _trial_steps(self, design: Design, trial: ScheduledTrial, *, ends_task: bool) -> list[Step]:
        steps = answer_steps(trial)
        if trial.position and self.question:
            steps.append(TrialQuestion(trial, self.question, ends_task))
        if trial.position and self.feedback_in(trial.arm, design.study) == "trial":
            steps.append(TrialFeedback(trial, ends_task))
        return steps

    def _slots(self, design: Design) -> Iterator[tuple[Slot, list[ShownItem]]]:
        """Each arm that this block can be in, with its items."""
        allocation, seen = design.allocation, set()
        for first in allocation.arms:
            for slot in allocation.slots(first):
                items = allocation.pools(first)[slot.pool]
                if slot.block.name == self.name and items and slot.arm not in seen:
                    seen.add(slot.arm)
                    yield slot, [design.items[item.name] for item in items]


PAGES = [TrialBlock]
