"""What a simulated person does in a trial. They go by what is on the page, as a person would."""

import math
import re
from dataclasses import replace
from html import unescape
from zlib import crc32

import numpy as np

from analysis.simulation import Situation
from studies.protocol.compiled import Design
from studies.protocol.conditions.displays import word_bands
from studies.protocol.formats.base import ReadAdvice, Which
from studies.protocol.step import SimulatedPerson, SimulatedReply, TrialAnswer

ITEM = re.compile(r'data-item="(\w+)"')
STAGE = re.compile(r'data-stage="(\w+)"')
WAIT = re.compile(r'data-wait="([\d.]+)"')
ADVICE = re.compile(r'data-source="(\w+)" data-pick="([^"]*)" data-percent="([^"]*)" data-band="(\d*)"')
TALLY = re.compile(r'data-tally="(\d+)"')
EXPLAINED = re.compile(r'class="explanation|<mark>')
SHARE_WHO_ASK = 0.6
# The time that a simulated person reports for an answer, and how much an explanation adds.
USUAL_MILLISECONDS, READING = 4000, 1500


def simulate_trial(simulated: SimulatedPerson, html: str) -> SimulatedReply:
    """For any step of a trial or of the practice, but the lab's own question."""
    match stage := "".join(STAGE.findall(html)):
        case "first" | "only":
            simulated.situation = replace(simulated.situation, waited=False)
            return _answer(simulated, html, stage)
        case "offer" if simulated.rng.random() < SHARE_WHO_ASK:
            return SimulatedReply({"ask": "yes"})
        case "offer" | "final":
            return _answer(simulated, html, stage)
        case "wait":
            simulated.situation = replace(simulated.situation, waited=True)
            return SimulatedReply({}, wait_seconds=float(WAIT.findall(html)[0]))
        case "feedback":
            simulated.situation = replace(simulated.situation, feedbacks=simulated.situation.feedbacks + 1)
        case "":
            # The page that closes a block may say how its trials went.
            simulated.situation = replace(
                simulated.situation, feedbacks=simulated.situation.feedbacks + sum(map(int, TALLY.findall(html)))
            )
    return SimulatedReply({})


def _answer(simulated: SimulatedPerson, html: str, stage: str) -> SimulatedReply:
    design, key = simulated.design, ITEM.findall(html)[0]
    item = next(shown for shown in [*design.items.values(), design.practice] if shown and shown.key == key).item
    order, advice = design.format.order_on(item, html), None
    if found := ADVICE.search(html):
        source, pick, percent, band = found.groups()
        sureness = _of_band(design, int(band), html) if band else float(percent) / 100 if percent else None
        advice = ReadAdvice(float(pick) if pick else None, sureness)
        simulated.situation = Situation(
            source=source,
            explained=bool(EXPLAINED.search(html)),
            states_confidence=sureness is not None or design.study.answer_format == "estimate",
            with_question=stage == "only",
            waited=simulated.situation.waited,
            feedbacks=simulated.situation.feedbacks,
        )
    # Seeded by the item, so that the same person gives the same answers in any order of trials.
    rng = np.random.default_rng([*simulated.seed, crc32(item.name.encode())])
    answer = design.format.simulate(simulated.person.reacting_to(simulated.situation), item, order, advice, rng)
    if item.role == "attention":
        answer = answer._replace(value=design.format.right_answer(item))
    milliseconds = simulated.rng.lognormal(math.log(USUAL_MILLISECONDS), 0.4) + READING * bool(EXPLAINED.search(html))
    form = design.format.fill(item, order, answer) | {"ms": round(milliseconds)}
    if item.role in ("practice", "attention"):
        return SimulatedReply(form)
    which: Which = 1 if stage == "first" or not design.study.gives_advice else 2
    column, value = next(iter(design.format.stored(item, answer, which).items()))
    return SimulatedReply(form, TrialAnswer(item.name, column, value))


def _of_band(design: Design, band: int, html: str) -> float:
    """Words are read as a little above where their band begins."""
    bands = [word_bands(arm) for arm in design.arms.values()]
    start = next(each[band][0] for each in bands if band < len(each) and each[band][1] in unescape(html))
    return min(max(start, 50) + 5, 100) / 100
