"""The opening's sentences about the policy: whether re-shaping the advice would help, and what to do next."""

from analysis.data.scale import probability
from analysis.records.fitted import Optimisation
from analysis.report.numbers import PERCENT
from analysis.report.policy_tables import TRUE_70
from analysis.report.sources import Sources
from analysis.report.text.verdicts import policy_verdict
from analysis.stats.power import Terms, plan_study
from analysis.stats.validation import Validation


def prediction(sources: Sources, *, explain: bool) -> str:
    found = sources.analysis.optimisation
    if found is None:
        return f"We cannot say, because no model was trained. {sources.analysis.not_trained or ''}".strip()
    policy, verdict = found.fitted_policy, policy_verdict(found, explain=explain)
    if found.verdict == "no_evidence":
        return f"{verdict} Those figures are for the best {policy.kind} policy."
    shown = PERCENT(float(probability(policy.show(TRUE_70, 0.0))))
    whom = " to an undecided person" if policy.needs_first_answer else ""
    return (
        f"{verdict}\nThe fitted {policy.kind} policy shows a true 70% as {shown}{whom}. Its gain has not been measured."
    )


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
