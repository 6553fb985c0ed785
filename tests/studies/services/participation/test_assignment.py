from collections import Counter

import pytest

from studies.models import Trial
from studies.services.participation.assignment import draw_arm
from studies.services.participation.places import dropped_out, holds_place
from tests.support.factories import make_study
from tests.support.survey import edit, fall_silent
from tests.support.walk import enter
from workers.services.reports import study_context


@pytest.mark.parametrize("weights", [{1: 1, 2: 1}, {1: 50, 2: 50}, {1: 2, 2: 1, 3: 1}, {1: 30, 2: 20}])
def test_arms_fill_in_proportion_and_in_no_fixed_order(weights):
    orders = set()
    for _ in range(10):
        order = []
        for _ in range(60):
            order.append(draw_arm(weights, Counter(order)))
        assert Counter(order) == {arm: 60 * weight // sum(weights.values()) for arm, weight in weights.items()}
        orders.add(tuple(order))
    assert len(orders) == 10


@pytest.mark.django_db
def test_a_live_study_follows_its_weights():
    study = make_study(items=1, arms=("baseline", "other"))
    edit(study, study.arms.filter(name="other"), weight=3)
    assert Counter(enter(study).go_to("belief").participant.arm.name for _ in range(8)) == {"baseline": 2, "other": 6}


@pytest.mark.django_db
def test_dropout_in_one_arm_frees_places_and_completions_even_out():
    study = make_study(items=1, arms=("baseline", "leaky"), places=24, recruitment="open_link")
    in_leaky = 0
    while (walker := enter(study)).page.forms:
        is_leaky = walker.go_to("belief").participant.arm.name == "leaky"
        in_leaky += is_leaky
        if is_leaky and in_leaky % 5 in (1, 3):
            fall_silent(walker)
        else:
            walker.finish()

    def by_arm(condition):
        return Counter(study.participants.filter(condition).values_list("arm__name", flat=True))

    assert "full" in walker.page.title
    assert by_arm(holds_place(study)) == {"baseline": 12, "leaky": 12}
    assert by_arm(dropped_out(study)) == {"leaky": 8}
    flow = study_context(study).flow
    assert (flow["leaky"].assigned, flow["leaky"].dropped_out, flow["baseline"].dropped_out) == (20, 8, 0)


@pytest.mark.django_db
def test_every_arm_sees_every_item_equally_often_and_a_dropouts_items_are_dealt_again():
    study = make_study(items=10, trials_per_participant=4, arms=("baseline", "other"))
    for number in range(12):
        walker = enter(study).go_to("belief")
        if number in (1, 6):
            fall_silent(walker)
        else:
            walker.finish()
    exposure = Counter(Trial.objects.values_list("arm", "item"))
    assert (len(exposure), set(exposure.values())) == (20, {2})
