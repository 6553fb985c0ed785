"""How much people and items vary, which decides how large a policy's validation study must be."""

import numpy as np

from analysis.behaviour.fitting.replay import BETTER, COLUMN
from analysis.behaviour.optimising.estimator import Estimator, Scored
from analysis.records.fitted import Variation
from analysis.stats.comparing.effects import variance_between_people


def variation(estimator: Estimator, scored: Scored) -> Variation:
    trials, column = estimator.trials, COLUMN[estimator.settings.objective]
    # A trial's outcome in an arm is what the model expects there, plus the miss that it really had.
    outcome = estimator.identity + BETTER * scored.by_trial / 2 + estimator.misses
    as_the_model_scores = estimator.settings.model_copy(update={"midpoint": "half"})
    people = variance_between_people(outcome[:, column], estimator.settings.objective, trials, as_the_model_scores)
    # Where items have no names, equal advice with another label is surely another item.
    item = 2 * trials.item + trials["label"].astype(np.int64)
    item_means = np.bincount(item, scored.by_trial[:, column]) / np.maximum(np.bincount(item), 1)
    return Variation(people=people, items=item_means[item].var())
