"""Exploration: showing confidence re-shaped at random, so that its effect on people can be estimated.

A draw is the log of a factor on the advice's log odds, so 0 changes nothing. Each person gets one draw for their whole
sitting, which shows what people do once they are used to a policy. Each trial adds a smaller one, for precision.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from analysis.data.scale import Floats, hundredths
from analysis.policies.kinds import NEARLY_CERTAIN, evidence

PERSON_SPREAD, TRIAL_SPREAD = 1.5, 0.3


def person_draw(uniform: Any) -> Any:
    """A person's draw, from a random number between 0 and 1. Takes a float or an array."""
    return np.round(PERSON_SPREAD * (2 * uniform - 1), 3) + 0.0


def trial_draw(uniform: Any) -> Any:
    """A trial's draw, from a random number between 0 and 1. Takes a float or an array."""
    return np.round(TRIAL_SPREAD * (2 * uniform - 1), 3) + 0.0


def explore(shown: Any, draw: Any) -> Any:
    """Re-shape a policy's output by the sum of the two draws. Takes floats or arrays on the -1 to 1 scale.

    The result is in whole hundredths. It keeps the side, and is never made to look certain.
    """
    confidence = np.tanh(np.exp(draw) * evidence(np.abs(shown)))
    limited = np.minimum(np.maximum(confidence, 0.01), np.maximum(np.abs(shown), NEARLY_CERTAIN))
    return hundredths(np.sign(shown) * limited) / 100 + 0.0


def explore_rows(shown: Floats, participant: pl.Series, position: pl.Series | None, seed: int) -> pl.DataFrame:
    """Explore outside a study. Gives `advice_shown`, `person_draw` and `trial_draw` for each row.

    A person's draw follows from the seed and their id, so it is the same in every call. Without positions, a person's
    rows are counted from 1. The advice enters a trial's draw too, so that calls with one row each still vary.
    """
    rows = pl.DataFrame({"person": participant.cast(pl.String), "shown": hundredths(shown).astype(np.int64)})
    counted = pl.int_range(1, pl.len() + 1).over("person") if position is None else position
    keys = rows.select("person", trial=pl.concat_str("person", counted, "shown", separator="\n"))
    people = keys["person"].unique()
    own = keys["person"].replace_strict(people, person_draw(_uniforms(people, seed)), return_dtype=pl.Float64)
    each = trial_draw(_uniforms(keys["trial"], seed))
    columns = {"advice_shown": explore(shown, own.to_numpy() + each), "person_draw": own, "trial_draw": each}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.Float64))


def _uniforms(keys: Iterable[str], seed: int) -> Floats:
    """A hash stands in for a random stream, since it gives the same number on every machine and in every release."""
    digests = b"".join(blake2b(f"{seed}\n{key}".encode(), digest_size=4).digest() for key in keys)
    return (np.frombuffer(digests, ">u4") + 0.5) / 2**32
