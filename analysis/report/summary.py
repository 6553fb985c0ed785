"""The report's opening sentences: what happened, whether re-shaping the advice would help, and what to do next."""

from analysis.arms import Effect, arm_name
from analysis.comparison import ALPHA
from analysis.fitted import Optimisation
from analysis.report.effects import difference, predicted_difference
from analysis.report.numbers import CHANGE_IN, OUTCOME_NAMES, P_VALUE, PERCENT, counted, listed
from analysis.report.plan import validation_plan
from analysis.report.policy_tables import gain_in
from analysis.report.sources import Sources
from analysis.scale import probability

MOST_ARMS_NAMED = 4
TRUE_70 = 0.4
MUCH_OUTSIDE = 0.1


def opening(sources: Sources) -> dict[str, str]:
    """Paragraphs by their headings."""
    if not len(sources.analysis.trials):
        return {"What happened": "Nobody has finished a trial yet.", "What to do next": "Collect some trials."}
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
    before, after, advice = (everyone.mean(name) for name in ("accuracy_before", "accuracy_after", "advice_accuracy"))
    activation = everyone.mean("activation_rate")
    if activation.value:
        moved = f"They moved their answer in {activation.text} of trials."
    else:
        moved = "No answer moved far enough to count as taking the advice."
    return (
        f"{people} took {counted(len(trials), 'trial')}. They were right {before.text} of the time before advice and "
        f"{after.text} after it, a change of {everyone.mean('accuracy_change')}. {moved} The advice alone was right "
        f"{advice.text} of the time, so against the better of the two alone, people with advice came out at "
        f"{everyone.mean('synergy')}."
    )


def _arms(sources: Sources) -> str:
    comparison = sources.comparison
    effects = comparison.of(comparison.primary_outcome)
    if not effects:
        return " ".join(comparison.notes) if len(sources.arms) > 1 else ""
    outcome, baseline = OUTCOME_NAMES[comparison.primary_outcome], arm_name(comparison.baseline_arm)
    clear = [effect for effect in effects if effect.p_holm <= ALPHA]
    told = [effect for effect in effects if effect in clear or effect.arm in sources.context.predictions]
    told = effects if len(effects) == 1 else told[:MOST_ARMS_NAMED]
    sentences = [f"The primary outcome is {outcome}, and the baseline arm is {baseline}."]
    sentences += [_effect(sources, effect) for effect in told]
    if untold := len([effect for effect in clear if effect not in told]):
        sentences.append(f"{counted(untold, 'further arm')} clearly differed too.")
    elif len(told) < len(effects):
        sentences.append(f"No {'other ' if told else ''}arm clearly differed from it.")
    if not comparison.randomised:
        sentences.append("The arms are not known to be randomised, so this does not show what causes a difference.")
    return " ".join(sentences)


def _effect(sources: Sources, effect: Effect) -> str:
    if effect.p_holm > ALPHA:
        finding = "did not clearly differ"
    elif effect.outcome == "activation":
        finding = "differed"
    else:
        finding = "did better" if _is_better(effect) else "did worse"
    p_value = P_VALUE(effect.p_holm).text
    p_value = p_value.replace("<", "< ") if p_value.startswith("<") else f"= {p_value}"
    sentence = f"Arm {arm_name(effect.arm)} {finding}: {difference(effect)}, corrected p {p_value}."
    predicted = predicted_difference(sources, effect)
    return f"{sentence} The prediction was {predicted.text}." if predicted else sentence


def _is_better(effect: Effect) -> bool:
    return (effect.estimate or 0) * (-1 if effect.outcome == "log-loss" else 1) > 0


def _prediction(sources: Sources) -> str:
    optimisation = sources.analysis.optimisation
    if optimisation is None:
        return f"We cannot say, because no model was trained. {sources.analysis.not_trained or ''}".strip()
    objective, unit = OUTCOME_NAMES[optimisation.objective], CHANGE_IN[optimisation.objective]
    gain = f"predicted gain in {objective} is {gain_in(unit, optimisation.gain)}"
    if optimisation.verdict != "gain":
        return (
            f"There is no evidence that it would. The best {optimisation.fitted_policy.kind} policy's {gain}, which "
            f"is not clearly above {unit(optimisation.min_gain)}, the smallest gain worth any distortion."
        )
    sentences = [f"The model predicts that it would. {_example(optimisation)} Its {gain}, and has not been measured."]
    if optimisation.share_outside_data > MUCH_OUTSIDE:
        share = PERCENT(optimisation.share_outside_data)
        sentences.append(f"Be wary: {share} of its advice lies outside the range that the model was trained on.")
    return " ".join(sentences)


def _example(optimisation: Optimisation) -> str:
    policy = optimisation.fitted_policy
    shown = PERCENT(float(probability(policy.show(TRUE_70, 0.0))))
    whom = " to an undecided person" if policy.needs_first_answer else ""
    return f"The fitted {policy.kind} policy shows a true 70% as {shown}{whom}."


def _next_step(sources: Sources) -> str:
    optimisation, comparison = sources.analysis.optimisation, sources.comparison
    tested = [each for each in comparison.of(comparison.primary_outcome) if each.arm in sources.context.predictions]
    if tested and comparison.randomised:
        return _after_validation(sources, tested)
    if optimisation is None:
        return "Collect more trials, from more people, and run the analysis again."
    if optimisation.verdict != "gain":
        return "Keep showing the advice as it is. More people would narrow the interval, should you want to look again."
    plan = validation_plan(optimisation, sources.context)
    advice = "Test the policy in a randomised study before you rely on it."
    return f"{advice} {plan.reason}" if plan.advised else f"Do not rely on the policy untested. {plan.reason}"


def _after_validation(sources: Sources, tested: list[Effect]) -> str:
    """What was measured outranks what a model now predicts."""
    clear = [effect for effect in tested if effect.p_holm <= ALPHA]
    if better := [arm_name(effect.arm) for effect in clear if _is_better(effect)]:
        if sources.context.simulated:
            return f"The gain in {listed(better)} is one among simulated people. Only a study of people can confirm it."
        return (
            f"Report the observed gain in {listed(better)}, not the predicted one. Before you use the policy, weigh "
            "that gain against what happened when the advice was wrong."
        )
    if clear:
        return "Keep showing the advice as it is: no policy did better, and at least one did worse."
    return "Keep showing the advice as it is. This study did not confirm a gain, nor rule out one within its interval."
