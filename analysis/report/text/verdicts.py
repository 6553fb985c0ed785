"""The verdict on a policy, predicted or measured. The report, the admin and the commands all give these sentences."""

from analysis.records.context import Outcome
from analysis.records.fitted import Evaluation, Gain, Optimisation, Verdict
from analysis.report.numbers import AS_GAIN, CHANGE_IN, OUTCOME_NAMES, gain_in, gain_meaning
from analysis.report.text.harms import measured_harms, predicted_harms
from analysis.report.text.pairings import Pairing, arm_pairing
from analysis.stats.arms import in_quotes
from analysis.stats.findings import Findings
from analysis.stats.validation import Finding, TestedPolicy, Validation

PREDICTED: dict[Verdict, str] = {
    "gain": "Re-shaping the advice is predicted to help",
    "promising": "Re-shaping the advice is promising, but unproven",
    "no_evidence": "No evidence of a gain from re-shaping the advice",
}
MEASURED: dict[Finding, str] = {
    "confirmed": "The study confirmed a gain",
    "not_confirmed": "The study did not confirm a gain",
    "harm": "The study found harm",
}


def policy_verdict(assessed: Optimisation | Evaluation, *, explain: bool = True) -> str:
    """`explain` says what a gain in log loss means, which is needed once on a page."""
    found = assessed.as_evaluation() if isinstance(assessed, Optimisation) else assessed
    outcome, gain = OUTCOME_NAMES[found.objective], gain_in(found.objective, found.gain)
    if found.evidence is None:
        sentences = [
            f"An earlier release predicted a gain in {outcome} of {gain}. It did not allow for the luck of the items "
            "or for confounding, so run the analysis again before you rely on it."
        ]
    else:
        sentences = [f"{PREDICTED[found.verdict]}. Predicted gain in {outcome}, for {found.scope}: {gain}."]
    if found.verdict == "no_evidence":
        least = CHANGE_IN[found.objective](found.min_gain)
        sentences.append(f"That is not clearly more than {least}, the smallest gain worth any distortion.")
    elif found.verdict == "promising" and found.gain_on_these_items:
        sentences.append(f"On these items alone, it is {gain_in(found.objective, found.gain_on_these_items)}.")
    sentences += _meaning(found.objective, found.gain) if explain else []
    if found.verdict != "no_evidence":
        sentences += predicted_harms(found, in_detail=True)
    return " ".join([*sentences, found.doubts]).strip()


def validation_verdict(validation: Validation, findings: Findings | None) -> str:
    """A paragraph for each tested policy. `findings` are not needed until the study has its planned size."""
    main, outcome = validation.tested[0], validation.outcome
    name, predicted = OUTCOME_NAMES[outcome], gain_in(outcome, main.predicted)
    if main.finding == "waiting":
        sentences = [waiting(validation), f"The predicted gain in {name} is {predicted}."]
        sentences += _meaning(outcome, main.predicted)
        return " ".join(sentences + (predicted_harms(main.predicted_effects) if main.predicted_effects else []))
    measured = gain_in(outcome, main.measured) if main.measured else "too few trials to say"
    sentences = [
        f"{MEASURED[main.finding]}. Measured gain in {name} for {in_quotes(main.arm)}: {measured}.",
        f"Predicted: {predicted}.",
        *_meaning(outcome, main.measured or main.predicted),
        *_harms(validation, main, findings),
        validation.limit,
    ]
    if validation.planned != validation.first_planned:
        sentences.append(f"It was first planned for {validation.first_planned:,} people.")
    paragraphs = [sentences] + [
        [
            f"{MEASURED[each.finding]} in {name} for {in_quotes(each.arm)}:",
            f"it measured {gain_in(outcome, each.measured)}.",
            *_harms(validation, each, findings),
        ]
        for each in validation.tested[1:]
        if each.measured
    ]
    return "\n".join(" ".join(filter(None, each)) for each in paragraphs)


def waiting(validation: Validation) -> str:
    return f"No verdict yet: {validation.finished:,} of the planned {validation.planned:,} people have finished."


def tested_pairing(validation: Validation, tested: TestedPolicy, findings: Findings | None) -> Pairing | None:
    if findings is None or findings.comparison is None:
        return None
    effects = findings.comparison.of(validation.outcome)
    return next((arm_pairing(findings, each) for each in effects if each.arm == tested.arm), None)


def _harms(validation: Validation, tested: TestedPolicy, findings: Findings | None) -> list[str]:
    if findings is None:
        return ["Run the analysis again to see what became of accuracy, and of people when the advice was wrong."]
    pairing = tested_pairing(validation, tested, findings)
    return measured_harms(pairing, in_detail=True) if pairing else []


def _meaning(outcome: Outcome, gain: Gain) -> list[str]:
    return [gain_meaning(gain.estimate)] if outcome == AS_GAIN else []
