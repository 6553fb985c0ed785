import polars as pl
import pytest

from analysis.data.trials import Trials

SLIDER = pl.DataFrame(
    {
        "participant": ["a", "a", "b"],
        "arm": ["x", "y", "x"],
        "position": [1, 2, 1],
        "label": [1, 0, 1],
        "response_1": [0.2, None, -0.4],
        "advice": [0.5, 0.1, 0.3],
        "advice_shown": [0.5, None, 0.3],
        "response_2": [0.3, -0.2, 0.1],
    }
)


def test_a_table_without_the_newer_columns_keeps_the_hash_that_was_released():
    assert Trials.of(SLIDER).digest == "db01fcd659d675d490dd0bda5e321f7b819bd47a59f7f329a902a7c90424b656"
    assert Trials.of(SLIDER.with_columns(note=pl.lit("x"))).digest == Trials.of(SLIDER).digest
    for name in ("block", "factor_source"):
        assert Trials.of(SLIDER.with_columns(pl.lit("x").alias(name))).digest != Trials.of(SLIDER).digest


def test_other_columns_are_kept_as_text():
    trials = Trials.of(SLIDER.with_columns(site=pl.Series([1, None, 2]), factor_source=pl.lit("AI")))
    assert trials.other_columns == ["site", "factor_source"] and trials.factors == {"source": "factor_source"}
    assert trials.table["site"].to_list() == ["1", "", "2"]


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("slider", {"label": [1, 0], "advice_shown": [0.1, None], "response_2": [0.1, 0.2]}),
        ("choice", {"label": ["A", "B"], "advice_choice": ["A", None], "choice_2": ["A", "C"]}),
        ("estimate", {"truth": [3, 4], "advice_estimate": [2, None], "estimate_2": [5, 6]}),
    ],
)
def test_the_columns_tell_the_format(name, columns):
    trials = Trials.of(pl.DataFrame({"participant": ["a", "b"], "position": [1, 1], "item": ["i", "j"]} | columns))
    assert trials.format == Trials(trials.table.clear()).format == name
    assert trials.advice_seen.tolist() == [True, False] and trials.items == 2


def test_ratings_follow_their_people_and_arms():
    rows = [("a", "x", "s", "q", 1), ("a", "y", "s", "q", 2), ("a", "", "t", "q", 3), ("b", "x", "s", "q", 4)]
    ratings = pl.DataFrame(rows, ["participant", "arm", "scale", "question", "value"], orient="row")
    assert Trials.of(SLIDER, ratings).where(pl.col("arm") == "y").ratings["value"].to_list() == [2, 3]
