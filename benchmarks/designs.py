"""Simulated studies in every design and answer format, with no effect unless one is planted."""

from dataclasses import dataclass
from itertools import product
from string import ascii_lowercase

import numpy as np
import polars as pl
from numpy.random import Generator

from analysis.data.formats import Format
from analysis.data.scale import Floats, Integers, hundredths
from analysis.data.trials import Trials

QUESTIONS = 4


@dataclass(frozen=True)
class Layout:
    levels: tuple[int, ...] = (2,)  # of each factor
    varies: str = "between"
    mixed: bool = False  # the first factor varies between people all the same
    answer_format: Format = "slider"
    own_items: bool = False  # each arm has its own items, drawn from one population
    shuffled: bool = False  # by trial, the arms come in any order, as in the survey, and not once each in every round

    @property
    def arms(self) -> Integers:
        """Each arm's level of each factor."""
        return np.array(list(product(*map(range, self.levels))))


@dataclass(frozen=True)
class Nuisance:
    """Ways to fool a test, none of which changes any arm's mean over people and items. Sizes are in log odds."""

    item_effects: float = 0  # each arm raises reliance and time on some items and lowers them on others
    practice: float = 0  # they rise over the sitting, and one order of arms is twice as common
    carry_over: float = 0  # they are higher after a trial, or a block, in the first arm
    dropout: bool = False  # people who rely little leave early, most of all if they start in the first arm
    unequal: bool = False  # the first arm is smaller, and its people differ far more
    person_effects: float = 0  # each arm raises reliance and time in some people and lowers them in others
    overconfidence: float = 0  # the advice's log odds are too large by this share, which skews log loss


