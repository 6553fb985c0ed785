"""Each arm of a study against its baseline arm, and the effects of any factors that the arms cross."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from analysis.data.scale import Integers, hundredths
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.context import Outcome, Scope, StudyContext
from analysis.records.fitted import Record
from analysis.settings import Settings
from analysis.stats.comparing.design import Design, Varies
from analysis.stats.comparing.effects import Contrast, Sample
from analysis.stats.comparing.factors import Crossing, FactorEffect
from analysis.stats.comparing.outcomes import OUTCOMES, OWN_OUTCOME
from analysis.stats.comparing.records import Difference, difference_fields

BASELINE_NAMES = ("baseline", "control")


class Effect(Difference):
    """An arm minus the baseline arm in one outcome.

    Where the study's baseline does not define the outcome, as without advice, `baseline_arm` is the first that does.
    """

    arm: str
    baseline_arm: str | None = None  # null in the results of earlier releases
    participants: int
    baseline_participants: int
    items: int
    within_people: bool = False
    adjusted_for_first_answers: bool = True


class Comparison(Record):
    """`notes` say why an arm, or every arm, could not be compared, and what limits a comparison that was made."""

    baseline_arm: str
    primary_outcome: Outcome
    primary_scope: Scope
    randomised: bool
    conditions_vary: Varies = "between"
    effects: list[Effect]
    factor_effects: list[FactorEffect] = []
    uncrossed_arms: list[str] = []  # which have no part in those
    # Where arms vary by block, the primary outcome in each person's first arm alone, which no other arm can affect.
    first_block: list[Effect] = []
    notes: list[str]

    def of(self, outcome: Outcome) -> list[Effect]:
        return [effect for effect in self.effects if effect.outcome == outcome]

    def of_factors(self, outcome: Outcome) -> list[FactorEffect]:
        return [effect for effect in self.factor_effects if effect.outcome == outcome]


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
    return comparison_of(Design.of(trials, settings, context))


def comparison_of(design: Design) -> Comparison:
    context, arms = design.context, design.arms
    baseline = baseline_arm(design)
    primary, notes = primary_outcome(design)
    effects: list[Effect] = []
    factor_effects: list[FactorEffect] = []
    first_block: list[Effect] = []
    uncrossed: list[str] = []
    if obstacle := _obstacle(arms, baseline):
        notes.append(obstacle)
    else:
        pairs = Pairs(design, arms, baseline)
        effects = pairs.effects(OUTCOMES)
        notes += _limits(design, pairs, effects)
        if crossing := Crossing.of(design, baseline):
            factor_effects, uncrossed = crossing.effects(design), [arm for arm in arms if arm not in crossing.arms]
        elif len(design.trials.factors) > 1:
            notes.append("There are no main effects, because the arms do not cross the factors' levels once each.")
        if design.varies == "by_block":
            first_block = Pairs.among(design, design.in_first_arm, baseline).effects([primary])
    return Comparison(
        baseline_arm=baseline,
        primary_outcome=primary,
        primary_scope=context.primary_scope,
        randomised=design.settings.randomised,
        conditions_vary=design.varies,
        effects=effects,
        factor_effects=factor_effects,
        uncrossed_arms=uncrossed,
        first_block=first_block,
        notes=notes,
    )


class Pairs:
    """Compares each arm with the baseline, on the given rows of each."""

    def __init__(self, design: Design, rows: Mapping[str, Integers], baseline: str) -> None:
        self.design, self.rows, self.baseline = design, rows, baseline
        self.in_one_order: set[str] = set()
        self.started_apart: set[str] = set()

    @classmethod
    def among(cls, design: Design, keep: np.ndarray, baseline: str) -> "Pairs":
        return cls(design, {arm: rows[keep[rows]] for arm, rows in design.arms.items()}, baseline)

    def effects(self, outcomes: Iterable[Outcome]) -> list[Effect]:
        references = {outcome: self.design.reference(outcome, self.baseline) for outcome in outcomes}
        families: dict[Outcome, dict[str, Contrast]] = {outcome: {} for outcome in references}
        # One pair of arms at a time, so that only its trials are held in memory.
        for arm in self.rows:
            for reference in {*references.values()} - {arm, None}:
                assert reference is not None
                wanted = [
                    each for each, its in references.items() if its == reference and self.design.defines(each, arm)
                ]
                for outcome, found in self._compare(arm, reference, wanted).items():
                    families[outcome][arm] = found
        return [
            Effect(
                arm=arm,
                baseline_arm=references[outcome],
                participants=found.people[1],
                baseline_participants=found.people[0],
                items=found.items,
                within_people=found.within_people,
                adjusted_for_first_answers=found.adjusted_for_first_answers,
                **fields,
            )
            for outcome, family in families.items()
            for (arm, found), fields in zip(family.items(), difference_fields(outcome, [*family.values()]), strict=True)
        ]

    def _compare(self, arm: str, reference: str, outcomes: list[Outcome]) -> dict[Outcome, Contrast]:
        sample = Sample.of(self.design, [(name, self.rows[name]) for name in (reference, arm)])
        found = {outcome: contrast for outcome in outcomes if (contrast := sample.compare(outcome)[0])}
        within = [each.adjusted_for_order for each in found.values() if each.within_people]
        if self.design.varies == "by_block" and within and not any(within):
            self.in_one_order.add(arm)
        if any(each.adjusted_for_first_answers for each in found.values()) and sample.first_answers_differ:
            self.started_apart.add(arm)
        return found


def primary_outcome(design: Design) -> tuple[Outcome, list[str]]:
    """With a note, if the chosen outcome had to give way."""
    own, stated = OWN_OUTCOME[design.trials.format], design.context.primary_outcome
    chosen = stated or (design.settings.objective if design.trials.format == "slider" else own)
    if sum(design.defines(chosen, arm) for arm in design.arms) >= min(2, len(design.arms)):
        return chosen, []
    where = "in two arms" if len(design.arms) > 1 else "here"
    return own, [f"The primary outcome is {OUTCOMES[own].name}, since {OUTCOMES[chosen].name} is not defined {where}."]


def baseline_arm(design: Design) -> str:
    """The chosen arm, or else one that is called the baseline, or else the first that shows the advice as it is."""
    if design.context.baseline_arm is not None:
        return design.context.baseline_arm
    trials = design.trials

    def is_altered(arm: str) -> bool:
        rows = design.arms[arm]
        if trials.format != "slider":
            return not trials.advice_seen[rows].all()
        return bool((hundredths(trials["advice"][rows]) != hundredths(trials["advice_shown"][rows])).any())

    names = [arm for arm in design.arms if arm.lower() in BASELINE_NAMES] or list(design.arms)
    return next((arm for arm in names if not is_altered(arm)), names[0] if names else "")


def _obstacle(arms: Collection[str], baseline: str) -> str | None:
    if len(arms) < 2:
        return "There is only one arm, so there is nothing to compare." if arms else "There are no trials to compare."
    if baseline not in arms:
        return f"The baseline arm, {in_quotes(baseline)}, has no trials yet, so there is nothing to compare with."
    return None


def _limits(design: Design, pairs: Pairs, effects: list[Effect]) -> list[str]:
    compared = {pairs.baseline, *(effect.arm for effect in effects)}
    notes = [
        f"{in_quotes(arm)} is not compared: it and the baseline each need two people on a shared task."
        for arm in design.arms
        if arm not in compared
    ]
    notes += [
        f"Nearly everyone met {in_quotes(arm)} and the baseline in the same order, or too few met them in each, so "
        "their difference cannot be told from practice or fatigue."
        for arm in sorted(pairs.in_one_order)
    ]
    notes += [
        f"First answers in {in_quotes(arm)} clearly differed from the baseline's, and were adjusted for. If the arms "
        "were randomised, say so: that difference is then part of their effect."
        for arm in sorted(pairs.started_apart)
    ]
    return notes
