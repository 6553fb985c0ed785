"""A simulated person in the survey. Each page of the protocol says what they do with it."""

import re
import secrets
from html import unescape
from typing import Any

import numpy as np

from analysis.simulation import Population
from studies.protocol.compiled import Design
from studies.protocol.sequence import protocol_of
from studies.protocol.step import SimulatedPerson, TrialAnswer
from studies.protocol.wording.language import speaking

STEP = re.compile(r'name="step" value="(\d+)"')
PAGE = re.compile(r'data-page="(\w+)"')
HEADING = re.compile(r"<h1[^>]*>([^<]*)<")


class Bot:
    def __init__(self, design: Design, population: Population, seed: list[int]) -> None:
        self.pages = {page.name: page for page in protocol_of(design).pages}
        rng = np.random.default_rng(seed)
        self.person = population.person(rng)
        self.simulated = SimulatedPerson(design, self.person, seed, rng)
        self.platform_id, self.submission_id = secrets.token_hex(12), secrets.token_hex(12)
        self.acknowledged: list[TrialAnswer] = []
        self.finished = False
        self.last_heading = ""
        # How long the page asks for, before the last reply is sent.
        self.wait_seconds = 0.0
        self._sent: TrialAnswer | None = None
        self._step = -1

    def reply(self, html: str) -> dict[str, Any] | None:
        """The form to send back. None if the page has no form, or if the last answer was refused."""
        step, page = STEP.search(html), PAGE.search(html)
        if step is None or page is None or int(step[1]) <= self._step:
            self.finished = 'id="completed"' in html
            self.last_heading = unescape("".join(HEADING.findall(html)[:1]))
            return None
        if self._sent:
            self.acknowledged.append(self._sent)
        self._step = int(step[1])
        with speaking(self.simulated.design.study.language):
            form, self._sent, self.wait_seconds = self.pages[page[1]].simulate(self.simulated, html)
        return {"step": self._step} | form
