"""The report's opening: how the arms differed, what happened, whether re-shaping would help, and what to do next."""

from collections.abc import Sequence

import numpy as np

from analysis.report.numbers import GAP, OUTCOME_NAMES, PERCENT, counted, has_explained_gain, listed
from analysis.report.sources import Group, Sources
from analysis.report.text import policy_opening
from analysis.report.text.comparison import MOST_NAMED, is_clear, other_outcomes, scale_name
from analysis.report.text.harms import when_advice_was_wrong
from analysis.report.text.planned import primary_headline, standing_of_plan
from analysis.report.text.verdicts import validation_verdict
from analysis.stats import measures
from analysis.stats.arms import in_quotes
from analysis.stats.comparing.records import Difference
from analysis.stats.intervals import ALPHA


def opening(sources: Sources) -> dict[str, str]:
    """Text by its heading, with a line for each paragraph."""
    if not len(sources.trials):
        return {"What happened": "Nobody has finished a trial yet.", "What to do next": "Collect some trials."}
    confirmatory = sources.findings.confirmatory
    standing = standing_of_plan(confirmatory, sources.comparison.primary_scope)
    plan = {"Was this planned?": standing} if standing else {}
    if validation := sources.validation:
        return {
            "Did the policy help?": validation_verdict(validation, sources.findings),
            **plan,
            "What happened": _what_happened(sources),
            "What to do next": policy_opening.after_validation(sources, validation),
        }
    comparison, compared = sources.comparison, primary_headline(sources.findings)
    paragraphs = {
        "Did the arms differ?": compared or (" ".join(comparison.notes) if len(sources.arms) > 1 else ""),
        **plan,
        "What else differed?": " ".join(filter(None, [other_outcomes(sources.findings, comparison), _scales(sources)])),
        "What happened": _what_happened(sources),
        "Would re-shaping the advice help?": _prediction(sources, explain=not has_explained_gain(compared)),
        "What to do next": _next_step(sources),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def _scales(sources: Sources) -> str:
    scales = [scale for scale in sources.findings.scales if scale.effects]
    clear = [in_quotes(scale_name(scale)) for scale in scales if any(each.p_holm <= ALPHA for each in scale.effects)]
    if not clear:
        return "No questionnaire score clearly differed." if scales else ""
    more = [f"{len(clear) - MOST_NAMED} more"] if len(clear) > MOST_NAMED else []
    return f"In the questionnaires, the arms differed in {listed(clear[:MOST_NAMED] + more)}."


def _what_happened(sources: Sources) -> str:
    everyone, trials = sources.everyone, sources.trials
    kind = "simulated " if sources.context.simulated else ""
    people = counted(trials.participants, f"{kind}person", f"{kind}people")
    seen, first = trials.advice_seen, trials.table[trials.roles.first].is_not_null().to_numpy()
    twice, together, alone = (everyone.where(rows) for rows in (seen & first, seen & ~first, ~seen))
    is_estimate = trials.format == "estimate"

    def ended(group: Group) -> str:
        if is_estimate:
            return f"their robust error was {group.mean('robust_error_after').text}"
        return f"they were right {group.mean('accuracy_after').text} of the time"

    sentences = [f"{people} answered {counted(len(trials), 'trial')}."]
    if len(twice):
        start = "They" if len(twice) == len(trials) else f"On the {len(twice):,} with advice between two answers, they"
        sentences += _estimates(twice, start) if is_estimate else _answers(twice, start)
        sentences += when_advice_was_wrong(sources.findings.before_and_after, is_estimate=is_estimate)
    if len(together):
        sentences.append(f"With advice from the start, {ended(together)}.")
    if len(alone):
        sentences.append(f"Where they saw no advice, {ended(alone)}.")
    observed = sources.findings.observed
    if observed.request_rate is not None:
        sentences.append(
            f"Where advice was on request, they asked for it on {PERCENT(observed.request_rate)} of trials."
        )
    if withholding := [arm.rows for arm in sources.arms if measures.mean(arm.values("withheld_rate"))]:
        share = measures.mean(everyone.values("withheld_rate")[np.concatenate(withholding)])
        sentences.append(f"Arms that withheld advice did so on {PERCENT(share)} of trials.")
    if everyone.is_unbalanced:
        sentences.append(
            f"Label 1 was right in {everyone.mean('base_rate').text} of trials, so always choosing the commoner option "
            f"would score {everyone.mean('commoner_option_accuracy').text}."
        )
    if trials.format == "choice" and not everyone.scores.holds("confidence_2"):
        sentences.append("The answers are choices alone, with no confidence.")
    if trials.left_out:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in trials.left_out.items())
        sentences.append(f"{counted(sum(trials.left_out.values()), 'row')} of the file had been left out ({reasons}).")
    return " ".join(sentences + (["One person gives no intervals."] if trials.participants == 1 else []))


