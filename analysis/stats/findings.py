"""Everything that the trials say without a model. results.json and the report both start from this."""

from analysis.data.formats import Format
from analysis.data.trials import Trials
from analysis.records.context import Outcome
from analysis.records.fitted import Record
from analysis.stats.arms import Comparison, baseline_arm, comparison_of, primary_outcome
from analysis.stats.before_and_after import BeforeAndAfter, before_and_after
from analysis.stats.comparing.design import Design
from analysis.stats.measures import Observed, observed_in
from analysis.stats.planned import Confirmatory, confirmatory_of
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
    before_and_after: BeforeAndAfter | None = None
    arms: list[Arm]
    comparison: Comparison | None = None
    confirmatory: Confirmatory | None = None
    trends: list[Trend] = []
    scales: list[Scale] = []
    subgroups: list[Subgroups] = []
    data_hash: str


def findings_of(design: Design, everyone: Trials | None = None) -> Findings:
    """`everyone` has the trials of excluded people too, for a study with a frozen plan."""
    trials = design.trials
    # Trends sort the whole table, so they come before the scores that stay in memory.
    followed = dict.fromkeys([primary_outcome(design)[0], *FOLLOWED_OVER_TRIALS[trials.format]])
    over_trials = trends(design, followed, baseline_arm(design))
    comparison, arms = comparison_of(design), arms_of(design, design.arms)
    if problem := subgroup_problem(trials, design.settings.by):
        comparison = comparison.model_copy(update={"notes": [*comparison.notes, problem]})
    return Findings(
        format=trials.format,
        participants=trials.participants,
        trials=len(trials),
        left_out=dict(trials.left_out),
        observed=arms[0].observed if len(arms) == 1 else observed_in(design.scores),
        before_and_after=before_and_after(design),
        arms=arms,
        comparison=comparison,
        trends=over_trials,
        confirmatory=confirmatory_of(design, comparison, everyone),
        scales=scales(design, comparison.baseline_arm),
        subgroups=subgroups(design, comparison),
        data_hash=trials.digest,
    )
