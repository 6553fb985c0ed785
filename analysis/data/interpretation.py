"""What only the whole of a table can tell: how many options there were, and which format suits its answers.

Files and studies both come through here. An import stores trials as they were given, since one batch may by chance
look like another format.
"""

import zlib
from dataclasses import replace

import polars as pl

from analysis.data.formats import ANSWER_SCHEMAS
from analysis.data.ratings import ratings_in
from analysis.data.trials import Trials, whole_hundredths

# Each of the slider's columns, with the choice and the confidence that make it.
SLIDER_SOURCES = {
    "response_1": ("choice_1", "confidence_1"),
    "advice": ("advice_choice", "advice_confidence"),
    "advice_shown": ("advice_choice", "advice_confidence_shown"),
    "response_2": ("choice_2", "confidence_2"),
}
CHOICES = ("label", "choice_1", "advice_choice", "choice_2")
# Two columns that a table of choices may have: the option with label 1, and the advice where it changed sides.
OPTION_1, CHOICE_SHOWN = "option_1", "advice_choice_shown"
DISPLAYS = ("marker", "percentage", "frequency", "words", "bar", "none")
# A guess still takes a side.
LEAST_CONFIDENCE = 0.01
FEWEST_TRIALS_OF_CHOICES = 4
# An item that was met this often has probably had most of its options chosen.
TRIALS_TO_SHOW_OPTIONS = 10
MAX_OPTIONS = 20


def interpreted(trials: Trials) -> Trials:
    ratings, columns = ratings_in(trials.table)
    if columns:
        trials = replace(trials, table=trials.table.drop(columns), ratings=pl.concat([trials.ratings, ratings]))
    if trials.format == "choice":
        table = _from_choices(with_option_counts(trials.table))
    elif trials.format == "slider" and _holds_only_sides(trials.table):
        table = _as_choices(trials.table)
    else:
        return trials
    return Trials.of(table, trials.ratings, trials.left_out)


def with_option_counts(choices: pl.DataFrame) -> pl.DataFrame:
    """Where the table does not say how many options there were, count those that it mentions."""
    if not choices["options"].has_nulls():
        return choices
    mentioned = _options_by_item(choices)
    count: int | None = mentioned["option"].n_unique()
    named = choices.select("item").filter(pl.col("item") != "")
    if count and count > 2 and named.height and named["item"].unique_counts().ge(TRIALS_TO_SHOW_OPTIONS).any():
        count = max(mentioned.filter(pl.col("item") != "")["item"].unique_counts())
    return choices.with_columns(pl.col("options").fill_null(pl.lit(count and max(count, 2), pl.Int64))).with_columns(
        options=pl.when(pl.col("options") <= MAX_OPTIONS).then("options")
    )


def _options_by_item(choices: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(choices.select("item", option=name).unique() for name in CHOICES).drop_nulls().unique()


def _from_choices(choices: pl.DataFrame) -> pl.DataFrame:
    """A choice between two options, with a confidence throughout, is an answer on the slider's scale."""
    shown = choices["advice_choice"]
    if CHOICE_SHOWN in choices.columns:
        shown = choices.select(pl.coalesce(pl.col(CHOICE_SHOWN).replace("", None), "advice_choice")).to_series()
    rest = choices.drop(OPTION_1, CHOICE_SHOWN, strict=False)
    gaps = (pl.col(choice).is_not_null() & pl.col(sure).is_null() for choice, sure in SLIDER_SOURCES.values())
    first, advice, advice_shown, final = gaps
    unfit = pl.col("options").ne_missing(2) | first | advice | (advice_shown & pl.col("advice_seen")) | final
    if choices.is_empty() or choices.select(unfit.any()).item():
        return rest.with_columns(advice_choice=shown)
    option_1 = _option_1(choices)

    def signed(choice: pl.Series, confidence: str) -> pl.Series:
        return ((choice == option_1).cast(pl.Float64) * 2 - 1) * choices[confidence].clip(LEAST_CONFIDENCE, 1)

    return rest.drop(*ANSWER_SCHEMAS["choice"]).with_columns(
        label=(choices["label"] == option_1).cast(pl.Int64),
        response_1=whole_hundredths(signed(choices["choice_1"], "confidence_1")),
        advice=signed(choices["advice_choice"], "advice_confidence"),
        advice_shown=whole_hundredths(signed(shown, "advice_confidence_shown")),
        response_2=whole_hundredths(signed(choices["choice_2"], "confidence_2")),
    )


def _option_1(choices: pl.DataFrame) -> pl.Series:
    """Unless the table says, the option whose name sorts last has label 1, whichever of the two is right."""
    if OPTION_1 in choices.columns and choices.select((pl.col(OPTION_1) != "").all()).item():
        return choices[OPTION_1]
    first, last = pl.min_horizontal(CHOICES), pl.max_horizontal(CHOICES)
    mentioned = _options_by_item(choices)
    if mentioned["option"].n_unique() <= 2:
        return choices.select(pl.repeat(last.max(), pl.len())).to_series()
    # Trials that share an item's name, or have none, may still have options of their own.
    if mentioned["item"].unique_counts().le(2).all():
        first, last = first.min().over("item"), last.max().over("item")
    # Where only the right option is ever mentioned, it would always sort last, so a hash of its name decides.
    is_odd = {name: zlib.crc32(name.encode()) % 2 == 1 for name in mentioned["option"].unique()}
    return choices.select(
        pl.when((first != last) | last.replace_strict(is_odd)).then(last).otherwise(pl.lit(""))
    ).to_series()


def _holds_only_sides(slider: pl.DataFrame) -> bool:
    """Whether every answer is at an end of the scale. Taking those for certainty would give a false log loss."""
    at_the_ends = pl.all_horizontal((pl.col("response_1", "response_2").abs() == 1).all())
    # A trial from our own survey names its display, and its people did have a slider.
    from_elsewhere = ~pl.col("display").is_in(DISPLAYS).any()
    return slider.height >= FEWEST_TRIALS_OF_CHOICES and slider.select(at_the_ends & from_elsewhere).item()


def _as_choices(slider: pl.DataFrame) -> pl.DataFrame:
    def side(value: pl.Expr) -> pl.Expr:
        return pl.when(value != 0).then((value > 0).cast(pl.Int64).cast(pl.String))

    advice = pl.coalesce("advice_shown", "advice")
    has_confidence = (pl.col("advice").abs() < 1).any()
    return slider.with_columns(
        pl.col("label").cast(pl.String),
        options=2,
        choice_1=side(pl.col("response_1")),
        advice_choice=side(advice),
        advice_confidence=pl.when(has_confidence & (advice != 0)).then(pl.col("advice").abs()),
        advice_confidence_shown=pl.when(has_confidence & (advice != 0)).then(pl.col("advice_shown").abs()),
        advice_seen=pl.col("advice_shown").fill_null(0) != 0,
        choice_2=side(pl.col("response_2")),
    ).drop(*SLIDER_SOURCES)
