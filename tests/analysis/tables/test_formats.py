"""Choices and estimates, and tables that could be misread."""

import numpy as np
import polars as pl
import pytest

from analysis.errors import InputError
from analysis.tables.trial_table import read_trials, read_trials_from

CHOICES = "participant,label,choice_1,advice_choice,choice_2"
SURE = "participant,label,choice_1,confidence_1,advice_choice,advice_confidence,choice_2,confidence_2"
ESTIMATES = "participant,truth,estimate_1,advice_estimate,estimate_2"
SLIDER = ["label", "response_1", "advice", "advice_shown", "response_2"]
AS_ANSWERS = {"response_1": "sure_1", "advice": "ai_sure", "response_2": "sure_2"}
AS_CHOICES = {"choice_1": "side_1", "advice_choice": "ai_side", "choice_2": "side_2"}
AS_CHOICES |= {"confidence_1": "sure_1", "advice_confidence": "ai_sure", "confidence_2": "sure_2"}


def read(text, **options):
    return read_trials(text.encode(), "trials.csv", **options)


def sides_and_confidences(rows, lowest=50, ones=0.5, right=0.7, seed=0):
    random = np.random.default_rng(seed)
    label = (random.random(rows) < ones).astype(int)
    columns = {"participant": np.arange(rows) // 10, "label": label}
    for side, sure in (("side_1", "sure_1"), ("ai_side", "ai_sure"), ("side_2", "sure_2")):
        columns[side] = np.where(random.random(rows) < right, label, 1 - label)
        columns[sure] = random.integers(lowest, 101, rows)
    return pl.DataFrame(columns)


def test_choices_are_read_however_they_are_typed():
    trials = read(f"{CHOICES}\na,B,b ,A,Ｂ.\na,C,1.0,c,1\nb,?,A,A,A\n", drop_incomplete=True)
    assert trials.format == "choice" and trials.left_out == {"no value in label": 1}
    assert trials.table.select("label", "choice_1", "advice_choice", "choice_2").rows() == [
        ("B", "B", "A", "B"),
        ("C", "1.0", "C", "1.0"),
    ]


def test_our_own_export_keeps_options_that_look_like_gaps_or_like_each_other():
    table = read(f"{CHOICES},timing,display,advice_seen\na,NaN,null,Co,CO,,,true\n").table
    assert table.select("label", "choice_1", "advice_choice", "choice_2").row(0) == ("NaN", "null", "Co", "CO")


@pytest.mark.parametrize(("ends", "cells"), [((25, 100), (25, 100, "62.5%")), ((7, 1), (7, 1, 4))])
def test_confidence_is_held_from_a_guess_to_certainty(ends, cells):
    table = read(SURE + "\na,A,B,{},C,{},A,{}".format(*cells), confidence_range=ends).table
    assert table.select(pl.col("^.*confidence.*$")).row(0) == (0, 1, 1, 0.5)


def test_two_options_with_confidence_are_the_sliders_scale_and_a_guess_keeps_its_side():
    text = f"{SURE}\na,cat,cat,50,dog,90,dog,60\na,dog,dog,100,dog,75,cat,55\n"
    rows = [(0, -0.01, 0.8, 0.8, 0.2), (1, 1, 0.5, 0.5, -0.1)]
    assert read(text, confidence_range=(50, 100)).table.select(SLIDER).rows() == rows
    flipped = read(text, confidence_range=(50, 100), positive_label="Cat")
    assert flipped.table.select(SLIDER).row(0) == (1, 0.01, -0.8, -0.8, -0.2) and not flipped.other_columns


def test_two_options_that_differ_by_item_do_not_give_the_label_away():
    pairs = [("1", "art", "baroque"), ("2", "modern", "baroque")] * 10
    rows = [f"\np{n},{right},{wrong},1,{right},1,{right},0.2,{item}" for n, (item, right, wrong) in enumerate(pairs)]
    table = read(f"{SURE},item{''.join(rows)}", confidence_range=(0, 1)).table
    assert table.select("label", "response_1", "response_2").rows()[:2] == [(0, 1, -0.2), (1, -1, 0.2)]


def test_an_item_whose_wrong_option_nobody_chose_does_not_always_get_label_1():
    rows = "".join(f"\na,x{n},x{n},1,x{n},1,x{n},1,{n},2" for n in range(60))
    assert 0.3 < read(f"{SURE},item,options{rows}", confidence_range=(0, 1))["label"].mean() < 0.7


def test_answers_that_are_all_at_the_ends_are_choices_with_no_confidence():
    header = "participant,label,response_1,advice,response_2\n"
    trials = read(header + "a,0,0,1,1\na,1,1,0,1\n" * 3, scale="probability")
    assert trials.format == "choice" and trials.table.select("choice_1", "advice_choice", "options").row(0) == (
        "0",
        "1",
        2,
    )
    assert not trials.table.select(pl.col("^.*confidence.*$").count()).sum_horizontal().item()
    assert read(header + "a,0,0,0.9,1\n" * 4, scale="probability").table["advice_confidence"][0] == 0.8


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ["1500", "1234.5", "900", "2000000"]),
        (",", ['"1,500"', '"1,234.5"', "$900", '"$2,000,000"']),
        (";", ["1.500", "1.234,5", "900 €", "2.000.000"]),
        (";", ["1 500", "1234,500", "900,0", "2'000'000"]),
    ],
)
def test_estimates_are_read_with_the_marks_that_their_table_uses(separator, cells):
    trials = read(ESTIMATES.replace(",", separator) + "\n" + separator.join(["a", *cells]))
    assert trials.table.select(trials.roles).row(0) == (1500, 1234.5, 900, 2e6)


