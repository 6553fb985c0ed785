"""The finding in plain words, for a reader who knows no statistics. The report and the admin's pages lead with it."""

from analysis.records.context import Outcome
from analysis.records.fitted import Optimisation
from analysis.report.numbers import counted, listed
from analysis.report.text.comparison import is_clear
from analysis.report.text.harms import (
    HARMS,
    before_and_after_levels,
    measured_harms,
    predicted_harms,
    when_advice_was_wrong,
)
from analysis.report.text.pairings import Pairing, leading_pairings
from analysis.report.text.plain_words import PLAIN, plain_levels
from analysis.report.text.verdicts import MEASURED, tested_pairing, waiting
from analysis.stats.arms import in_quotes
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.findings import Findings
from analysis.stats.validation import Validation

RESHAPING = "showing the AI's confidence differently"


def plain_finding(
    findings: Findings, validation: Validation | None, optimisation: Optimisation | None
) -> list[list[str]]:
    """Paragraphs, as their sentences. The first sentence of all can stand alone as a headline."""
    if validation:
        paragraphs = [_validated(validation, findings)]
    else:
        pairings = leading_pairings(findings)
        differed = _differences(findings, pairings)
        paragraphs = [differed or _no_difference(pairings)]
        paragraphs[0] += _cautions(findings, found_something=bool(differed)) if paragraphs[0] else []
        if not differed:
            paragraphs.append(_advised(findings))
        if optimisation and not (differed and optimisation.verdict == "no_evidence"):
            paragraphs.append(_predicted(optimisation))
    return list(filter(None, paragraphs))


def _differences(findings: Findings, pairings: list[Pairing]) -> list[str]:
    """The difference in the primary outcome that has the strongest evidence, and any clear interaction."""
    sentences = []
    if found := _with_evidence(pairings, pairings[0].primary) if pairings else []:
        first, *others = found
        sentences = [_claim(first, first.primary), *measured_harms(first, told=first.primary)]
        if more := sum(each.evidence(each.primary) == "clear" for each in others):
            sentences.append(f"There was a clear difference in {counted(more, 'other comparison')} too.")
    return sentences + _interactions(findings)[:1]


def _with_evidence(pairings: list[Pairing], outcome: Outcome) -> list[Pairing]:
    """The strongest first."""
    found = [each for each in pairings if outcome in each.effects and each.evidence(outcome) != "unclear"]
    return sorted(found, key=lambda each: (each.evidence(outcome) != "clear", each.effects[outcome].p_value))


def _interactions(findings: Findings) -> list[str]:
    if (comparison := findings.comparison) is None:
        return []
    topic = PLAIN[comparison.primary_outcome].topic
    if (planned := findings.confirmatory) and not planned.is_the_comparison:
        clear = [each for each in planned.effects if not each.subject and is_clear(comparison, each)]
        return [f"In {topic}, one factor's effect depended on another ({each.name})." for each in clear]
    terms = [each.factors for each in comparison.of_factors(comparison.primary_outcome) if is_clear(comparison, each)]
    return [
        f"The effect of {in_quotes(first)} on {topic} depended on {listed(list(map(in_quotes, others)))}."
        for first, *others in terms
        if others
    ]


def _no_difference(pairings: list[Pairing]) -> list[str]:
    """A harm is told even where nothing was gained."""
    if not pairings:
        return []
    outcome = pairings[0].primary
    if len(pairings) == 1:
        return [_claim(pairings[0], outcome), *measured_harms(pairings[0], told=outcome)]
    harms = [_claim(each, harm) for harm in HARMS for each in _with_evidence(pairings, harm) if each.rose(harm)]
    more = [f"That also happened in {counted(len(harms) - 1, 'other comparison')}."] if len(harms) > 1 else []
    return [f"No condition made a clear difference to {PLAIN[outcome].topic}.", *harms[:1], *more]


def _cautions(findings: Findings, *, found_something: bool) -> list[str]:
    sentences = []
    if (planned := findings.confirmatory) and (plan := planned.plan).finished < plan.people:
        sentences.append(f"This is not final: {plan.finished:,} of the planned {plan.people:,} people have finished.")
    if findings.comparison and not findings.comparison.randomised:
        cause = "the cause may lie elsewhere" if found_something else "the groups may have differed from the start"
        sentences.append(f"People are not known to have been assigned at random, so {cause}.")
    return sentences


def _claim(pairing: Pairing, outcome: Outcome) -> str:
    subject, reference, evidence = pairing.subject.name, pairing.reference.name, pairing.evidence(outcome)
    means = pairing.levels(outcome) if evidence == "unclear" or pairing.levels_agree(outcome) else None
    levels = " ({}{of}, against {})".format(*plain_levels(outcome, *means), of=PLAIN[outcome].of) if means else ""
    if evidence == "unclear":
        return f"There was no clear difference between {subject} and {reference} in {PLAIN[outcome].topic}{levels}."
    did = PLAIN[outcome].more if pairing.rose(outcome) else PLAIN[outcome].less
    limit = ", at least on these questions" if evidence == "these-items" else ""
    return f"With {subject}, people {did} than with {reference}{levels}{limit}."


def _advised(findings: Findings) -> list[str]:
    is_estimate, found = findings.format == "estimate", findings.before_and_after
    outcome: Outcome = "error" if is_estimate else "accuracy"
    if found is None:
        if (mean := getattr(findings.observed, OUTCOMES[outcome].score)) is None:
            return []
        [level] = plain_levels(outcome, mean)
        return [f"People ended {level} from the truth." if is_estimate else f"People were right {level} of the time."]
    change, plain = found.overall, PLAIN[outcome]
    before, after = before_and_after_levels(change, is_estimate=is_estimate)
    if change.low is None or change.high is None or change.low <= 0 <= change.high:
        claim = f"Advice made no clear difference to {plain.topic} ({after} after it, against {before} before)."
    else:
        claim = f"After advice, people {plain.more if change.low > 0 else plain.less} ({after}; {before} before)."
    return [claim, *when_advice_was_wrong(found, is_estimate=is_estimate)]


def _predicted(optimisation: Optimisation) -> list[str]:
    if optimisation.verdict == "no_evidence":
        return [f"There is no evidence that {RESHAPING} would help."]
    found, outcome = optimisation.as_evaluation(), optimisation.objective
    score = OUTCOMES[outcome].score.removesuffix("_after")
    means = (getattr(optimisation.prediction(name).outcomes, score) for name in ("fitted", "identity"))
    levels = "{}, against {}".format(*plain_levels(outcome, *means))
    raises = f"raise {PLAIN[outcome].topic}" + (f" ({levels})" if found.gain.estimate > 0 else " on these items")
    if optimisation.verdict == "gain":
        claim = f"A model predicts that {RESHAPING} would {raises}. That has not been tested on people."
    else:
        claim = f"A model suggests that {RESHAPING} might {raises}, but that is unproven."
    return [claim, *predicted_harms(found, told=outcome)]


def _validated(validation: Validation, findings: Findings) -> list[str]:
    main, outcome = validation.tested[0], validation.outcome
    if main.finding == "waiting":
        return [waiting(validation)]
    if (pairing := tested_pairing(validation, main, findings)) is None:
        return [f"There were too few trials to tell whether {RESHAPING} helped."]
    verdict = f"{MEASURED[main.finding]} in {PLAIN[outcome].topic}."
    return [
        _claim(pairing, outcome),
        *measured_harms(pairing, told=outcome),
        f"{pairing.subject.name} is a new way of showing the AI's confidence. {verdict}",
        *filter(None, [validation.limit]),
    ]
