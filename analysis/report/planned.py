"""The part of the report that a frozen plan promised: its contrasts, its exclusions and the departures from it."""

from analysis.report.exhibits import Cell, Table
from analysis.report.numbers import COUNT, OUTCOME_NAMES, SCOPES, capitalised, counted
from analysis.report.scores import number_of
from analysis.report.sources import Sources
from analysis.report.text.planned import when_frozen
from analysis.report.trials.effects import gain_note, reading, test_cells, test_headings
from analysis.stats.arms import arm_name
from analysis.stats.intervals import Estimate
from analysis.stats.measures import Observed

AS_PLANNED, EVERYONE = "After exclusions", "Nobody excluded"


def frozen_plan(sources: Sources) -> Table | None:
    if (confirmatory := sources.findings.confirmatory) is None:
        return None
    plan = confirmatory.plan
    rules = [f"Anyone who {rule}" for rule in plan.exclusion_rules]
    rows = [
        ("Frozen", f"On {plan.frozen_on.day} {plan.frozen_on:%B %Y}, {when_frozen(plan)}"),
        ("SHA-256", plan.sha256),
        ("Public registry", plan.address or "None was named"),
        ("Hypotheses", plan.hypotheses or "None were stated"),
        ("Size", f"{counted(plan.people, 'person', 'people')} planned, and {plan.finished:,} finished"),
        *(("Exclusion rules", rule) for rule in rules or ["None"]),
        *(("Departures", departure) for departure in confirmatory.departures or ["None"]),
    ]
    note = (
        "The date is that of the lab's own server. Only a copy of the plan in a public registry proves it: that "
        "copy should have this hash."
    )
    return Table("The plan, and departures from it", note, ["Part", "What was fixed or found"], rows)


def planned_contrasts(sources: Sources) -> Table | None:
    confirmatory = sources.findings.confirmatory
    if confirmatory is None or not (confirmatory.effects or confirmatory.without_exclusions):
        return None
    samples = {AS_PLANNED: confirmatory.effects, EVERYONE: confirmatory.without_exclusions}
    both = confirmatory.everyone is not None
    rows: list[list[Cell]] = [
        [contrast.name, *[sample] * both, COUNT(effect.participants), *test_cells(sources, effect)]
        for contrast in confirmatory.plan.contrasts
        for sample, effects in samples.items()
        for effect in effects
        if effect.name == contrast.name
    ]
    families = len({each.family for each in confirmatory.plan.contrasts})
    over = "within each main effect or interaction, and over any other contrasts" if families > 1 else "over these"
    scope = SCOPES[sources.comparison.primary_scope]
    note = f"The first interval and test are the planned ones, for new people on {scope}. "
    note += f"Holm's correction is {over}; the intervals are not corrected. {reading(sources)}"
    note += gain_note([sources.comparison.primary_outcome])
    return Table(
        f"The planned contrasts in {OUTCOME_NAMES[sources.comparison.primary_outcome]}",
        note if both else f"{note} Nobody was excluded.",
        ["Contrast", *["Sample"] * both, "People", *test_headings(sources)],
        rows,
    )


def exclusions(sources: Sources) -> Table | None:
    confirmatory = sources.findings.confirmatory
    if confirmatory is None or not confirmatory.plan.excluded:
        return None
    rows: list[list[Cell]] = [
        [capitalised(reason), arm_name(arm), COUNT(people)]
        for reason, by_arm in confirmatory.plan.excluded.items()
        for arm, people in by_arm.items()
    ]
    note = (
        "Each person is counted once, under the first reason that applies, in the arm that they began in. Arms that "
        "lose different kinds of people are no longer alike, so compare the results with nobody excluded."
    )
    return Table("People who were excluded", note, ["Reason", "Arm", "People"], rows)


def with_and_without_exclusions(sources: Sources) -> Table | None:
    """For a study that compares no arms, and so has no contrast to repeat."""
    findings = sources.findings
    if findings.confirmatory is None or findings.confirmatory.plan.contrasts:
        return None
    if (everyone := findings.confirmatory.everyone) is None:
        return None
    name, score = ("Mean error", "error") if findings.format == "estimate" else ("Accuracy", "accuracy")

    def means(observed: Observed) -> list[Cell]:
        scores = (f"{score}_before", f"{score}_after")
        return [
            number_of(each, Estimate(getattr(observed, each), None, None), sources.design.typical_error)
            for each in scores
        ]

    rows: list[list[Cell]] = [
        [sample, COUNT(found.participants), COUNT(found.trials), *means(found.observed)]
        for sample, found in ((AS_PLANNED, findings), (EVERYONE, everyone))
    ]
    headings = ["Sample", "People", "Trials", f"{name} before advice", f"{name} after"]
    return Table("With and without exclusions", "The rest of the report is after exclusions.", headings, rows)
