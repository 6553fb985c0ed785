"""Random choices that can be repeated: a stream of numbers for each purpose, and a deck that deals items evenly."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from random import Random


def stream(seed: int, purpose: str, pool: int = 0) -> Iterator[float]:
    """Random numbers from 0 to 1 for one purpose. Drawing more for one purpose never changes those of another.

    Order, sides and noise each take fixed places in the seed's own sequence, after one another, for a pool of this
    many items. Stored seeds depend on those places, so they must not change. Any other purpose is seeded by its name.
    """
    places = {"order": (0, pool, 1), "sides": (pool, None, 2), "noise": (pool + 1, None, 2)}.get(purpose)
    # Only `random()` is promised to give the same numbers in every version of Python.
    numbers = iter(Random(seed if places else f"{purpose} {seed}").random, None)
    return islice(numbers, *places) if places else numbers


def deal(seed: int, pool: int, size: int, hand: int) -> list[int]:
    """The places in the pool of one hand's items. Hands are numbered from 0, and none holds an item twice.

    The pool is shuffled and dealt out, again and again, so items' counts never differ by more than one.
    """
    # After this many hands, a hand ends exactly where a shuffle does, so earlier shuffles no longer matter.
    cycle, number = divmod(hand, pool // math.gcd(pool, size))
    deck: list[int] = []
    while len(deck) < (number + 1) * size:
        shuffled = _shuffled(seed, pool, cycle, len(deck) // pool)
        # Complete a hand that the last shuffle left unfinished with items that it does not already hold.
        held = set(deck[len(deck) - len(deck) % size :])
        completing = dict.fromkeys(islice((item for item in shuffled if item not in held), size - len(held)))
        deck += [*completing, *(item for item in shuffled if item not in completing)]
    return deck[number * size : (number + 1) * size]


@lru_cache(maxsize=256)
def _shuffled(seed: int, pool: int, cycle: int, shuffle: int) -> list[int]:
    numbers = stream(seed, f"deck {cycle} {shuffle}")
    return sorted(range(pool), key=lambda _: next(numbers))
