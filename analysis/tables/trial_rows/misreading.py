"""Signs that every cell can be read, but that the columns do not mean what they were taken to mean."""

import math
from collections.abc import Sequence

import polars as pl

from analysis.data.formats import ROLES
from analysis.data.interpretation import CHOICES, MAX_OPTIONS
from analysis.errors import InputError
from analysis.tables.options import ReadOptions
from analysis.tables.reader import Table
from analysis.tables.scales import ROWS_TO_DOUBT, Scale
from analysis.tables.sheet import quoted

# A batch of sound trials that is smaller than this can look like chance.
ROWS_TO_JUDGE = 100
CHANCE_KAPPA = 0.1
TIMES_APART = 100
AS_ESTIMATES = f"If people estimated a number, map {', '.join(ROLES['estimate'])} with --column."


def check_scale(frame: pl.DataFrame, names: Sequence[str], scale: Scale | None) -> None:
    highest = frame.select(pl.max_horizontal(names).max()).item()
    if scale == "percent" and frame.height >= ROWS_TO_DOUBT and highest <= 10:
        remedy = "Set --scale to probability." if highest <= 1 else as_choice_and_confidence("1:7")
        raise InputError(f"No answer or advice is above {highest:g}, so they are not percentages. {remedy}")


def check_signs(table: Table, signed: pl.DataFrame, options: ReadOptions) -> None:
    """Stop if the answers seem to be confidences alone, which say how sure people were but not of what."""
    label, final = signed["label"], signed["response_2"]
    high = _mean((final > 0).filter(final != 0))
    if signed.height < 2 or _kappa(final, label) > CHANCE_KAPPA:
        return
    accuracy, advice_accuracy = _accuracy(final, label), _accuracy(signed["advice"], label)
    advice_is_chance = not _kappa(signed["advice"], label) > CHANCE_KAPPA
    sides = _columns_of_sides(table)
    if signed.height < ROWS_TO_JUDGE:
        all_high = signed.height >= ROWS_TO_DOUBT and _mean(signed["advice"] >= 0) >= 0.95
        evidence = all_high or bool(sides) or signed.height >= 2 * ROWS_TO_DOUBT
        unsigned = evidence and high >= 0.95 and accuracy <= 0.7 and advice_is_chance and advice_accuracy <= 0.7
    else:
        # A sound study with a common option also has many high answers, but then as many labels of 1.
        lopsided = high >= (0.6 if advice_is_chance else 0.98) and high - _mean(label) >= 0.1
        has_sides = any(accuracy + 0.1 < share < 1 for share in sides.values())
        # Answers that take sides mirror each other about the midpoint, if neither option is the commoner.
        skewed = abs(_mean(label) - 0.5) < 0.1 and _asymmetry(final) > 0.1 + 2 / math.sqrt(signed.height)
        unsigned = lopsided or (advice_is_chance and (has_sides or skewed))
    if not unsigned:
        return
    advice = "" if math.isnan(advice_accuracy) else f" and the advice {advice_accuracy:.0%}"
    named = f" Sides may be in {', '.join(map(quoted, list(sides)[:4]))}." if sides else ""
    raise InputError(
        f"Read this way, people are right {accuracy:.0%} of the time{advice}. "
        f"The column {table.heading('response_2')} probably holds a confidence without its side.{named} "
        f"{as_choice_and_confidence('50:100' if options.scale == 'percent' else '0.5:1')} "
        "If the answers do take sides, write them from -1 to 1."
    )


def check_positive_label(signed: pl.DataFrame, positive: str) -> None:
    kappas = [_kappa(signed[name], signed["label"]) for name in ("advice", "response_2")]
    if signed.height >= ROWS_TO_JUDGE and all(kappa < -2 * CHANCE_KAPPA for kappa in kappas):
        raise InputError(
            f"If high answers point to {quoted(positive)}, both people and the advice do far worse than chance. "
            "Give the other label as --positive-label. If they really did so badly, write the labels as 0 and 1."
        )


