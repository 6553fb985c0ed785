"""The comparison of arms in sentences. The report and the admin's pages both lead with these."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.report.numbers import (
    AS_GAIN,
    OUTCOME_NAMES,
    P_VALUE,
    SCOPES,
    counted,
    difference,
    effect_word,
    gain_meaning,
    listed,
)
from analysis.report.text.harms import measured_harms
from analysis.report.text.pairings import Pairing, arm_pairing, factor_pairing
from analysis.stats.arms import Comparison, Effect, in_quotes
from analysis.stats.comparing.factors import FactorEffect, Term
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference
from analysis.stats.findings import Findings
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


@dataclass(frozen=True)
class Claim:
    """What one test found, in words that its figures follow. An interaction has no two sides, and so no pairing."""

    words: str
    effect: Difference
    pairing: Pairing | None = None


def headline(findings: Findings) -> str:
    """What the primary comparison found, with a line for each paragraph. Empty if there is none."""
    if (comparison := findings.comparison) is None:
        return ""
    outcome = comparison.primary_outcome
    effects, of_factors = comparison.of(outcome), comparison.of_factors(outcome)
    if not effects:
        return ""
    lower = ", where lower is better" if OUTCOMES[outcome].better < 0 and outcome != AS_GAIN else ""
    measure = f"in {OUTCOME_NAMES[outcome]}{lower}, for new people on {SCOPES[comparison.primary_scope]}"
    within = " within people" if all(each.within_people for each in of_factors or effects) else ""
    parts: list[str | Claim]
    if of_factors:
        parts = [f"The factors were tested{within} {measure}.", *_factors(findings, comparison, of_factors)]
        # An arm outside the crossing, such as a control, has no part in those tests.
        if outside := [each for each in effects if {each.arm, each.baseline_arm} & set(comparison.uncrossed_arms)]:
            baseline = in_quotes(outside[0].baseline_arm or comparison.baseline_arm)
            names = "The arms" if len(outside) == len(effects) else listed([in_quotes(each.arm) for each in outside])
            parts += [f"{names} {'was' if len(outside) == 1 else 'were'} also compared with {baseline}."]
            parts += _arms(findings, comparison, outside)
    else:
        baseline = in_quotes(effects[0].baseline_arm or comparison.baseline_arm)
        parts = [f"Arms were compared{within} with {baseline} {measure}.", *_arms(findings, comparison, effects)]
    if outcome == "error":
        parts.append(ROBUST_ERROR)
    if not comparison.randomised:
        parts.append("The arms are not known to be randomised, so this shows nothing about cause and effect.")
    return paragraphs(comparison, [*parts, *_carry_over(comparison), *comparison.notes[:MOST_NAMED]])


def paragraphs(comparison: Comparison, parts: Sequence[str | Claim]) -> str:
    """Each claim ends its paragraph with its figures and its harms, so that none can be made without them."""
    text, is_explained = "", False
    for part in parts:
        if isinstance(part, str):
            text += f"{part} "
            continue
        sentences = [part.words, _figures(comparison, part.effect)]
        if part.effect.outcome == AS_GAIN and not is_explained:
            sentences.append(gain_meaning(-(part.effect.estimate or 0)))
            is_explained = True
        sentences += measured_harms(part.pairing, in_detail=True) if part.pairing else []
        text += " ".join(sentences) + "\n"
    return text.strip()


def other_outcomes(findings: Findings, comparison: Comparison) -> str:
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
        # With one comparison, the headline has given its harms.
        if len(comparison.of(comparison.primary_outcome)) > 1:
            found = " ".join([found, *measured_harms(arm_pairing(findings, clear[0]))])
    else:
        found = f"Some arms differed in {listed(list(dict.fromkeys(OUTCOME_NAMES[each.outcome] for each in clear)))}."
    kind = "exploratory" if findings.confirmatory else "secondary"
    if len(outcomes) == 1:
        return f"{found} That outcome is {kind}."
    return f"{found} There were {len(outcomes)} {kind} outcomes, and the tests are not corrected for their number."


def _higher_or_lower(effect: Difference) -> str:
    return "higher" if (effect.estimate or 0) > 0 else "lower"


def _figures(comparison: Comparison, effect: Difference) -> str:
    """The p-value, the difference, and what these particular items add."""
    p_value = P_VALUE(effect.test(comparison.primary_scope).p_holm).text
    p_value = f"p{p_value}" if p_value.startswith("<") else f"p={p_value}"
    here = effect.on_these_items.p_holm <= ALPHA and not is_clear(comparison, effect)
    more = " It did differ on these particular items." if here else ""
    return f"({p_value}): the {effect_word(effect.outcome)} was {difference(effect, comparison.primary_scope)}.{more}"


def how_it_did(comparison: Comparison, effect: Difference) -> str:
    name = OUTCOME_NAMES[effect.outcome]
    if not is_clear(comparison, effect):
        return f"did not clearly differ in {name}"
    if effect.outcome == "time":
        return "took longer" if (effect.estimate or 0) > 0 else "was quicker"
    if better := OUTCOMES[effect.outcome].better:
        return f"did {'better' if (effect.estimate or 0) * better > 0 else 'worse'} in {name}"
    return f"was {_higher_or_lower(effect)} in {name}"


def _arms(findings: Findings, comparison: Comparison, effects: Sequence[Effect]) -> list[str | Claim]:
    clear = [effect for effect in effects if is_clear(comparison, effect)]
    told = effects if len(effects) == 1 else clear[:MOST_NAMED]
    sentences: list[str | Claim] = [
        Claim(f"Arm {in_quotes(each.arm)} {how_it_did(comparison, each)}", each, arm_pairing(findings, each))
        for each in told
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


def _factors(findings: Findings, comparison: Comparison, effects: Sequence[FactorEffect]) -> list[str | Claim]:
    terms: dict[str, list[FactorEffect]] = {}
    for effect in effects:
        terms.setdefault(term_name(effect), []).append(effect)
    sentences: list[str | Claim] = []
    unclear = []
    for family in terms.values():
        best = min(family, key=lambda effect: effect.test(comparison.primary_scope).p_holm)
        factors = listed([in_quotes(name) for name in best.factors])
        if not is_clear(comparison, best):
            unclear.append(f"main effect of {factors}" if len(best.factors) == 1 else f"interaction of {factors}")
        elif len(best.factors) == 1:
            levels = (
                f"{in_quotes(best.levels[0])} {how_it_did(comparison, best)} than {in_quotes(best.reference_levels[0])}"
            )
            sentences.append(
                Claim(f"There was a main effect of {factors}: {levels}", best, factor_pairing(findings, best))
            )
        else:
            sentences.append(Claim(f"There was an interaction of {factors}: {_interaction(best)}", best))
    return sentences + ([f"There was no clear {', or '.join(unclear)}."] if unclear else [])


def _interaction(effect: FactorEffect) -> str:
    levels, references = (list(map(in_quotes, each)) for each in (effect.levels, effect.reference_levels))
    word = "gain" if effect.outcome == AS_GAIN else "effect"
    first = f"the {word} of {levels[0]} against {references[0]}" if len(levels) == 2 else "that of the first two"
    way = "higher" if (difference(effect, "new-items").value or 0) > 0 else "lower"
    return f"{first} was {way} with {levels[-1]} than with {references[-1]}"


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
