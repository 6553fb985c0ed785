"""Which trials the behaviour model and the policies can use."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.scale import hundredths
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.records.context import Condition, StudyContext

WITHOUT_A_NUMBER = ("words", "none")


@dataclass(frozen=True)
class Suited:
    trials: Trials
    left_out: dict[str, int]  # trials, by the first reason that applies to them

    @property
    def description(self) -> str:
        """Empty where every trial is used."""
        if not self.left_out:
            return ""
        arms = self.trials.table["arm"].unique().sort()
        where = f", in {', '.join(f'“{arm}”' for arm in arms)}" if 0 < len(arms) <= 8 and "" not in arms else ""
        total = len(self.trials) + sum(self.left_out.values())
        return (
            f"The model and the policies use {len(self.trials):,} of the {total:,} trials{where}. "
            f"They leave out {_reasons(self.left_out)}."
        )


def for_model(trials: Trials, context: StudyContext | None = None) -> Suited:
    """The trials with an answer, then advice with a number, then a second answer. Raises if there are none."""
    if trials.format != "slider":
        raise TooLittleData(_no_policy(trials))
    keep, left_out = np.ones(len(trials), dtype=bool), {}

    def leave_out(reason: str, rows: NDArray[np.bool_]) -> None:
        if count := int((keep & rows).sum()):
            left_out[reason] = count
            keep[rows] = False

    for reason, rows in _unsuited().items():
        leave_out(reason, trials.table.select(rows).to_series().to_numpy())
    if keep.any():
        unlike = _unlike_the_rest(trials, keep, (context or StudyContext()).conditions)
        leave_out("from conditions that cannot be pooled with these", unlike)
    if left_out and not keep.any():
        raise TooLittleData(
            "The model needs trials with a first answer, then advice that shows its confidence, then a second answer. "
            f"Here there are only {_reasons(left_out)}."
        )
    return Suited(trials.where(keep) if left_out else trials, left_out)


def _unsuited() -> dict[str, pl.Expr]:
    unseen, timing = pl.col("advice_shown").is_null(), pl.col("timing")
    # The trials that remain of such an arm were picked by the person or by a rule, so they are no fair sample.
    on_request = (timing == "on_request") | pl.col("advice_requested").is_not_null()
    withheld = (unseen & timing.is_in(["after", "after_wait", "together"])).any().over("arm")
    return {
        "with advice on request": on_request,
        "from arms that withheld some advice": withheld,
        "without advice": unseen | pl.col("advice").is_null(),
        "without a first answer": pl.col("response_1").is_null(),
        "whose display gave no number": pl.col("display").is_in(WITHOUT_A_NUMBER),
    }


def _unlike_the_rest(trials: Trials, keep: NDArray[np.bool_], conditions: dict[str, Condition]) -> NDArray[np.bool_]:
    """A policy is for one adviser. And an arm's explanation, say, must not pass for an effect of its policy."""
    arm, stated = pl.col("arm"), {name: condition.presentation for name, condition in conditions.items()}
    advisers = {name: condition.adviser for name, condition in conditions.items()}
    # Trials that do not say are taken for the paper's design.
    shown = pl.col("timing").replace("", "after"), pl.col("display").replace("", "marker")
    rows = trials.table.select(
        adviser=arm.replace_strict(advisers, default="", return_dtype=pl.String),
        presentation=pl.struct(*shown, arm.replace_strict(stated, default="", return_dtype=pl.String)),
        explored=pl.col("person_draw").is_not_null(),
        altered=hundredths(trials["advice"]) != hundredths(trials["advice_shown"]),
    )
    kept = rows.filter(keep)
    alike = ["adviser"] if kept["explored"].all() or not kept["altered"].any() else ["adviser", "presentation"]
    groups = kept.group_by(alike, maintain_order=True).agg(pl.col("altered").sum(), pl.len())
    chosen = groups.sort("altered", "len", descending=True, maintain_order=True).head(1)
    return ~np.logical_and.reduce([rows[name].eq_missing(chosen[name]).to_numpy() for name in alike])


def _no_policy(trials: Trials) -> str:
    if trials.format == "estimate":
        return "HACAL fits no policy for numeric estimates."
    if (trials["options"] > 2).any():
        return "HACAL fits no policy for choices among more than two options."
    if np.isnan(trials["confidence_2"]).all():
        return "These answers are choices alone, with no confidence, so no confidence policy can be fitted."
    return "No policy is fitted: that takes two options, with a confidence in both the answers and the advice."


def _reasons(left_out: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
