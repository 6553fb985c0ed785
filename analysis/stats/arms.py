"""Each arm of a study against its baseline arm."""

from collections import defaultdict

import numpy as np
import polars as pl

from analysis.data.scale import Floats, hundredths
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.context import Outcome, StudyContext
from analysis.records.fitted import Record
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.comparison import holm, permutation_test

# Each outcome's score, and the score of the first answers that it is adjusted for.
OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "log-loss": ("log_loss_after", "log_loss_before"),
    "accuracy": ("accuracy_after", "accuracy_before"),
    "confidence": ("confidence_after", "confidence_before"),
    "activation": ("activation_rate", "sureness_before"),
}
BASELINE_NAMES = ("baseline", "control")


class Effect(Record):
    """An arm minus the baseline arm in one outcome, with its 95% interval. Holm's correction is over the arms."""

    arm: str
    outcome: Outcome
    participants: int
    baseline_participants: int
    estimate: float | None
    low: float | None
    high: float | None
    p_value: float
    p_holm: float


class Comparison(Record):
    """`notes` say why an arm, or every arm, could not be compared."""

    baseline_arm: str
    primary_outcome: Outcome
    randomised: bool
    effects: list[Effect]
    notes: list[str]

    def of(self, outcome: Outcome) -> list[Effect]:
        return [effect for effect in self.effects if effect.outcome == outcome]


def groups(trials: Trials, column: str) -> dict[str, Trials]:
    """The trials of each arm or task, in the order of their names."""
    parts = trials.table.partition_by(column, as_dict=True)
    return {name: Trials(parts[name,]) for (name,) in sorted(parts)}


def arm_name(arm: str) -> str:
    return arm or "(no arm)"


def in_quotes(arm: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{arm_name(arm)}\N{RIGHT DOUBLE QUOTATION MARK}"


def check_baseline(trials: Trials, arm: str | None) -> None:
    """Refuse a baseline arm that someone has typed, if no trial is in it."""
    if arm is not None and arm not in trials.table["arm"]:
        arms = ", ".join(map(repr, trials.table["arm"].unique().sort().head(20)))
        raise InputError(f"No trial is in the arm {arm!r}. The arms are {arms}.")


def compare_arms(trials: Trials, settings: Settings, context: StudyContext) -> Comparison:
    arms = groups(trials, "arm")
    baseline = _default_baseline(arms) if context.baseline_arm is None else context.baseline_arm
    obstacle = _obstacle(trials, arms, baseline)
    notes = [obstacle] if obstacle else []
    by_outcome = defaultdict(list)
    for arm in [] if obstacle else [arm for arm in arms if arm != baseline]:
        tested = _test(arms[arm], arms[baseline], settings)
        if not tested:
            notes.append(
                f"{in_quotes(arm)} is not compared: it and the baseline each need two people on a shared task."
            )
        for effect in tested:
            by_outcome[effect.outcome].append(effect)
    return Comparison(
        baseline_arm=baseline,
        primary_outcome=context.primary_outcome or settings.objective,
        randomised=context.randomised,
        effects=[
            effect.model_copy(update={"p_holm": float(corrected)})
            for family in by_outcome.values()
            for effect, corrected in zip(family, holm(np.array([each.p_value for each in family])), strict=True)
        ],
        notes=notes,
    )


def _default_baseline(arms: dict[str, Trials]) -> str:
    """An arm that is called the baseline, or else the first that shows the advice as it is."""

    def rank(arm: str) -> tuple[bool, bool]:
        altered = (hundredths(arms[arm]["advice"]) != hundredths(arms[arm]["advice_shown"])).any()
        return arm.lower() not in BASELINE_NAMES, bool(altered)

    return min(arms, key=rank, default="")


def _obstacle(trials: Trials, arms: dict[str, Trials], baseline: str) -> str | None:
    if len(arms) < 2:
        return "There is only one arm, so there is nothing to compare." if arms else "There are no trials to compare."
    if baseline not in arms:
        return f"The baseline arm, {in_quotes(baseline)}, has no trials yet, so there is nothing to compare with."
    in_several = trials.table.group_by("participant").agg(pl.col("arm").n_unique())["arm"].gt(1).sum()
    if in_several:
        return (
            "The arms are not compared, because the test needs each person in one arm, "
            f"and {in_several:,} of the {trials.participants:,} took part in several."
        )
    return None


def _test(arm: Trials, baseline: Trials, settings: Settings) -> list[Effect]:
    # Only on tasks that both arms took: otherwise a difference between tasks would pass for one between arms.
    tasks = sorted(set(arm.table["task"].unique()) & set(baseline.table["task"].unique()))
    both = Trials(pl.concat([baseline.table, arm.table]).filter(pl.col("task").is_in(tasks)))
    name = arm.table["arm"][0]

    def per_person(*columns: Floats) -> Floats:
        return np.column_stack([np.bincount(both.person, each) / np.bincount(both.person) for each in columns])

    treated = per_person((both.table["arm"] == name).to_numpy())[:, 0] > 0
    if min(treated.sum(), (~treated).sum()) < 2:
        return []
    score = measures.scores(both, settings) | {"sureness_before": np.abs(both["response_1"])}
    difference = permutation_test(
        per_person(*(score[after] for after, _ in OUTCOMES.values())),
        per_person(*(score[before] for _, before in OUTCOMES.values())),
        treated,
        controls=per_person(*((both.table["task"] == task).to_numpy() for task in tasks)),
        seed=settings.seed,
    )
    bounds = pl.DataFrame([difference.estimate, difference.low, difference.high])
    return [
        Effect(
            arm=name,
            outcome=outcome,
            participants=treated.sum(),
            baseline_participants=(~treated).sum(),
            estimate=estimate,
            low=low,
            high=high,
            p_value=p_value,
            p_holm=p_value,
        )
        for outcome, (estimate, low, high), p_value in zip(
            OUTCOMES, bounds.fill_nan(None).rows(), difference.p_value, strict=True
        )
    ]
