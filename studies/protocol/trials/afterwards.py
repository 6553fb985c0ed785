"""The steps that can follow a final answer: the lab's question, and feedback. Only feedback may show a label."""

from dataclasses import dataclass

from studies.protocol.questions.kinds import Form, read_answers
from studies.protocol.questions.own import OwnQuestion
from studies.protocol.run import OwnAnswers, Run
from studies.protocol.step import Outcome, Screen, Step
from studies.protocol.trials.answers import LaterStep
from studies.protocol.trials.screens import item_of, trial_screen
from studies.protocol.wording.language import translate as _


@dataclass(slots=True)
class TrialQuestion(LaterStep):
    caption = "The question after each trial"

    question: OwnQuestion
    after_task: bool = False

    def screen(self, run: Run) -> Screen:
        return trial_screen("trial/question", run.design, self.trial, self.row(run), asked=self.question.asked())

    def read(self, run: Run, form: Form) -> Outcome:
        [answer] = read_answers([self.question.asked()], form).values()
        return Outcome(OwnAnswers(run.page, self.trial.position, self.trial.arm.name, {self.question.name: answer}))


@dataclass(slots=True)
class TrialFeedback(LaterStep):
    caption = "Feedback on a trial"

    after_task: bool = False

    def screen(self, run: Run) -> Screen:
        design, row = run.design, self.row(run)
        item = item_of(design, self.trial, row).item
        told = {"verdict": design.format.verdict(item, row), "answer": design.format.answer_in_words(item, row)}
        return trial_screen("trial/feedback", design, self.trial, row, **told)


@dataclass(slots=True)
class BlockFeedback(Step):
    caption = "Feedback on the block"

    positions: range
    after_task: bool = False

    @property
    def reads(self) -> range:
        return self.positions

    def screen(self, run: Run) -> Screen:
        first, *others = run.design.format.tally([run.trials[position] for position in self.positions])
        return Screen("trial/tally", _("How you did"), {"lead": first, "others": others, "trials": len(self.positions)})