def _answers(group: Group, start: str) -> list[str]:
    before, after, advice = (group.mean(name) for name in ("accuracy_before", "accuracy_after", "shown_accuracy"))
    activation, switches = group.mean("activation_rate"), group.mean("switch_rate")
    synergy = group.mean("synergy").value or 0
    gap = GAP(abs(synergy))
    standing = "level with" if gap == GAP(0) else f"{gap} {'above' if synergy > 0 else 'below'}"
    rival = "the advice" if (advice.value or 0) >= (before.value or 0) else "their own first answers"
    if activation.value is None:
        moved = f"They switched their choice in {switches.text} of trials"
        moved += f", and {group.mean('agreement_rate').text} of their final choices agreed with the advice."
    elif activation.value:
        moved = f"They moved their answer in {activation.text} of trials, and switched sides in {switches.text}."
    else:
        moved = "No answer moved far enough to count as taking the advice."
    return [
        f"{start} were right {before.text} of the time before advice and {after.text} after it, "
        f"a change of {group.mean('accuracy_change')}.",
        moved,
        f"The advice that they saw was right {advice.text} of the time, and they ended {standing} {rival}."
        if advice.value is not None
        else "The trials do not say what the advice was.",
    ]


def _estimates(group: Group, start: str) -> list[str]:
    def errors(*scores: str) -> list[str]:
        return [group.mean(score).text for score in scores]

    before, after, advice = errors("robust_error_before", "robust_error_after", "advice_robust_error")
    plain = errors("error_before", "error_after", "advice_error")
    weight = group.mean("weight_of_advice")
    return [
        f"{start} had a robust error of {before} before advice and {after} after it, a change of "
        f"{group.mean('robust_error_change')}; that of the advice was {advice}.",
        f"With no cap on the largest errors, the mean absolute errors were {listed(plain)}.",
        f"The mean weight of advice was {weight}, so people moved {PERCENT(weight.value)} of the way to it."
        if weight.value is not None
        else "The advice never differed from a first estimate.",
    ]


def _prediction(sources: Sources, *, explain: bool) -> str:
    if sources.suited is None:
        return sources.analysis.not_trained or ""
    used = sources.suited.description if sources.analysis.optimisation else ""
    return f"{policy_opening.prediction(sources, explain=explain)} {used}".strip()


def _next_step(sources: Sources) -> str:
    comparison = sources.comparison
    outcome = comparison.primary_outcome
    confirmatory = sources.findings.confirmatory
    effects: Sequence[Difference] = (
        confirmatory.effects if confirmatory else comparison.of_factors(outcome) or comparison.of(outcome)
    )
    if not effects:
        return policy_opening.next_step(sources) if sources.suited else ""
    if any(is_clear(comparison, each) for each in effects):
        step = f"Report the comparison in {OUTCOME_NAMES[outcome]} with its interval, and the rest as exploratory."
    elif any(each.on_these_items.p_holm <= ALPHA for each in effects):
        step = "The difference is clear on these items only. More items would show whether it holds for others."
    else:
        step = "Report the intervals: they show how large a difference the study leaves room for."
    return f"{step} {policy_opening.next_step(sources)}" if sources.analysis.optimisation else step
