"""The results by block, by group of items, or by a column that the user names."""

from collections.abc import Iterator

from analysis.report.exhibits import Cell, Table, table_of
from analysis.report.numbers import OUTCOME_NAMES, P_VALUE, SCOPES, capitalised, counted, difference, effect_word
from analysis.report.sources import Group, Sources
from analysis.report.trials.effects import gain_note
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference
from analysis.stats.subgroups import Subgroup, Subgroups, subgroup_rows

MOST_ROWS_OPEN = 16
OPTIONS = {
    "accuracy_before": "Accuracy before",
    "accuracy_after": "Accuracy after",
    "advice_accuracy": "Accuracy of advice",
    "switch_rate": "Switch rate",
    "agreement_rate": "Agreement",
}
ESTIMATES = {
    "robust_error_before": "Robust error before",
    "robust_error_after": "Robust error after",
    "advice_robust_error": "Robust error of advice",
    "weight_of_advice": "Weight of advice",
}


def subgroup_outcomes(sources: Sources) -> Table | None:
    scores = ESTIMATES if sources.trials.format == "estimate" else OPTIONS
    rows: list[list[Cell]] = [
        [group.name, *group.counts, *map(group.mean, scores)] for _, _, group in _subgroups(sources)
    ]
    left_out = sum(each.values_left_out for each in sources.findings.subgroups)
    note = "Over all arms. Each measure is over the trials that define it."
    note += f" The {counted(left_out, 'smallest subgroup')} could not be shown." if left_out else ""
    return table_of("Each subgroup", note, ["Subgroup", "People", "Trials", *scores.values()], rows)


def subgroup_effects(sources: Sources) -> Table | None:
    outcome, scope = sources.comparison.primary_outcome, sources.comparison.primary_scope
    if len(sources.arms) < 2:
        return None

    def cells(effect: Difference | None) -> list[Cell]:
        return [difference(effect, scope), P_VALUE(effect.test(scope).p_holm)] if effect else [P_VALUE(None)] * 2

    rows: list[list[Cell]] = []
    for column, subgroup, group in _subgroups(sources):
        effects = {each.arm: each for each in subgroup.effects}
        interactions = {each.arm: each for each in column.interactions if each.value == subgroup.value}
        for arm in group.by_arm(sources.comparison.baseline_arm):
            tests = (cell for found in (effects, interactions) for cell in cells(found.get(arm.arm or "")))
            rows.append([group.name, arm.name, arm.people, arm.mean(OUTCOMES[outcome].score), *tests])
    return table_of(
        f"{capitalised(OUTCOME_NAMES[outcome])} in each subgroup and arm",
        f"Exploratory. Each arm is set against the baseline in the same subgroup, for new people on {SCOPES[scope]}. "
        "An effect that is clear in one subgroup and not in another need not differ between them: the last two "
        f"columns test that, against the first subgroup.{gain_note([outcome])}",
        [
            "Subgroup",
            "Arm",
            "People",
            "Mean",
            effect_word(outcome).capitalize(),
            "Holm p",
            "Against the first subgroup",
            "Its Holm p",
        ],
        rows,
        folded=len(rows) > MOST_ROWS_OPEN,
    )


def _subgroups(sources: Sources) -> Iterator[tuple[Subgroups, Subgroup, Group]]:
    for column in sources.findings.subgroups:
        rows = subgroup_rows(sources.design, column.column)
        for subgroup in column.groups:
            name = f"{column.column.replace('_', ' ')}: {subgroup.value or '(none)'}"
            yield column, subgroup, Group(name, sources.design, rows[subgroup.value])