def simulate(
    layout: Layout,
    nuisance: Nuisance = Nuisance(),
    seed: int = 0,
    *,
    people: int = 120,
    trials: int = 24,
    items: int = 96,
    planted: Floats | None = None,
    item_seed: int | None = None,
) -> Trials:
    """`planted` raises reliance, time and ratings in each arm. Times are always skewed, and a few estimates wild.

    Studies with the same `item_seed` have the same items.
    """
    rng, shape, count = np.random.default_rng(seed), (people, trials), len(layout.arms)
    of_items = rng if item_seed is None else np.random.default_rng(item_seed)
    arm, block = _arms(layout, nuisance, people, trials, rng)
    item = rng.permuted(np.tile(np.arange(items), (people, 1)), axis=1)[:, :trials]
    if layout.own_items:
        item, items = item + items * arm, items * count

    def disposition() -> tuple[Floats, Floats]:
        """A latent trait on each trial, and the person's own part of it."""
        own, lasting = rng.normal(size=(people, 1)), np.where(nuisance.unequal & (arm == 0), 0.9, 0.3)
        level = np.sqrt(lasting) * own + np.sqrt(1 - lasting) * rng.normal(size=shape)
        level += 0.5 * of_items.normal(size=items)[item]
        level += nuisance.item_effects * of_items.normal(size=(items, count))[item, arm]
        if nuisance.person_effects:
            level += nuisance.person_effects * np.take_along_axis(rng.normal(size=(people, count)), arm, axis=1)
        lag = 1 if layout.varies == "by_trial" else trials // (block.max() + 1)
        level[:, lag:] += nuisance.carry_over * (arm[:, :-lag] == 0)
        level += nuisance.practice * np.sqrt(np.arange(trials) / trials)
        return level + (0 if planted is None else planted[arm]), own

    (reliance, own), slowness, liking = disposition(), disposition()[0], disposition()[0]
    skill = 0.4 + 0.3 * rng.normal(size=(people, 1)) + 0.5 * of_items.normal(size=items)[item] + rng.normal(size=shape)
    advice = (1 + nuisance.overconfidence) * (0.8 + of_items.normal(size=items))[item]
    columns = _answers(layout.answer_format, skill, advice, reliance, of_items.integers(4, size=items)[item], rng) | {
        "participant": np.arange(people)[:, None],
        "position": np.arange(trials) + 1,
        "item": item,
        "arm": np.array(["".join(ascii_lowercase[level] for level in levels) for levels in layout.arms])[arm],
        "block": block + 1,
        "response_2_ms": 4000 * np.exp(0.5 * slowness) + 60_000 * (rng.random(shape) < 0.01),
        "trial_rating": np.clip(np.rint(3.5 + liking), 1, 5),
    }
    if len(layout.levels) > 1:
        columns |= {f"factor_{name}": layout.arms[arm, place] for place, name in enumerate("xyz"[: len(layout.levels)])}
    leaves = nuisance.dropout & (own < 0) & (rng.random((people, 1)) < np.where(arm[:, :1] == 0, 0.8, 0.3))
    stays = np.arange(trials) < np.where(leaves, rng.integers(trials // 4, trials, (people, 1)), trials)
    table = pl.DataFrame({name: np.broadcast_to(values, shape)[stays] for name, values in columns.items()})
    return Trials.of(table, _ratings(table.with_columns(liking=liking[stays]), rng))


def _arms(layout: Layout, nuisance: Nuisance, people: int, trials: int, rng: Generator) -> tuple[Integers, Integers]:
    """Each trial's arm and block."""
    strata = len(layout.arms) if layout.varies == "between" else layout.levels[0] if layout.mixed else 1
    met = len(layout.arms) // strata
    weights = np.where(nuisance.unequal & (np.arange(strata) == 0), 1, 3)
    stratum = rng.permutation(np.resize(np.repeat(np.arange(strata), weights), people))[:, None]
    if layout.varies == "by_trial":
        rounds = rng.permuted(np.tile(np.arange(met), (people, trials // met, 1)), axis=2)
        order = rounds.reshape(people, trials)
        return stratum * met + (rng.permuted(order, axis=1) if layout.shuffled else order), np.zeros(trials, dtype=int)
    block = np.arange(trials) * met // trials
    start = np.resize([0, *range(met)] if nuisance.practice else np.arange(met), people)[:, None]
    return stratum * met + (start + block) % met, block


def _answers(
    answer_format: Format, skill: Floats, advice: Floats, reliance: Floats, label: Integers, rng: Generator
) -> dict[str, np.ndarray]:
    weight = np.clip(0.35 + 0.4 * reliance, 0, 1)
    if answer_format == "estimate":
        truth = 100 * (1 + label)
        first, advised = (truth * np.exp(0.3 * (each - mean)) for each, mean in ((skill, 0.4), (advice / 2, 0.4)))
        final = (first + weight * (advised - first)) * np.where(rng.random(skill.shape) < 0.005, 1000, 1)
        return {"truth": truth, "estimate_1": first, "advice_estimate": advised, "estimate_2": final}
    if answer_format == "choice":
        first = np.where(skill > 0, label, (label + rng.integers(1, 4, skill.shape)) % 4)
        advised = np.where(advice > 0, label, (label + 1) % 4)
        return {"label": label, "options": np.array(4), "choice_1": first, "advice_choice": advised} | {
            "choice_2": np.where(weight > 0.5, advised, first)
        }
    first, advised = (hundredths((2 * (label % 2) - 1) * np.tanh(0.6 * each)) / 100 for each in (skill, advice))
    final = hundredths(first + weight * (advised - first)) / 100
    return {"label": label % 2, "response_1": first, "advice": advised, "advice_shown": advised, "response_2": final}


def _ratings(table: pl.DataFrame, rng: Generator) -> pl.DataFrame:
    """A scale of trust after each arm that a person met."""
    met = table.group_by("participant", "arm", maintain_order=True).agg(pl.col("liking").last())
    answers = met.join(pl.DataFrame({"question": range(QUESTIONS)}), how="cross")
    values = np.clip(np.rint(5 + answers["liking"].to_numpy() + rng.normal(size=len(answers))), 1, 7)
    return answers.with_columns(scale=pl.lit("trust"), value=values)
