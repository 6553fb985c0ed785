"""A simulated person who reads the survey's pages and fills in its forms."""

import re
import secrets
from dataclasses import dataclass
from html import unescape
from typing import Any

import numpy as np

from analysis.simulation import Population
from studies.protocol.compiled import Design
from studies.protocol.schedule import Slot

STEP = re.compile(r'name="step" value="(\d+)"')
ITEM = re.compile(r'data-item="(\w+)"')
LEFT_OPTION = re.compile(r'class="left">([^<]*)<')
ADVICE = re.compile(r'data-advice="(-?\d+)"')
HEADING = re.compile(r"<h1[^>]*>([^<]*)<")


@dataclass(frozen=True)
class Answer:
    """A trial's answer as it should be stored: `column` is response_1 or response_2, `value` is in hundredths."""

    item: str
    column: str
    value: int


class Bot:
    def __init__(self, design: Design, population: Population, seed: list[int]) -> None:
        self.design, self.seed = design, seed
        self.cards = {card.key: (number, card) for number, card in enumerate([design.practice, *design.cards])}
        self.person = population.person(np.random.default_rng(seed))
        self.platform_id, self.submission_id = secrets.token_hex(12), secrets.token_hex(12)
        self.acknowledged: list[Answer] = []
        self.finished = False
        self.last_heading = ""
        self._sent: Answer | None = None
        self._step = -1

    def reply(self, html: str) -> dict[str, Any] | None:
        """The form to send back, or None where the page has none."""
        step = STEP.search(html)
        if step is None or int(step[1]) <= self._step:
            self.finished = 'id="completed"' in html
            self.last_heading = unescape(_found(HEADING, html))
            return None
        if self._sent:
            self.acknowledged.append(self._sent)
        self._step, self._sent = int(step[1]), None
        return {"step": self._step} | (self._trial(html) if ITEM.search(html) else self._other_answers())

    def _trial(self, html: str) -> dict[str, Any]:
        number, card = self.cards[_found(ITEM, html)]
        slot = Slot(card, option_1_on_left=unescape(_found(LEFT_OPTION, html)) == card.item.option_1)
        # Luck belongs to the item, so that a seed gives the same answers in whatever order they are asked.
        rng = np.random.default_rng([*self.seed, number + 1])
        column, answer = "response_1", self.person.first_answer(card.item.label, card.advice, rng)
        if advice := _found(ADVICE, html):
            column, answer = "response_2", self.person.second_answer(answer, slot.mirrored(int(advice)) / 100, rng)
        value = round(100 * float(answer))
        if not card.item.is_practice:
            self._sent = Answer(card.item.name, column, value)
        return {"response": slot.mirrored(value), "response_chosen": "on"}

    def _other_answers(self) -> dict[str, Any]:
        """Every answer outside the trials. Each page takes those that it asked for."""
        traits = self.person.demographics
        belief = round(100 * traits["ai_belief"])
        sliders = {
            "ai_belief": belief,
            "ai_presence": round(200 * traits["ai_presence"] - 100),
            "helpfulness": belief,
            "trust": belief,
        }
        chosen = {f"{name}_chosen": "on" for name in sliders}
        return traits | sliders | chosen | {"consent": "yes", "source": self.design.study.advice_source}


def _found(pattern: re.Pattern[str], html: str) -> str:
    match = pattern.search(html)
    return match[1] if match else ""
