"""What was measured, and how it was tested."""

from analysis.report.methods.section import Section
from analysis.report.numbers import OUTCOME_NAMES, SCOPES, counted, listed, unit_for
from analysis.report.sources import Sources
from analysis.report.text.planned import when_frozen
from analysis.stats.arms import Comparison, in_quotes
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.people import MOST_PEOPLE_SHUFFLED
from analysis.stats.comparing.permutation import PERMUTATIONS
from analysis.stats.measures import PROBABILITY_LIMITS
from analysis.stats.measures.estimate import CAPPED_AT

VARIED = {
    "between": "between participants",
    "by_block": "within participants, by block",
    "by_trial": "within participants, by trial",
}
CONTRASTS = (
    "A contrast of more than two arms was a weighted sum of their means, adjusted as below, with a t test clustered "
    "by participant."
)
# Each is given if some trial has that score.
DEFINITIONS = {
    "switch_rate": "A switch was a final answer for another option than the first.",
    "agreement_rate": "Agreement was a final answer for the advice's option. Over-reliance was agreement with wrong "
    "advice, and under-reliance was the lack of it with right advice.",
    "weight_of_advice": "Weight of advice was the change of answer over the distance from the first answer to the "
    "shown advice, clipped to between 0 and 1, on trials where those differed.",
    "weight_of_worse_advice": "Weight of worse advice was the same, on trials where the advice was further from the "
    "truth than the first estimate.",
    "log_seconds": "Time taken was the sum over a trial's answers, and was analysed as its logarithm.",
}


def measures(sources: Sources) -> Section:
    return Section("Measures", [_measures(sources)])


def tests(sources: Sources) -> Section:
    return Section("Statistical analysis", [_plan(sources), _comparison(sources), _further(sources)])


def _plan(sources: Sources) -> str:
    if (confirmatory := sources.findings.confirmatory) is None:
        return ""
    plan, departures = confirmatory.plan, confirmatory.departures
    names = listed([in_quotes(each.name) for each in plan.contrasts])
    is_one_family = len({each.family for each in plan.contrasts}) == 1
    among = "over these contrasts" if is_one_family else "within each main effect or interaction, and over the rest"
    sentences = [
        f"The analysis plan was frozen on {plan.frozen_on.day} {plan.frozen_on:%B %Y}, {when_frozen(plan)}.",
        f"It named {counted(len(plan.contrasts), 'contrast')} in the primary outcome: {names}." if names else "",
        CONTRASTS if any(len(each.weights) > 2 for each in plan.contrasts) else "",
        f"Holm's method corrected the planned p-values {among}." if len(plan.contrasts) > 1 else "",
        "All other analyses were exploratory." if names else "",
        f"We departed from it as follows. {' '.join(departures)}" if departures else "We did not depart from it.",
    ]
    return " ".join(sentences)


def _measures(sources: Sources) -> str:
    settings, scores, trials = sources.analysis.settings, sources.everyone.scores, sources.trials
    clamped = f"Log loss was computed on probabilities clamped to {list(PROBABILITY_LIMITS)}."
    sentences = []
    if trials.format == "slider":
        if scores.defines("activation_rate"):
            sentences.append(
                f"A trial counted as activated if the answer moved by more than {settings.activation_threshold:g}."
            )
        midpoint = "half right" if settings.midpoint == "half" else "wrong"
        sentences += [f"An answer at the midpoint counted as {midpoint}, and as being for neither option.", clamped]
    elif trials.format == "estimate":
        sentences.append(
            "Error was the absolute distance of an estimate from the truth. Robust error capped each error at the "
            f"{CAPPED_AT * 100:.0f}th percentile of the errors above zero in its task, over all arms and both answers, "
            "so that no wild estimate could decide a comparison."
        )
        if len(sources.tasks) == 1:
            cap = float(scores["error_cap"][0])
            sentences.append(f"The cap was {unit_for(cap)(cap)}.")
    elif scores.defines("log_loss_after"):
        spread = "the probability that a confidence left over was spread evenly over the other options"
        sentences += [f"For log loss and the Brier score (half the sum over options), {spread}.", clamped]
    sentences += [words for score, words in DEFINITIONS.items() if scores.defines(score)]
    if scores.defines("agreement_rate") and not trials.advice_seen.all():
        sentences.append(
            "Where no advice was shown, agreement and reliance were with the AI's unseen advice, if known."
        )
    if scores.defines("log_loss_after"):
        sentences.append("A difference in log loss is reported as a gain, which is a fall, so that positive is better.")
    if sources.everyone.is_altered:
        sentences.append("People were compared with the advice as shown.")
    return " ".join(sentences) + (
        " Means are over trials; their 95% intervals treat participants and items as samples, with standard errors "
        "clustered by both (Cameron, Gelbach and Miller, 2011)."
    )


