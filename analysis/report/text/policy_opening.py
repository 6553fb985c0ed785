"""The opening's sentences about the policy: whether re-shaping the advice would help, and what to do next."""

from analysis.data.scale import probability
from analysis.records.fitted import Optimisation
from analysis.report.numbers import CHANGE_IN, OUTCOME_NAMES, PERCENT, gain_in
from analysis.report.policy_tables import TRUE_70
from analysis.report.sources import Sources
from analysis.stats.arms import in_quotes
from analysis.stats.power import Terms, plan_study
from analysis.stats.validation import FINDINGS, Validation


def prediction(sources: Sources) -> str:
    found = sources.analysis.optimisation
    if found is None:
        return f"We cannot say, because no model was trained. {sources.analysis.not_trained or ''}".strip()
    unit, policy = CHANGE_IN[found.objective], found.fitted_policy
    gain = gain_in(found.objective, found.gain)
    if found.verdict == "no_evidence":
        whom = f" for {found.scope}" if found.these_people_only else ""
        return (
            f"There is no evidence that it would{whom}. The best {policy.kind} policy has a predicted gain in "
            f"{OUTCOME_NAMES[found.objective]} of {gain}, which is not clearly more than "
            f"{unit(found.min_gain)}, the smallest gain worth any distortion."
        )
    shown = PERCENT(float(probability(policy.show(TRUE_70, 0.0))))
    whom = " to an undecided person" if policy.needs_first_answer else ""
    if found.gain.estimate > 0:
        predicted = f"its predicted gain in {OUTCOME_NAMES[found.objective]} is {gain}"
    else:
        predicted = f"it is not predicted to help: its gain in {OUTCOME_NAMES[found.objective]} is {gain}"
    effect = f"The fitted {policy.kind} policy shows a true 70% as {shown}{whom}. For {found.scope}, {predicted}."
    if found.verdict == "gain":
        return f"A model of these people predicts that it would. {effect} That gain has not been measured."
    here = (
        f" On these items alone, the figure is {gain_in(found.objective, each)}."
        if (each := found.gain_on_these_items)
        else ""
    )
    return f"It is promising, but unproven. {effect}{here} {found.doubts}"


def next_step(sources: Sources) -> str:
    found = sources.analysis.optimisation
    if found is None:
        return "Collect more trials, from more people, and run the analysis again."
    if found.verdict == "no_evidence":
        return f"Keep showing the advice as it is. {_looking_further(found)}"
    plan = plan_study(found, Terms.of(sources.context))
    if found.verdict == "promising":
        test = " A validation study can test the candidate policy." if plan.advised else ""
        return f"Keep showing the advice as it is.{test} {plan.reason}"
    advice = "Test the policy in a randomised study." if plan.advised else "Do not rely on the policy untested."
    return f"{advice} {plan.reason}"


def _looking_further(found: Optimisation) -> str:
    if found.gain.high > found.min_gain:
        return "The interval leaves room for a gain, and more items and people would narrow it."
    return "The interval leaves no room for a worthwhile gain, so more data is unlikely to change that."


def other_policies(validation: Validation) -> list[str]:
    return [
        f"{FINDINGS[each.finding]} for {in_quotes(each.arm)}: it measured {each.measured}."
        for each in validation.tested[1:]
        if each.measured
    ]


def after_validation(sources: Sources, validation: Validation) -> str:
    match validation.verdict:
        case None:
            return "Wait for the study to reach its planned size. Stopping on a good day would inflate the error."
        case "no_evidence" if validation.tested[0].finding == "harm":
            return "Keep showing the advice as it is."
        case "no_evidence":
            return "Keep showing the advice as it is. The study does not rule out a gain within its interval."
    if sources.context.simulated:
        return "This gain is one among simulated people. Only a study of real people can confirm it for them."
    if validation.verdict == "promising":
        return "Report the measured gain as one on these items. Test the policy on new items before you use it."
    return (
        "Report the measured gain, not the predicted one. Before you use the policy, weigh that gain against what "
        "happened when the advice was wrong."
    )
