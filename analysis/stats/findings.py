"""Everything that the trials say without a model. results.json and the report both start from this."""

from analysis.data.formats import Format
from analysis.records.context import Outcome
from analysis.records.fitted import Record
from analysis.stats.arms import Comparison, comparison_of
from analysis.stats.comparing.design import Design
from analysis.stats.measures import Observed, observed_in
from analysis.stats.scales import Scale, scales
from analysis.stats.subgroups import Arm, Subgroups, arms_of, subgroup_problem, subgroups
from analysis.stats.trends import Trend, trends

# Besides the primary outcome: how well people did, how far they relied on the advice, and how long they took.
FOLLOWED_OVER_TRIALS: dict[Format, tuple[Outcome, ...]] = {
    "slider": ("accuracy", "agreement", "time"),
    "choice": ("accuracy", "agreement", "time"),
    "estimate": ("error", "weight-of-advice", "time"),
}


class Findings(Record):
    format: Format = "slider"
    participants: int
    trials: int
    left_out: dict[str, int] = {}  # rows of the file, by reason
    observed: Observed
    arms: list[Arm]
    comparison: Comparison | None = None
    trends: list[Trend] = []
    scales: list[Scale] = []
    subgroups: list[Subgroups] = []


def findings_of(design: Design) -> Findings:
    trials, comparison = design.trials, comparison_of(design)
    if problem := subgroup_problem(trials, design.settings.by):
        comparison = comparison.model_copy(update={"notes": [*comparison.notes, problem]})
    followed = dict.fromkeys([comparison.primary_outcome, *FOLLOWED_OVER_TRIALS[trials.format]])
    arms = arms_of(design, design.arms)
    return Findings(
        format=trials.format,
        participants=trials.participants,
        trials=len(trials),
        left_out=dict(trials.left_out),
        observed=arms[0].observed if len(arms) == 1 else observed_in(design.scores),
        arms=arms,
        comparison=comparison,
        trends=trends(design, followed, comparison.baseline_arm),
        scales=scales(design, comparison.baseline_arm),
        subgroups=subgroups(design, comparison),
    )
