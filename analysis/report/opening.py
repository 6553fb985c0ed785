"""The report's opening sentences: what happened, whether re-shaping the advice would help, and what to do next."""

from dataclasses import replace

from analysis.data.scale import probability
from analysis.records.fitted import Optimisation
from analysis.report.effects import difference, predicted_difference
from analysis.report.numbers import CHANGE_IN, GAP, OUTCOME_NAMES, P_VALUE, PERCENT, counted, listed
from analysis.report.plan import validation_plan
from analysis.report.policy_tables import gain_in
from analysis.report.sources import Sources
from analysis.stats.arms import Effect, in_quotes
from analysis.stats.comparison import ALPHA

MOST_ARMS_NAMED = 4
TRUE_70 = 0.4
MUCH_OUTSIDE = 0.1
IMPROVE = {"log-loss": "lower log loss", "accuracy": "raise accuracy"}


def opening(sources: Sources) -> dict[str, str]:
    """Paragraphs by their headings."""
    if not len(sources.analysis.trials):
        return {"What happened": "Nobody has finished a trial yet.", "What to do next": "Collect some trials."}
    question = "Would a new policy help?" if sources.context.predictions else "Would re-shaping the advice help?"
    paragraphs = {
        "What happened": _what_happened(sources),
        "Did the arms differ?": _arms(sources),
        question: _prediction(sources),
        "What to do next": _next_step(sources),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def _what_happened(sources: Sources) -> str:
    everyone, trials = sources.everyone, sources.analysis.trials
    kind = "simulated " if sources.context.simulated else ""
    people = counted(trials.participants, f"{kind}person", f"{kind}people")
    before, after, advice = (everyone.mean(name) for name in ("accuracy_before", "accuracy_after", "advice_accuracy"))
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
        f"The advice alone was right {advice.text} of the time, and they ended {standing} {rival}.",
        "One person gives no intervals." if trials.participants == 1 else "",
    ]
    return " ".join(filter(None, sentences))


def _arms(sources: Sources) -> str:
    comparison = sources.comparison
    effects = comparison.of(comparison.primary_outcome)
    if not effects:
        return " ".join(comparison.notes) if len(sources.arms) > 1 else ""
    clear = [effect for effect in effects if effect.p_holm <= ALPHA]
    told = [effect for effect in effects if effect in clear or effect.arm in sources.context.predictions]
    told = effects if len(effects) == 1 else told[:MOST_ARMS_NAMED]
    outcome = OUTCOME_NAMES[comparison.primary_outcome]
    lower = ", where lower is better" if comparison.primary_outcome == "log-loss" else ""
    sentences = [f"Arms were compared with {in_quotes(comparison.baseline_arm)} in {outcome}{lower}."]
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
    if effect.p_holm > ALPHA:
        finding = "did not clearly differ"
    elif effect.outcome == "activation":
        finding = "differed"
    else:
        finding = "did better" if _is_better(effect) else "did worse"
    p_value = P_VALUE(effect.p_holm).text
    p_value = f"p{p_value}" if p_value.startswith("<") else f"p={p_value}"
    predicted = predicted_difference(sources, effect)
    against = f", against a predicted {predicted.text}" if predicted else ""
    return f"Arm {in_quotes(effect.arm)} {finding} ({p_value}): the difference was {difference(effect)}{against}."


def _is_better(effect: Effect) -> bool:
    return (effect.estimate or 0) * (-1 if effect.outcome == "log-loss" else 1) > 0


def _prediction(sources: Sources) -> str:
    optimisation = sources.analysis.optimisation
    if optimisation is None:
        return f"We cannot say, because no model was trained. {sources.analysis.not_trained or ''}".strip()
    unit, policy = replace(CHANGE_IN[optimisation.objective], signed=False), optimisation.fitted_policy
    gain = gain_in(unit, optimisation.gain)
    if optimisation.verdict != "gain":
        return (
            f"There is no evidence that it would. The best {policy.kind} policy has a predicted gain in "
            f"{OUTCOME_NAMES[optimisation.objective]} of {gain}, which is not clearly more than "
            f"{unit(optimisation.min_gain)}, the smallest gain worth any distortion."
        )
    shown = PERCENT(float(probability(policy.show(TRUE_70, 0.0))))
    whom = " to an undecided person" if policy.needs_first_answer else ""
    sentences = [
        f"A model of these people predicts that it would. The fitted {policy.kind} policy shows a true 70% as "
        f"{shown}{whom}, and is predicted to {IMPROVE[optimisation.objective]} by {gain}. "
        "That gain has not been measured."
    ]
    if optimisation.share_outside_data > MUCH_OUTSIDE:
        share = PERCENT(optimisation.share_outside_data)
        sentences.append(f"Be wary: {share} of its advice lies outside the range that the model was trained on.")
    return " ".join(sentences)


def _next_step(sources: Sources) -> str:
    optimisation, comparison = sources.analysis.optimisation, sources.comparison
    tested = [each for each in comparison.of(comparison.primary_outcome) if each.arm in sources.context.predictions]
    if tested and comparison.randomised:
        return _after_validation(sources, tested)
    if optimisation is None:
        return "Collect more trials, from more people, and run the analysis again."
    if optimisation.verdict != "gain":
        return f"Keep showing the advice as it is. {_looking_further(optimisation)}"
    plan = validation_plan(optimisation, sources.context)
    advice = "Test the policy in a randomised study." if plan.advised else "Do not rely on the policy untested."
    return f"{advice} {plan.reason}"


def _looking_further(optimisation: Optimisation) -> str:
    if optimisation.gain.high > optimisation.min_gain:
        return "The interval leaves room for a gain, and more people would narrow it."
    return "The interval leaves no room for a worthwhile gain, so more people are unlikely to change that."


def _after_validation(sources: Sources, tested: list[Effect]) -> str:
    """What was measured outranks what a model now predicts."""
    if active := sum(flow.taking_part for flow in sources.context.flow.values()):
        return f"Wait for the study to end, with {counted(active, 'person', 'people')} still taking part."
    clear = [effect for effect in tested if effect.p_holm <= ALPHA]
    if better := listed([in_quotes(effect.arm) for effect in clear if _is_better(effect)]):
        if sources.context.simulated:
            return f"The gain of {better} is one among simulated people. Only a study of real people can confirm it."
        return (
            f"If the study has reached its planned size, report the observed gain of {better}, not the predicted one. "
            "Before you use the policy, weigh that gain against what happened when the advice was wrong."
        )
    if clear:
        return "Keep showing the advice as it is: no policy did better, and at least one did worse."
    return "Keep showing the advice as it is. This study did not confirm a gain, nor rule out one within its interval."
