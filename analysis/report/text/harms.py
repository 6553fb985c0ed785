"""What goes with every claim that something did better: accuracy, what happened when the advice was wrong, and time.

The levels are always given, since a harm that rests on a few items with wrong advice can be large and still not clear.
"""

from analysis.records.context import Outcome
from analysis.records.fitted import PredictedEffects
from analysis.report.numbers import difference, gain_in
from analysis.report.text.pairings import Pairing
from analysis.report.text.plain_words import plain_levels
from analysis.stats.before_and_after import BeforeAndAfter, Change

HARMS: tuple[Outcome, ...] = ("over-reliance", "weight-of-worse-advice")
LEVELS: dict[Outcome, str] = {
    "accuracy": "People were right {} of the time, against {}",
    "error": "People ended {} from the truth on average, against {}",
    "over-reliance": "They followed wrong advice {} of the time, against {}",
    "weight-of-worse-advice": "When the advice was worse than their own estimate, they moved {} of the way to it, "
    "against {}",
    "time": "They took {} a question, against {}",
}
EVIDENCE = {
    "clear": "a clear {}",
    "these-items": "a {} that is clear on these items, though not yet for new ones",
    "unclear": "a {} that could be chance",
}


def measured_harms(pairing: Pairing, *, told: Outcome | None = None, in_detail: bool = False) -> list[str]:
    """`told` is an outcome whose levels the reader has just been given."""
    is_estimate = pairing.levels("error") is not None
    outcomes: list[Outcome] = ["error", "weight-of-worse-advice"] if is_estimate else ["accuracy", "over-reliance"]
    sentences = [_levels(pairing, outcome, in_detail) for outcome in outcomes if outcome != told]
    if pairing.levels(outcomes[1]) is None:
        sentences.append("The data cannot compare what they did when the advice was wrong.")
    elif 0 in (pairing.means("advice_rate") or ()):
        sentences.append("Without advice, that is how often they gave its answer on their own.")
    elif in_detail and (resisted := pairing.means("rsr")):
        own, other = plain_levels("accuracy", *resisted)
        sentences.append(f"A right first answer survived wrong advice {own} of the time, against {other}.")
    if told != "time" and "time" in pairing.effects and pairing.rose("time") and pairing.evidence("time") != "unclear":
        sentences.append(_levels(pairing, "time", in_detail))
    return list(filter(None, sentences))


def _levels(pairing: Pairing, outcome: Outcome, in_detail: bool) -> str:
    if (levels := pairing.levels(outcome)) is None:
        return ""
    own, other = plain_levels(outcome, *levels)
    sentence = LEVELS[outcome].format(own, other)
    if in_detail and outcome == pairing.primary:
        # Its test has just been given.
        return f"{sentence}."
    if outcome not in pairing.effects:
        return f"{sentence}, which was not tested."
    evidence = EVIDENCE[pairing.evidence(outcome)].format("rise" if pairing.rose(outcome) else "fall")
    if own.text == other.text or not pairing.levels_agree(outcome):
        is_unclear = pairing.evidence(outcome) == "unclear"
        evidence = "no clear change" if is_unclear else f"with items and first answers allowed for, {evidence}"
    change = difference(pairing.effects[outcome], pairing.scope)
    figures = f" ({change.text}, 95% interval {change.interval})" if in_detail and change.interval else ""
    return f"{sentence}: {evidence}{figures}."


def predicted_harms(effects: PredictedEffects, *, told: Outcome | None = None, in_detail: bool = False) -> list[str]:
    gain, sentences = effects.gains.accuracy, []
    if told != "accuracy":
        own, other = plain_levels("accuracy", effects.outcomes.accuracy, effects.outcomes.accuracy - gain.estimate)
        change = "a clear rise" if gain.low > 0 else "a clear fall" if gain.high < 0 else "no clear change"
        number = gain_in("accuracy", gain)
        figures = f" ({number.text}, 95% interval {number.interval})" if in_detail else ""
        sentences.append(f"People are predicted to be right {own} of the time, against {other}: {change}{figures}.")
    if effects.when_advice_wrong and effects.unchanged_when_advice_wrong:
        wrong = (effects.when_advice_wrong.accuracy, effects.unchanged_when_advice_wrong.accuracy)
        own, other = plain_levels("accuracy", *wrong)
        sentences.append(
            f"When the advice is wrong, they are predicted to be right {own} of the time, against {other}."
        )
    return sentences


def when_advice_was_wrong(found: BeforeAndAfter | None, *, is_estimate: bool) -> list[str]:
    """To go with the change that advice made on the whole."""
    if found is None or (wrong := found.advice_wrong) is None:
        return []
    before, after = before_and_after_levels(wrong, is_estimate=is_estimate)
    if is_estimate:
        return [f"When the advice was worse than their own estimate, their error went from {before} to {after}."]
    return [f"When the advice was wrong, they were right {before} of the time before it and {after} after."]


def before_and_after_levels(change: Change, *, is_estimate: bool) -> list[str]:
    return [each.text for each in plain_levels("error" if is_estimate else "accuracy", change.before, change.after)]