def _comparison(sources: Sources) -> str:
    comparison = sources.comparison
    if not comparison.effects:
        return ""
    within = [each.within_people for each in comparison.effects]
    assigned = "were assigned at random" if comparison.randomised else "are not known to have been randomised"
    varied = VARIED[comparison.conditions_vary] + (", and also between them" if any(within) and not all(within) else "")
    sentences = [
        f"The arms varied {varied}, and {assigned}.",
        "Each arm was compared with the baseline arm, on the tasks that both took, by regression of each participant's "
        "mean in each arm. We adjusted for task and, where the arms shared their items, for the items and the "
        "quality of the advice.",
        _first_answers(comparison),
    ]
    if any(each.baseline_arm != comparison.baseline_arm for each in comparison.effects):
        sentences.append(
            "For an outcome that the baseline arm does not define, the first arm that does took its place."
        )
    if not all(within):
        sentences.append(
            f"Between participants, the test for these items was a permutation test ({PERMUTATIONS:,} permutations of "
            f"Welch's t), or a t test with robust standard errors where the two arms held more than "
            f"{MOST_PEOPLE_SHUFFLED} participants."
        )
    if any(within):
        carry_over = " and for the previous trial's arm" if comparison.conditions_vary == "by_trial" else ""
        sentences.append(
            "Within participants, each one's own level was held fixed, and the test for these items was a t test "
            f"clustered by participant. Where the design allowed, we adjusted for position in the sitting{carry_over}."
        )
    if comparison.first_block:
        sentences.append(
            "That assumes that no arm's effect lasted into the next block, so the primary comparison was repeated "
            "between participants, on the first arm that each met."
        )
    if comparison.factor_effects:
        sentences.append(
            "Main effects and interactions were contrasts of the arms, weighted equally, against each factor's "
            "reference level, with t tests clustered by participant."
        )
    family = "over arms, and over the levels of a factor," if comparison.factor_effects else "over arms"
    sentences.append("For new items, the variance of the effect between items was added.")
    if by_label := [
        name for outcome, name in OUTCOME_NAMES.items() if OUTCOMES[outcome].scored_by_label and comparison.of(outcome)
    ]:
        sentences.append(f"For {listed(by_label)}, the interval also covered one further item with another label.")
    return " ".join(sentences) + (
        f" Tests were two-sided, and p-values were corrected {family} by Holm's method, within each outcome. The "
        f"primary outcome was {OUTCOME_NAMES[comparison.primary_outcome]}, on {SCOPES[comparison.primary_scope]}. "
        f"The others were {'exploratory' if sources.context.plan else 'secondary'}."
    )


def _first_answers(comparison: Comparison) -> str:
    if any(each.adjusted_for_first_answers for each in comparison.effects):
        return (
            "We adjusted for first answers only where both arms had them, at the same timing, without feedback, and "
            "with no sign that randomised arms had affected them."
        )
    return "We did not adjust for first answers, which an arm lacked or could have affected."


def _further(sources: Sources) -> str:
    findings, sentences = sources.findings, []
    if findings.trends:
        sentences.append(
            "A trend was the slope of an outcome on the number of earlier trials analysed, within participants."
        )
    if findings.scales:
        sentences.append(
            "A scale's score was the mean of the questions that a participant answered, after reversal, and its "
            "reliability was Cronbach's alpha."
        )
    if findings.subgroups:
        columns = listed([in_quotes(each.column) for each in findings.subgroups])
        sentences.append(f"The results by {columns} were exploratory.")
    return " ".join(sentences)
