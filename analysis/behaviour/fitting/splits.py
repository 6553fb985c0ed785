"""How participants are divided. A split depends only on the seed and the number of people."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FOLDS = 5
# A member that learns from a resample meets only 63% of the people, so more are needed to predict as well.
FOLD_MEMBERS, RESAMPLED_FOLD_MEMBERS = 3, 5
HALVES = ("first half", "second half")
# The spread between members is the model's share of an interval, so the halves' ensembles are larger.
HALF_MEMBERS = 6


@dataclass(frozen=True)
class Part:
    """The people whom one ensemble learns from."""

    people: NDArray[np.bool_]
    members: int
    seed: tuple[int, ...]
    resampled: bool = True  # each member learns from a bootstrap sample of the people, and not from nearly all of them


def groups(members: int, count: int, seed: int) -> NDArray[np.int64]:
    """Deal people or items into equal groups at random."""
    return np.random.default_rng([seed, count]).permutation(members) % count


def fold_parts(fold: NDArray[np.int64], used: NDArray[np.bool_], seed: int, *, resampled: bool) -> dict[str, Part]:
    """From each person's fold, and whether they are learnt from at all."""
    members = RESAMPLED_FOLD_MEMBERS if resampled else FOLD_MEMBERS
    return {
        f"fold {index}": Part(used & (fold != index), members, (seed, FOLDS, index), resampled)
        for index in range(FOLDS)
    }


def half_parts(people: int, seed: int) -> dict[str, Part]:
    """Two halves that share nobody, to choose a policy on one and score it on the other."""
    half = groups(people, len(HALVES), seed)
    return {name: Part(half == index, HALF_MEMBERS, (seed, len(HALVES), index)) for index, name in enumerate(HALVES)}
