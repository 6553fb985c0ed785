"""The comparison of arms in sentences. The report and the admin's pages both lead with these."""

from collections.abc import Sequence

from analysis.report.numbers import OUTCOME_NAMES, P_VALUE, SCOPES, counted, difference, effect_word, listed
from analysis.stats.arms import Comparison, Effect, in_quotes
from analysis.stats.comparing.factors import FactorEffect, Term
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference
from analysis.stats.intervals import ALPHA
from analysis.stats.scales import Scale

MOST_NAMED = 4
ROBUST_ERROR = "The primary measure is robust error: the mean absolute error, with the largest 5% of errors capped."


def is_clear(comparison: Comparison, effect: Difference) -> bool:
    return effect.test(comparison.primary_scope).p_holm <= ALPHA


def scale_name(scale: Scale) -> str:
    return scale.scale.replace("_", " ")


def term_name(term: Term) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(term.factors)


def contrast_name(term: Term) -> str:
    pairs = [f"{level} against {other}" for level, other in zip(term.levels, term.reference_levels, strict=True)]
    return pairs[0] if len(pairs) == 1 else " \N{MULTIPLICATION SIGN} ".join(f"({pair})" for pair in pairs)


def headline(comparison: Comparison) -> str:
    """What the primary comparison found. Empty if there is none."""
    outcome = comparison.primary_outcome
    effects, of_factors = comparison.of(outcome), comparison.of_factors(outcome)
    if not effects:
        return ""
    lower = ", where lower is better" if OUTCOMES[outcome].better < 0 else ""
    measure = f"in {OUTCOME_NAMES[outcome]}{lower}, for new people on {SCOPES[comparison.primary_scope]}"
    within = " within people" if all(each.within_people for each in of_factors or effects) else ""
    if of_factors:
        sentences = [f"The factors were tested{within} {measure}.", *_factors(comparison, of_factors)]
        # An arm outside the crossing, such as a control, has no part in those tests.
        if outside := [each for each in effects if {each.arm, each.baseline_arm} & set(comparison.uncrossed_arms)]:
            baseline = in_quotes(outside[0].baseline_arm or comparison.baseline_arm)
            names = "The arms" if len(outside) == len(effects) else listed([in_quotes(each.arm) for each in outside])
            sentences += [f"{names} {'was' if len(outside) == 1 else 'were'} also compared with {baseline}."]
            sentences += _arms(comparison, outside)
    else:
        baseline = in_quotes(effects[0].baseline_arm or comparison.baseline_arm)
        sentences = [f"Arms were compared{within} with {baseline} {measure}.", *_arms(comparison, effects)]
    if outcome == "error":
        sentences.append(ROBUST_ERROR)
    if not comparison.randomised:
        sentences.append("The arms are not known to be randomised, so this shows nothing about cause and effect.")
    return " ".join([*sentences, *_carry_over(comparison), *comparison.notes[:MOST_NAMED]])


def other_outcomes(comparison: Comparison) -> str:
    """Which secondary outcomes clearly differed. Empty if none was tested."""
    tested = [each for each in comparison.effects if each.outcome != comparison.primary_outcome]
    outcomes = {each.outcome for each in tested}
    if not outcomes:
        return ""
    clear = [each for each in tested if is_clear(comparison, each)]
    if not clear:
        return f"No arm clearly differed from the baseline in the {counted(len(outcomes), 'other outcome')}."
    pairs = {(each.arm, each.baseline_arm or comparison.baseline_arm) for each in clear}
    if len(pairs) == 1:
        sides: dict[str, list[str]] = {}
        for effect in clear:
            sides.setdefault(_higher_or_lower(effect), []).append(OUTCOME_NAMES[effect.outcome])
        arm, baseline = map(in_quotes, pairs.pop())
        how = ", and ".join(f"{word} in {listed(names)}" for word, names in sides.items())
        found = f"Against {baseline}, {arm} was {how}."
    else:
        found = f"Some arms differed in {listed(list(dict.fromkeys(OUTCOME_NAMES[each.outcome] for each in clear)))}."
    if len(outcomes) == 1:
        return f"{found} That outcome is secondary."
    return f"{found} There were {len(outcomes)} secondary outcomes, and the tests are not corrected for their number."