def test_a_row_of_totals_is_no_trial_but_a_person_of_that_name_is():
    rows = f"{ESTIMATES}\na,1,2,3,4\na,2,3,4,(5)\nb,4,5,6,7\n"
    trials = read(f"{rows}Total,7,10,13,6\nMean,2.3,3.3,4.3,2\n")
    assert trials["estimate_2"].tolist() == [4, -5, 7] and trials.left_out == {"totals below the table": 2}
    assert len(read(f"{rows}Total,3,3,3,3\n")) == 4


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f'{ESTIMATES}\na,"1,500",2,3,4', {}, "comma that could mark thousands"),
        (f"{ESTIMATES}\na,1.500,2,3,4\na,900,2,3,4", {}, "point that could mark thousands"),
        (f"{ESTIMATES},advice_low,advice_high\na,1,2,3,4,5,4", {}, "above the interval's other end"),
        (ESTIMATES + "\na,250000,200,240,230" * 16, {}, "same unit"),
        (f"{ESTIMATES}\na,1,2,3,4", {"scale": "percent"}, "takes no --scale"),
        (f"{SURE}\na,A,B,80,C,80,A,80", {}, "--confidence-range"),
        (SURE + "\na,A,B,0.8,A,0.6,A,0.5" * 16, {}, "may hold probabilities"),
        (SURE + "\na,A,B,80,A,0.6,A,50\na,A,B,80,A,0.7,A,50" * 8, {"confidence_range": (0, 100)}, "--advice-conf"),
        (f"{SURE}\na,A,B,3,A,0.6,A,5", {"confidence_range": (1, 7)}, "--advice-confidence-range"),
        (f"{CHOICES},sure\na,A,B,C,A,80", {"confidence_range": (0, 100)}, "no column named confidence_1"),
        (CHOICES + "\na,1,A,B,A\na,2,B,B,B" * 8, {}, "written as the choices are"),
        (CHOICES + "".join(f"\na,{n},{n + 3},{n + 1},{n + 2}" for n in range(30)), {}, "estimated a number"),
        (CHOICES + "\na,0,1,1,1\na,1,2,2,2\na,2,3,3,3" * 10, {}, "written as the choices are"),
        (f"{CHOICES}\na,A,B,C,A", {"renames": {"response_1": "label", "choice_2": "label"}}, "different answer"),
        ("participant,label_1,first_1,ai_1,final_1,label_2,first_2,ai_2,final_2\na", {}, "one row for each person"),
        ('"",who,guess,hint\n1,a,3,5\n2,b,4,6\n', {}, "It has 'who', 'guess', 'hint'"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_what_could_be_misread_is_refused_with_its_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("rows", "remedy"), [("a,A,B,C,A\na,B,B,D,D\na,C,A,C,C", "choice_1"), ("a,150,200,170,180\n", "")]
)
def test_an_error_suggests_no_option_that_cannot_help(rows, remedy):
    with pytest.raises(InputError, match=remedy or "is not 0 or 1") as error:
        read(f"participant,label,response_1,advice,response_2\n{rows}")
    assert "--scale" not in str(error.value) and "--positive-label" not in str(error.value)


@pytest.mark.parametrize(
    ("rows", "lowest", "sides_kept"), [(600, 50, False), (20, 50, False), (600, 20, False), (600, 0, True)]
)
def test_confidences_that_were_mapped_as_answers_are_stopped(rows, lowest, sides_kept):
    table = sides_and_confidences(rows, lowest)
    sides = pl.col("^.*side.*$")
    named = table.with_columns(sides.replace_strict({0: "left", 1: "right"}))
    with pytest.raises(InputError, match="confidence without its side"):
        read_trials_from(named if sides_kept else table.drop("^.*side.*$"), columns=AS_ANSWERS, scale="percent")
    trials = read_trials_from(table, columns=AS_CHOICES, confidence_range=(lowest, 100))
    assert ((trials["response_2"] > 0) == trials["label"]).mean() == (table["side_2"] == table["label"]).mean()


@pytest.mark.parametrize(
    ("rows", "ones", "right"), [(600, 0.5, 0.5), (600, 0.95, 0.9), (600, 0.05, 0.9), (12, 0.5, 0.6)]
)
def test_sound_answers_pass_though_the_task_is_impossible_or_one_option_is_rare(rows, ones, right):
    for seed in range(5):
        table = sides_and_confidences(rows, 51, ones, right, seed).with_columns(
            pl.when(pl.col(side) == 1).then(sure).otherwise(100 - pl.col(sure)).alias(sure)
            for side, sure in (("side_1", "sure_1"), ("ai_side", "ai_sure"), ("side_2", "sure_2"))
        )
        assert len(read_trials_from(table, columns=AS_ANSWERS, scale="percent")) == rows


def test_confidences_that_are_mostly_low_are_stopped_too():
    table = sides_and_confidences(600, 0).drop("^.*side.*$").with_columns(pl.col("^.*sure.*$") ** 2 // 100)
    with pytest.raises(InputError, match="confidence without its side"):
        read_trials_from(table, columns=AS_ANSWERS, scale="percent")


def test_the_wrong_positive_label_is_stopped(shared_data):
    columns = {"participant": "participant_id", "label": "outcome", "advice": "AI_conf"}
    columns |= {"response_1": "human_conf", "response_2": "human_AI_conf"}
    path = shared_data / "card-game/original/group_A.csv"
    with pytest.raises(InputError, match="other label as `positive_label`"):
        read_trials_from(path, columns=columns, scale="percent", positive_label="Black")
