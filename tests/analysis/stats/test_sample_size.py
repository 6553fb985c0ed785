import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import hacal
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.plan import PlannedContrast
from analysis.records.sample_size import Noise, Pilot, SizePlan, Stated, Variation
from analysis.settings import Settings
from analysis.stats.comparing.design import Design
from analysis.stats.sample_size import starting_values
from analysis.stats.sample_size.advice import Planner
from analysis.stats.sample_size.assumptions import Assumptions
from analysis.stats.sample_size.layout import ArmLayout, Cohort, Layout
from analysis.stats.sample_size.pilot import measure_pilot
from benchmarks.sample_size import CASES, check

ONLY_PEOPLE = {"people": 0.2, "trials": 0, "items": 0, "effect_over_items": 0, "effect_over_people": 0}


def between(*weights, items=100, scope="new-items", **arm):
    names = "abcd"[: len(weights)]
    cohorts = [Cohort(weight, {name: 20}) for name, weight in zip(names, weights, strict=True)]
    return Layout(dict.fromkeys(names, ArmLayout(items, **arm)), cohorts, items, scope)


def planner(layout, *contrasts, effect=0.1, outcome="weight-of-advice", **stated):
    plan = SizePlan(smallest_effect=effect, outcome=outcome, stated=Stated(**stated))
    planned = [
        PlannedContrast(name="", weights=dict(zip("abcd", each, strict=False))) for each in contrasts or [(-1, 1)]
    ]
    return Planner(layout, Assumptions.of(plan, "slider"), planned)


def test_it_agrees_with_the_textbook_t_tests():
    # Cohen's d of 0.5 takes 64 people in each of two groups, or 34 pairs. Adjusting for order costs three more.
    assert planner(between(1, 1, scope="these-items"), **ONLY_PEOPLE).places == 128
    within = replace(between(1, 1, scope="these-items"), cohorts=[Cohort(1, {"a": 10, "b": 10})] * 2)
    assert planner(within, **ONLY_PEOPLE | {"effect_over_people": 0.2}).places == 38


def test_interactions_further_arms_and_uneven_weights_need_more_people():
    def places(weights, *contrasts):
        return planner(between(*weights, scope="these-items"), *contrasts, **ONLY_PEOPLE).places

    assert places([1] * 4, (1, -1, -1, 1)) == pytest.approx(4 * places([1] * 4, (-0.5, -0.5, 0.5, 0.5)), rel=0.05)
    assert places([1, 3], (-1, 1)) == pytest.approx(128 * 4 / 3, rel=0.05)
    # At the level of 0.025, it takes 78 in each group.
    assert places([1] * 3, (-1, 1, 0), (-1, 0, 1)) == pytest.approx(3 * 78, abs=3)


def test_where_no_number_of_people_is_enough_it_advises_items():
    few = planner(between(1, 1, items=20), effect=0.05, effect_over_items=0.15)
    assert few.places is None
    more = few.with_enough_items
    assert more.layout.items > 2.8**2 * 3**2
    assert more.power(more.places) >= 0.8 > more.power(more.places - 2)
    assert planner(between(1, 1, items=20, scope="these-items"), effect=0.05, effect_over_items=0.15).places


def test_an_effect_too_small_for_any_study_gets_no_advice():
    hopeless = planner(between(1, 1), effect=1e-4)
    assert (hopeless.places, hopeless.with_enough_items) == (None, None)
    assert 100 in hopeless.table(100)[1]


def test_an_outcome_that_few_items_define_needs_more():
    def places(share):
        return planner(between(1, 1, item_share=share), outcome="over-reliance").places

    assert places(0.2) > 2 * places(1)
    assert places(0.01) is None


def test_the_lab_overrides_the_pilot_and_a_small_pilot_moves_a_starting_value_little():
    noise = Noise(people=0.3, trials=0.4, items=0.1)
    known = {
        "name": "p",
        "simulated": False,
        "people": 20,
        "items": 20,
        "noise": noise,
        "adjusted": noise,
        "defined": 1,
    }

    def assumed(variance, error, shown=0, **stated):
        pilot = Pilot(**known, largest_effect=shown, effect_over_items=Variation(variance=variance, error=error))
        plan = SizePlan(smallest_effect=0.1, outcome="agreement", pilot=pilot, stated=Stated(**stated))
        return Assumptions.of(plan, "slider")

    assert assumed(0.04, 0.2).effect_over_items == pytest.approx(0.1, rel=0.05)
    assert assumed(0.04, 0.001).effect_over_items == pytest.approx(0.2, rel=0.05)
    assert assumed(0, 0.001).effect_over_items == 0.1
    assert assumed(0, 0.001, shown=0.15).effect_over_items < 0.03
    own = assumed(0.04, 0.001, people=0.05, effect_over_items=0)
    assert (own.adjusted.people, own.adjusted.trials, own.effect_over_items) == (0.05, 0.4, 0)
    assert (own.sources["people"], own.sources["trials"]) == ("stated", "pilot")


