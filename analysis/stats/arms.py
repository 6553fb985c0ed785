"""Each arm of a study against its baseline arm."""

from dataclasses import asdict

import numpy as np
import polars as pl

from analysis.data.scale import hundredths
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.context import Outcome, Scope, StudyContext
from analysis.records.fitted import Gain, Record
from analysis.settings import Settings
from analysis.stats.effects import OUTCOMES, ArmDifference, Test, compare
from analysis.stats.permutation import holm

BASELINE_NAMES = ("baseline", "control")


class Tested(Record):
    """A 95% interval and its test. Holm's correction is over the arms."""

    low: float | None
    high: float | None
    p_value: float
    p_holm: float


class Effect(Tested):
    """An arm minus the baseline arm in one outcome. Its own interval and test are for new people on new items."""

    arm: str
    outcome: Outcome
    participants: int
    baseline_participants: int
    items: int
    estimate: float | None
    on_these_items: Tested

    def test(self, scope: Scope) -> Tested:
        return self if scope == "new-items" else self.on_these_items

    def gain(self, scope: Scope) -> Gain | None:
        """Signed so that positive is better."""
        estimate, low, high = self.estimate, self.test(scope).low, self.test(scope).high
        if estimate is None or low is None or high is None:
            return None
        if self.outcome == "log-loss":
            estimate, low, high = -estimate, -high, -low
        return Gain(estimate=estimate, low=low, high=high)


class Comparison(Record):
    """`notes` say why an arm, or every arm, could not be compared."""

    baseline_arm: str
    primary_outcome: Outcome
    primary_scope: Scope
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
    compared = {}
    for arm in [] if obstacle else [arm for arm in arms if arm != baseline]:
        both, in_arm = _on_shared_tasks(arms[arm], arms[baseline])
        people = both.where(in_arm).participants
        if min(people, both.participants - people) < 2:
            notes.append(
                f"{in_quotes(arm)} is not compared: it and the baseline each need two people on a shared task."
            )
            continue
        sizes = {"participants": people, "baseline_participants": both.participants - people, "items": both.items}
        compared[arm] = sizes, compare(both, in_arm, settings)
    return Comparison(
        baseline_arm=baseline,
        primary_outcome=context.primary_outcome or settings.objective,
        primary_scope=context.primary_scope,
        randomised=settings.randomised,
        effects=[effect for outcome in OUTCOMES for effect in _effects(outcome, compared)],
        notes=notes,
    )


def _effects(outcome: Outcome, compared: dict[str, tuple[dict[str, int], list[ArmDifference]]]) -> list[Effect]:
    found = [differences[OUTCOMES.index(outcome)] for _, differences in compared.values()]
    new_items, these_items = (
        _corrected([each.new_items for each in found]),
        _corrected([each.these_items for each in found]),
    )
    return [
        Effect(arm=arm, outcome=outcome, estimate=each.estimate, on_these_items=these, **sizes, **dict(new))
        for (arm, (sizes, _)), each, new, these in zip(compared.items(), found, new_items, these_items, strict=True)
    ]


def _corrected(family: list[Test]) -> list[Tested]:
    corrected = holm(np.array([test.p_value for test in family]))
    return [Tested(**asdict(test), p_holm=p_holm) for test, p_holm in zip(family, corrected, strict=True)]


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


def _on_shared_tasks(arm: Trials, baseline: Trials) -> tuple[Trials, np.ndarray]:
    """Otherwise a difference between tasks would pass for one between arms. Also gives which trials are the arm's."""
    tasks = sorted(set(arm.table["task"].unique()) & set(baseline.table["task"].unique()))
    both = Trials(pl.concat([baseline.table, arm.table]).filter(pl.col("task").is_in(tasks)))
    return both, (both.table["arm"] == arm.table["arm"][0]).to_numpy()
