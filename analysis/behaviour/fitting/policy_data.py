"""The trials as the models that choose and score policies see them."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from analysis.behaviour.fitting import splits
from analysis.behaviour.fitting.ensemble import POLICY_ARCHITECTURES, Fitted, fit_ensembles
from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.models.observations import Observations
from analysis.data.trials import Trials
from analysis.records.fitted import Randomised
from analysis.settings import Progress, Settings
from analysis.stats.randomisation import LEAST_SPREAD, departures, held_fixed, what_was_randomised


@dataclass(frozen=True)
class PolicyData:
    source: Selection  # the trials that are used, under their own names
    trials: Trials  # the same rows, with each unit as a participant
    left_out: int  # of people who did far more trials than is usual
    is_sample: bool
    randomised: Randomised
    seen: Observations
    halves: dict[str, splits.Part]

    @classmethod
    def of(cls, selection: Selection, settings: Settings) -> Self:
        is_sample = not selection.sample.all()
        sample = selection.trials.where(selection.sample) if is_sample else selection.trials
        source = Selection(sample if selection.these_people_only else sample.usual_sittings(), settings.seed)
        trials, randomised = source.trials, what_was_randomised(source.trials, settings.randomised)
        if source.these_people_only:
            trials = _with_people_held_fixed(source)
            varied = held_fixed(departures(trials, trials["advice_shown"])[:, None], trials).std() > LEAST_SPREAD
            randomised = "within_people" if randomised != "no" and varied else "no"
        return cls(
            source=source,
            trials=trials,
            left_out=len(sample) - len(trials),
            is_sample=is_sample,
            randomised=randomised,
            seen=Observations.for_policy(trials, settings.activation_threshold, randomised),
            halves=splits.half_parts(trials.participants, settings.seed),
        )

    def fit(self, settings: Settings, progress: Progress) -> Fitted:
        return fit_ensembles(POLICY_ARCHITECTURES[settings.model], self.seen, self.halves, progress)


def _with_people_held_fixed(source: Selection) -> Trials:
    """A few people's draws cannot be told from their characters, so only what varied within a person may count.

    Regressions hold the task fixed, so each person's trials become a task of their own. The items stay as they were.
    """
    trials = source.trials
    renamed = {"task": trials.task * trials.participants + trials.person, "item": trials.item}
    return Trials(source.by_unit.table.with_columns(pl.Series(*each).cast(pl.String) for each in renamed.items()))