def check_options(frame: pl.DataFrame) -> None:
    """Stop if the label names its options in one way, and the choices in another."""
    labels = set(frame["label"].unique())
    are_numbers = not frame["choice_2"].unique().cast(pl.Float64, strict=False).has_nulls()
    if are_numbers and frame["choice_2"].n_unique() > MAX_OPTIONS and _mean(frame["choice_2"] == frame["label"]) < 0.1:
        raise InputError(f"The choices are numbers that seldom equal the label. {AS_ESTIMATES}")
    for name in CHOICES[1:]:
        chosen = set(frame[name].drop_nulls().unique())
        enough = frame[name].count() >= ROWS_TO_DOUBT and len(chosen) > 1
        if enough and (labels.isdisjoint(chosen) or _is_one_off(labels, chosen, frame[name].count())):
            ours, theirs = (", ".join(map(quoted, sorted(texts)[:5])) for texts in (labels, chosen))
            raise InputError(
                f"The labels include {ours}, but {name} holds {theirs}. The label must be the right option, "
                "written as the choices are."
            )


def check_units(table: Table, frame: pl.DataFrame) -> None:
    """Stop if the truth seems to be in one unit, and the advice or the final estimates in another."""
    for name in ROLES["estimate"][2:]:
        ratios = (frame[name] / frame["truth"]).abs()
        ratios = ratios.filter(ratios.is_finite() & (ratios > 0))
        # People can be wildly wrong, but not all of them by about the same factor.
        if len(ratios) >= ROWS_TO_DOUBT and max(_mean(ratios > TIMES_APART), _mean(ratios < 1 / TIMES_APART)) > 0.9:
            raise InputError(
                f"The columns {table.heading(name)} and {table.heading('truth')} differ by a factor of over "
                f"{TIMES_APART} in nearly every row. Put them in the same unit."
            )


def as_choice_and_confidence(example: str) -> str:
    return (
        "If a side and a confidence are in separate columns, map choice_1, confidence_1, advice_choice, "
        f"advice_confidence, choice_2 and confidence_2 with --column, and give --confidence-range, such as {example}, "
        "with no --scale."
    )


def _columns_of_sides(table: Table) -> dict[str, float]:
    """The unread columns of two values that go with the label, and how often each agrees with it."""
    labels, sides = table.cells("label"), {}
    is_first_label = (labels == labels.first(ignore_nulls=True)).cast(pl.Int64)
    for place, heading in enumerate(table.sheet.header):
        cells = table.sheet.column(place)
        if place not in table.found.values() and cells.drop_nulls().n_unique() == 2:
            same_words = set(cells.drop_nulls().unique()) <= set(labels.unique())
            side = (cells == cells.first(ignore_nulls=True)).cast(pl.Int64) * 2 - 1
            # In a few rows, some column of any other two values will go with the label by chance.
            if same_words or (len(cells) >= ROWS_TO_JUDGE and abs(_kappa(side, is_first_label)) > 3 * CHANCE_KAPPA):
                share = _accuracy(side, is_first_label)
                sides[heading] = max(share, 1 - share)
    return sides


def _is_one_off(labels: set[str], chosen: set[str], rows: int) -> bool:
    """Whether one counts the options from 0 and the other from 1."""
    if rows < 10 * len(labels) or not all(text.isdecimal() for text in labels | chosen):
        return False
    return any({int(text) + step for text in labels} == set(map(int, chosen)) for step in (-1, 1))


def _mean(values: pl.Series) -> float:
    return float(values.drop_nulls().cast(pl.Float64).to_numpy().mean()) if values.count() else math.nan


def _asymmetry(signed: pl.Series) -> float:
    """The largest gap between the shares of answers beyond the same distance on either side."""
    return max(abs(_mean(signed > distance / 10) - _mean(signed < -distance / 10)) for distance in range(10))


def _accuracy(signed: pl.Series, label: pl.Series) -> float:
    return _mean(((signed > 0) == (label == 1)).filter(signed != 0))


def _kappa(signed: pl.Series, label: pl.Series) -> float:
    """Cohen's kappa between the side taken and the label. It is 0 where the side says nothing about the label."""
    taken = signed.fill_null(0) != 0
    high, ones = _mean(signed.filter(taken) > 0), _mean(label.filter(taken))
    chance = high * ones + (1 - high) * (1 - ones)
    return 1.0 if chance == 1 else (_accuracy(signed, label) - chance) / (1 - chance)
