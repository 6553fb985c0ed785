"""Whether the trials show, with no model at all, that people respond to the AI's confidence.

A network always leans a little on an input that means nothing, and every network trained this way leans alike, so
neither halves nor resampling reveal it. Until this test passes, intervals also cover people who ignore confidence.
"""

import numpy as np
import polars as pl
from scipy.special import fdtrc

from analysis.behaviour.models.observations import Observations
from analysis.data.trials import Trials

LEVEL = 0.01


def confidence_matters(trials: Trials, seen: Observations) -> bool:
    """Among like trials, does surer advice go with more activation or another change? Hotelling's test over people."""
    advice = seen.situation.advice.double().numpy()
    table = trials.table.select(
        "task",
        person=seen.person,
        first=seen.situation.first.numpy(),
        side=np.sign(advice),
        confidence=abs(advice),
        activated=seen.activated.double().numpy(),
        change=seen.change.double().numpy(),
    )
    like = ("task", "side", (pl.col("first") * 20 - 0.01).ceil())
    values = pl.col("confidence", "activated", "change")
    centred = table.with_columns((values - values.mean().over(like)).round(6))
    products = (
        (pl.col("confidence") * pl.col(response) * (pl.col("side") == side)).sum().alias(f"{response} {side}")
        for response in ("activated", "change")
        for side in (-1, 1)
    )
    scores = centred.group_by("person").agg(products).sort("person").drop("person").to_numpy()
    covariance, mean, people = np.cov(scores.T), scores.mean(axis=0), len(scores)
    if not (rank := np.linalg.matrix_rank(covariance, tol=1e-12)):
        return False
    distance = people * mean @ np.linalg.pinv(covariance) @ mean
    return bool(fdtrc(rank, people - rank, distance * (people - rank) / (rank * (people - 1))) < LEVEL)
