from collections import Counter
from itertools import islice

import numpy as np
import pytest

from studies.protocol.trials.randomness import deal, stream


def test_no_two_purposes_share_a_number():
    purposes = ["order", "sides", "noise", "person draw", "trial draws"]
    numbers = [number for purpose in purposes for number in islice(stream(7, purpose, pool=40), 40)]
    assert len(set(numbers)) == 200


def test_the_numbers_that_stored_assignments_rest_on_never_change():
    assert (next(stream(1, "person draw")), next(stream(1, "trial draws"))) == pytest.approx((0.12255987, 0.57119307))
    assert [deal(1, 7, 3, hand) for hand in (0, 2, 9)] == [[2, 5, 4], [0, 3, 6], [2, 3, 1]]


@pytest.mark.parametrize(("pool", "size"), [(2, 1), (5, 4), (33, 32), (64, 32), (100, 32), (670, 32)])
def test_hands_repeat_no_item_and_keep_exposure_level_after_every_person(pool, size):
    exposure = np.zeros(pool)
    for number in range(120):
        hand = deal(3, pool, size, number)
        assert len(set(hand)) == len(hand) == size
        exposure[hand] += 1
        assert np.ptp(exposure) <= 1


def test_items_do_not_keep_meeting_the_same_items():
    hands = [deal(3, 320, 32, number) for number in range(200)]
    partners = Counter(item for hand in hands if 0 in hand for item in hand if item)
    assert len(partners) > 240
    assert max(partners.values()) < 10
