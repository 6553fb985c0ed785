"""Which trials a model learns from, and how they are grouped. Nothing here needs torch, so a refusal is quick."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.formats import SCHEMAS, Format
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.settings import Settings
from analysis.stats import measures

# The answer formats that each model takes. Both rest on the symmetry of the slider.
FORMATS: dict[str, tuple[Format, ...]] = {"adaptive": ("slider",), "paper": ("slider",)}
FEWEST_PEOPLE, FEWEST_TRIALS, FEWEST_ACTIVATED, FEWEST_MOVERS = 20, 200, 30, 10
# Fewer people will do if they average this many trials. Their sittings are then cut into about STRETCHES stretches.
LONG_SITTING, FEWEST_TRIALS_OF_FEW = 50, 500
STRETCHES, SHORTEST_STRETCH, LONGEST_STRETCH = 40, 20, 500
# More trials than this cost time and memory, and make the networks and the intervals very little better.
MOST_TRIALS = 150_000
FEWEST_SAMPLED_PEOPLE = 500


@dataclass(frozen=True)
class Selection:
    """Trials that are enough for a model.

    A *unit* is what splits and intervals take to be independent. It is a participant or, where there are too few of
    them to stand for others, a stretch of one person's consecutive trials.
    """

    trials: Trials
    seed: int

    @classmethod
    def of(cls, trials: Trials, settings: Settings) -> Self:
        """Raises TooLittleData where there is not enough to learn from."""
        if trials.format not in FORMATS[settings.model]:
            raise TooLittleData(
                f"The {settings.model} model takes answers on a slider, or choices between two options with confidence."
            )
        selection = cls(Trials(trials.table.select(SCHEMAS[trials.format].names())), settings.seed)
        selection._require_enough(settings.activation_threshold)
        return selection

    @property
    def these_people_only(self) -> bool:
        return self.trials.participants < FEWEST_PEOPLE

    @cached_property
    def by_unit(self) -> Trials:
        """The same rows, with each unit as a participant."""
        if not self.these_people_only:
            return self.trials
        trials = self.trials
        length = min(max(len(trials) // STRETCHES, SHORTEST_STRETCH), LONGEST_STRETCH)
        counts = np.bincount(trials.person)
        stretches = np.maximum(counts // length, 1)
        stretch = trials.earlier_trials * stretches[trials.person] // counts[trials.person]
        unit = (stretches.cumsum() - stretches)[trials.person] + stretch
        return Trials(trials.table.with_columns(participant=pl.Series(unit).cast(pl.String)))

    @cached_property
    def sample(self) -> NDArray[np.bool_]:
        """The trials to learn from: all of them or, past MOST_TRIALS, those of some people drawn at random.

        Where that would leave few people, more are drawn, and only the start of each sitting is kept.
        """
        trials = self.trials
        if len(trials) <= MOST_TRIALS:
            return np.ones(len(trials), dtype=bool)
        order = np.random.default_rng([self.seed, MOST_TRIALS]).permutation(trials.participants)
        fitting = int((np.bincount(trials.person)[order].cumsum() <= MOST_TRIALS).sum())
        drawn = np.isin(trials.person, order[: max(fitting, FEWEST_SAMPLED_PEOPLE)])
        longest = (np.bincount(trials.earlier_trials[drawn]).cumsum() <= MOST_TRIALS).sum()
        return drawn & (trials.earlier_trials < longest)

    def _require_enough(self, threshold: float) -> None:
        trials = self.trials
        if self.these_people_only and len(trials) < max(LONG_SITTING * trials.participants, FEWEST_TRIALS_OF_FEW):
            raise TooLittleData(
                f"Too little data to train: that needs at least {FEWEST_PEOPLE} participants, and there are "
                f"{trials.participants}. Fewer will do if they have {LONG_SITTING} trials each and "
                f"{FEWEST_TRIALS_OF_FEW} in all."
            )
        activated = measures.activated(trials["response_1"], trials["response_2"], threshold)
        movers = "stretches of trials in which an answer changed" if self.these_people_only else None
        for count, fewest, what in (
            (len(trials), FEWEST_TRIALS, "trials"),
            (activated.sum(), FEWEST_ACTIVATED, "activated trials (in which the answer changed)"),
            (
                np.count_nonzero(np.bincount(self.by_unit.person[activated])),
                FEWEST_MOVERS,
                movers or "participants who changed an answer",
            ),
        ):
            if count < fewest:
                raise TooLittleData(
                    f"Too little data to train: that needs at least {fewest} {what}, and there are {count}."
                )
