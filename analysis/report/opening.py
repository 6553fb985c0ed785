"""The report's opening sentences: what happened, whether re-shaping the advice would help, and what to do next."""

from dataclasses import replace

from analysis.data.scale import probability
from analysis.records.fitted import Optimisation
from analysis.report.effects import SCOPES, difference
from analysis.report.numbers import CHANGE_IN, GAP, OUTCOME_NAMES, P_VALUE, PERCENT, counted
from analysis.report.policy_tables import TRUE_70, gain_in
from analysis.report.sources import Sources
from analysis.stats.arms import Effect, in_quotes
from analysis.stats.intervals import ALPHA
from analysis.stats.power import Terms, plan_study
from analysis.stats.validation import FINDINGS, Validation

MOST_ARMS_NAMED = 4
IMPROVE = {"log-loss": "lower log loss", "accuracy": "raise accuracy"}


def opening(sources: Sources) -> dict[str, str]:
    """Paragraphs by their headings."""
    if not len(sources.analysis.trials):
        return {"What happened": "Nobody has finished a trial yet.", "What to do next": "Collect some trials."}
    if validation := sources.validation:
        return {
            "Did the policy help?": " ".join([validation.headline, *_other_policies(validation)]),
            "What happened": _what_happened(sources),
            "What to do next": _after_validation(sources, validation),
        }
    paragraphs = {
        "What happened": _what_happened(sources),
        "Did the arms differ?": _arms(sources),
        "Would re-shaping the advice help?": _prediction(sources),
        "What to do next": _next_step(sources),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def _what_happened(sources: Sources) -> str:
    everyone, trials = sources.everyone, sources.analysis.trials
    kind = "simulated " if sources.context.simulated else ""
    people = counted(trials.participants, f"{kind}person", f"{kind}people")
    before, after, advice = (everyone.mean(name) for name in ("accuracy_before", "accuracy_after", "shown_accuracy"))
    activation, synergy = everyone.mean("activation_rate"), everyone.mean("synergy").value or 0
    gap = GAP(abs(synergy))
    standing = "level with" if gap == GAP(0) else f"{gap} {'above' if synergy > 0 else 'below'}"
    rival = "the advice" if (advice.value or 0) >= (before.value or 0) else "their own first answers"
    sentences = [
        f"{people} answered {counted(len(trials), 'trial')}.",
        f"They were right {before.text} of the time before advice and {after.text} after it, "
        f"a change of {everyone.mean('accuracy_change')}.",
        f"They moved their answer in {activation.text} of trials."
        if activation.value
        else "No answer moved far enough to count as taking the advice.",
        f"The advice that they saw was right {advice.text} of the time, and they ended {standing} {rival}.",
        f"Label 1 was right in {everyone.mean('base_rate').text} of trials, so always choosing the commoner option "
        f"would score {everyone.mean('commoner_option_accuracy').text}."
        if everyone.is_unbalanced
        else "",
        "One person gives no intervals." if trials.participants == 1 else "",
    ]
    return " ".join(filter(None, sentences))


def _arms(sources: Sources) -> str:
    comparison = sources.comparison
    effects = comparison.of(comparison.primary_outcome)
    if not effects:
        return " ".join(comparison.notes) if len(sources.arms) > 1 else ""
    clear = [effect for effect in effects if effect.test(comparison.primary_scope).p_holm <= ALPHA]
    told = effects if len(effects) == 1 else clear[:MOST_ARMS_NAMED]
    outcome = OUTCOME_NAMES[comparison.primary_outcome]
    lower = ", where lower is better" if comparison.primary_outcome == "log-loss" else ""
    whom = f"for new people on {SCOPES[comparison.primary_scope]}"
    sentences = [f"Arms were compared with {in_quotes(comparison.baseline_arm)} {whom}, in {outcome}{lower}."]
    sentences += [_effect(sources, effect) for effect in told]
    if untold := len([effect for effect in clear if effect not in told]):
        sentences.append(f"{counted(untold, 'further arm')} clearly differed too.")
    elif len(told) < len(effects):
        sentences.append(f"No {'other ' if told else ''}arm clearly differed.")
    if told and len(effects) > 1:
        sentences.append("The p-values are corrected for the number of arms; the intervals are not.")
    if not comparison.randomised:
        sentences.append("The arms are not known to be randomised, so this shows nothing about cause and effect.")
    return " ".join(sentences + comparison.notes[:MOST_ARMS_NAMED])


def _effect(sources: Sources, effect: Effect) -> str:
    scope = sources.comparison.primary_scope
    if effect.test(scope).p_holm > ALPHA:
        finding = "did not clearly differ"
    elif effect.outcome == "activation":
        finding = "differed"
    else:
        finding = (
            "did better" if (effect.estimate or 0) * (-1 if effect.outcome == "log-loss" else 1) > 0 else "did worse"
        )
    p_value = P_VALUE(effect.test(scope).p_holm).text
    p_value = f"p{p_value}" if p_value.startswith("<") else f"p={p_value}"
    sentence = f"Arm {in_quotes(effect.arm)} {finding} ({p_value}): the difference was {difference(effect, scope)}."
    if effect.on_these_items.p_holm <= ALPHA < effect.test(scope).p_holm:
        sentence += " It did differ on these particular items."
    return sentence


def _prediction(sources: Sources) -> str:
    found = sources.analysis.optimisation
    if found is None:
        return f"We cannot say, because no model was trained. {sources.analysis.not_trained or ''}".strip()
    unit, policy = replace(CHANGE_IN[found.objective], signed=False), found.fitted_policy
    gain = gain_in(unit, found.gain)
    if found.verdict == "no_evidence":
        return (
            f"There is no evidence that it would. The best {policy.kind} policy has a predicted gain in "
            f"{OUTCOME_NAMES[found.objective]} of {gain}, which is not clearly more than "
            f"{unit(found.min_gain)}, the smallest gain worth any distortion."
        )
    shown = PERCENT(float(probability(policy.show(TRUE_70, 0.0))))
    whom = " to an undecided person" if policy.needs_first_answer else ""
    effect = (
        f"The fitted {policy.kind} policy shows a true 70% as {shown}{whom}. For new people on new items, it is "
        f"predicted to {IMPROVE[found.objective]} by {gain}."
    )
    if found.verdict == "gain":
        return f"A model of these people predicts that it would. {effect} That gain has not been measured."
    here = f" On these items alone, the figure is {gain_in(unit, each)}." if (each := found.gain_on_these_items) else ""
    return f"It is promising, but unproven. {effect}{here} {found.doubts}"


def _next_step(sources: Sources) -> str:
    found = sources.analysis.optimisation
    if found is None:
        return "Collect more trials, from more people, and run the analysis again."
    if found.verdict == "no_evidence":
        return f"Keep showing the advice as it is. {_looking_further(found)}"
    plan = plan_study(found, Terms.of(sources.context))
    if found.verdict == "promising":
        return f"Keep showing the advice as it is. A validation study can test the candidate policy. {plan.reason}"
    advice = "Test the policy in a randomised study." if plan.advised else "Do not rely on the policy untested."
    return f"{advice} {plan.reason}"


def _looking_further(found: Optimisation) -> str:
    if found.gain.high > found.min_gain:
        return "The interval leaves room for a gain, and more items and people would narrow it."
    return "The interval leaves no room for a worthwhile gain, so more data is unlikely to change that."


def _other_policies(validation: Validation) -> list[str]:
    return [
        f"{FINDINGS[each.finding]} for {in_quotes(each.arm)}: it measured {each.measured}."
        for each in validation.tested[1:]
        if each.measured
    ]


def _after_validation(sources: Sources, validation: Validation) -> str:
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
