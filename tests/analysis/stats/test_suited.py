import polars as pl
import pytest

from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.records.context import Condition, StudyContext
from analysis.stats.suited import for_model
from tests.analysis.arm_studies import arm, study

NOTHING = pl.lit(None, pl.Float64)


def arms_used(*arms, **conditions):
    return sorted(for_model(study(*arms), StudyContext(conditions=conditions)).trials.table["arm"].unique())


def test_the_papers_design_is_used_whole():
    trials = study(arm("a"), arm("b", "paper", seed=1).with_columns(timing=pl.lit("after"), display=pl.lit("marker")))
    assert for_model(trials).trials is trials and not for_model(trials).description


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"response_1": NOTHING, "advice_shown": NOTHING}, "without advice"),
        ({"response_1": NOTHING}, "without a first answer"),
        ({"advice_requested": True}, "with advice on request"),
        ({"display": pl.lit("words")}, "whose display gave no number"),
        (
            {"timing": pl.lit("after"), "advice_shown": pl.when(pl.col("advice").abs() > 0.5).then("advice_shown")},
            "from arms that withheld some advice",
        ),
    ],
)
def test_an_unsuited_arm_is_left_out_whole_with_its_reason(change, reason):
    unsuited = arm("b", seed=1).with_columns(**change)
    description = for_model(study(arm("a"), unsuited)).description
    assert description == f"The model and the policies use 192 of the 384 trials, in “a”. They leave out 192 {reason}."
    with pytest.raises(TooLittleData, match=reason):
        for_model(study(unsuited))


def test_conditions_are_pooled_unless_one_would_pass_for_the_effect_of_a_policy():
    explained = Condition(presentation="explained")
    assert arms_used(arm("a"), arm("b", seed=1), b=explained) == ["a", "b"]
    assert arms_used(arm("a", explores=True), arm("b", seed=1, explores=True), b=explained) == ["a", "b"]
    assert arms_used(arm("a"), arm("b", "paper", seed=1), arm("c", seed=2), b=explained, c=explained) == ["b", "c"]
    assert arms_used(arm("a"), arm("b", "paper", seed=1).with_columns(display=pl.lit("bar"))) == ["b"]


def test_two_advisers_are_never_pooled():
    assert arms_used(arm("a"), arm("b", people=20, seed=1), b=Condition(adviser="other")) == ["b"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"truth": 1, "estimate_2": 2}, "no policy for numeric estimates"),
        ({"label": "a", "choice_2": "b", "options": 4, "confidence_2": 0.5}, "more than two options"),
        ({"label": "a", "choice_2": "b", "options": 2}, "choices alone"),
    ],
)
def test_other_formats_get_no_policy(columns, words):
    with pytest.raises(TooLittleData, match=words):
        for_model(Trials.of(pl.DataFrame({"participant": "p", "position": 1} | columns)))