def test_sure_and_wrong_advice_in_a_pilot_makes_a_gain_in_log_loss_vary_more():
    def multiple(case):
        # A small pool often lacks such items.
        pilot = case.pilot(case.study(0, 800, 2000).where(pl.col("arm") == "a"))
        plan = SizePlan(smallest_effect=0.03, outcome="log-loss", pilot=pilot)
        return Assumptions.of(plan, "slider").effect_over_items / 0.03

    assert multiple(CASES["log loss"]) == pytest.approx(3)
    assert multiple(CASES["skewed log loss"]) > 1.1 * multiple(CASES["log loss"])


def timed(people, items, trials, seed=0):
    """Log times with known parts. Each person meets both arms."""
    rng = np.random.default_rng(seed)
    item = rng.permuted(np.tile(np.arange(items), (people, 1)), axis=1)[:, :trials].ravel()
    person, arm = np.repeat(np.arange(people), trials), rng.integers(2, size=people * trials)
    level = 0.4 * rng.normal(size=people)[person] + 0.3 * rng.normal(size=items)[item] + 0.5 * rng.normal(size=len(arm))
    level += 0.2 * rng.normal(size=(items, 2))[item, arm] + 0.15 * rng.normal(size=(people, 2))[person, arm]
    columns = {"participant": person, "item": item, "arm": arm, "response_2_ms": 9000 * np.exp(level)}
    same = dict.fromkeys(("response_1", "advice", "advice_shown", "response_2"), 0.5) | {"label": 1}
    return Design.of(Trials.of(pl.DataFrame(columns).with_columns(**same)), Settings())


def test_a_pilot_recovers_known_parts():
    pilot = measure_pilot(timed(400, 200, 40), "time", name="")
    found = [pilot.noise.people, pilot.noise.items, pilot.noise.trials]
    assert found == pytest.approx([math.hypot(0.4, 0.15), math.hypot(0.3, 0.2), 0.5], rel=0.12)
    assert pilot.effect_over_items.variance == pytest.approx(2 * 0.2**2, rel=0.25)
    assert pilot.effect_over_people.variance == pytest.approx(2 * 0.15**2, rel=0.25)


@pytest.mark.parametrize(
    ("sizes", "outcome", "message"),
    [
        ((2, 20, 20), "time", "at least 6 people"),
        ((30, 20, 1), "time", "too few people answered several items"),
        ((30, 20, 10), "accuracy", "the same value"),
        ((30, 20, 10), "over-reliance", "no trials that measure over-reliance"),
    ],
)
def test_a_pilot_that_cannot_tell_is_refused(sizes, outcome, message):
    with pytest.raises(InputError, match=message):
        measure_pilot(timed(*sizes), outcome, name="")


@pytest.mark.slow
def test_the_starting_values_are_those_of_the_public_studies(shared_data):
    # A card is drawn afresh in each trial, whereas an item of ours has one label.
    cards = pl.read_csv(shared_data / "card-game/trials.csv", infer_schema_length=None)
    studies = {
        "slider": hacal.read_trials(cards.with_columns(item=pl.format("{} {}", "item", "label"))),
        "choice": hacal.read_trials(shared_data / "quiz/trials.csv", confidence_range=(25, 100)),
        "estimate": hacal.read_trials(shared_data / "house-prices/trials.csv"),
    }
    for (answer_format, name), rows in starting_values.MEASURED.items():
        design = Design.of(studies[answer_format], Settings())
        outcome = name if name != "change" else "error" if answer_format == "estimate" else "accuracy"
        pilot = measure_pilot(design, outcome, name="", of_change=name == "change")
        found = np.array([list(dict(each).values()) for each in (pilot.noise, pilot.adjusted)])
        assert found / (design.typical_error if outcome == "error" else 1) == pytest.approx(np.array(rows), abs=0.006)


def test_a_study_of_the_advised_size_has_the_power():
    found = check(CASES["effect varies over items"], "known", 100)
    assert found["achieved"] == pytest.approx(found["promised"], abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["over-reliance", "by trial", "2 x 2, interaction", "estimates, error"])
def test_known_variation_gives_the_power_and_a_tiny_pilot_errs_toward_more(case):
    known, piloted = check(CASES[case], "known", 150), check(CASES[case], "tiny pilot", 60)
    assert known["achieved"] == pytest.approx(known["promised"], abs=0.1)
    assert piloted["achieved"] > piloted["promised"] - 0.1
    assert known["people"] < piloted["people"] < 3 * known["people"]