def _higher_or_lower(effect: Difference) -> str:
    return "higher" if (effect.estimate or 0) > 0 else "lower"


def _figures(comparison: Comparison, effect: Difference) -> str:
    """The p-value, the difference, and what these particular items add."""
    p_value = P_VALUE(effect.test(comparison.primary_scope).p_holm).text
    p_value = f"p{p_value}" if p_value.startswith("<") else f"p={p_value}"
    here = effect.on_these_items.p_holm <= ALPHA and not is_clear(comparison, effect)
    more = " It did differ on these particular items." if here else ""
    return f"({p_value}): the {effect_word(effect.outcome)} was {difference(effect, comparison.primary_scope)}.{more}"


def _finding(comparison: Comparison, effect: Difference) -> str:
    if not is_clear(comparison, effect):
        return "did not clearly differ"
    if effect.outcome == "time":
        return "took longer" if (effect.estimate or 0) > 0 else "was quicker"
    if better := OUTCOMES[effect.outcome].better:
        return "did better" if (effect.estimate or 0) * better > 0 else "did worse"
    return f"was {_higher_or_lower(effect)}"


def _arms(comparison: Comparison, effects: Sequence[Effect]) -> list[str]:
    clear = [effect for effect in effects if is_clear(comparison, effect)]
    told = effects if len(effects) == 1 else clear[:MOST_NAMED]
    sentences = [
        f"Arm {in_quotes(each.arm)} {_finding(comparison, each)} {_figures(comparison, each)}" for each in told
    ]
    if len(clear) > MOST_NAMED:
        sentences.append(f"{counted(len(clear) - MOST_NAMED, 'further arm')} clearly differed too.")
    elif len(told) < len(effects):
        sentences.append(f"No {'other ' if told else ''}arm clearly differed.")
        here = [in_quotes(each.arm) for each in effects if each not in told and each.on_these_items.p_holm <= ALPHA]
        if here and len(here) <= MOST_NAMED:
            sentences.append(f"On these particular items, {listed(here)} did.")
    if told and len(effects) > 1:
        sentences.append("The p-values are corrected for the number of arms; the intervals are not.")
    return sentences


def _factors(comparison: Comparison, effects: Sequence[FactorEffect]) -> list[str]:
    terms: dict[str, list[FactorEffect]] = {}
    for effect in effects:
        terms.setdefault(term_name(effect), []).append(effect)
    sentences, unclear = [], []
    for family in terms.values():
        best = min(family, key=lambda effect: effect.test(comparison.primary_scope).p_holm)
        factors = listed([in_quotes(name) for name in best.factors])
        if not is_clear(comparison, best):
            unclear.append(f"main effect of {factors}" if len(best.factors) == 1 else f"interaction of {factors}")
        elif len(best.factors) == 1:
            levels = (
                f"{in_quotes(best.levels[0])} {_finding(comparison, best)} than {in_quotes(best.reference_levels[0])}"
            )
            sentences.append(f"There was a main effect of {factors}: {levels} {_figures(comparison, best)}")
        else:
            sentences.append(
                f"There was an interaction of {factors}: {_interaction(best)} {_figures(comparison, best)}"
            )
    return sentences + ([f"There was no clear {', or '.join(unclear)}."] if unclear else [])


def _interaction(effect: FactorEffect) -> str:
    levels, references = (list(map(in_quotes, each)) for each in (effect.levels, effect.reference_levels))
    first = f"the effect of {levels[0]} against {references[0]}" if len(levels) == 2 else "that of the first two"
    return f"{first} was {_higher_or_lower(effect)} with {levels[-1]} than with {references[-1]}"


def _carry_over(comparison: Comparison) -> list[str]:
    """An arm's effect may last into the next block. First blocks are free of that, so they should tell one story."""
    whole = {each.arm: each.estimate for each in comparison.of(comparison.primary_outcome) if each.within_people}
    apart = []
    for first in comparison.first_block:
        low, high, estimate = first.on_these_items.low, first.on_these_items.high, whole.get(first.arm)
        if low is not None and high is not None and estimate is not None and not low <= estimate <= high:
            apart.append(in_quotes(first.arm))
    warning = (
        f"People's first blocks alone give another answer for {listed(apart)}, so an arm may carry over into the next."
    )
    return [warning] if apart else []
