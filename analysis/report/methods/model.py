"""The part of the Methods that is about the behaviour model and the policy."""

from dataclasses import replace

from analysis.records.fitted import Optimisation, Training
from analysis.report.numbers import CHANGE_IN, OUTCOME_NAMES, counted
from analysis.settings import Settings

MODELS = {
    "paper": "the paper's two networks, which predict whether an answer moves and how far from twelve features",
    "adaptive": "the adaptive model, which predicts the distribution of the second answer from the trial and the "
    "person's earlier trials",
}
IDENTIFICATION = {
    "no": "Shown confidence was not randomised, so its effect was taken from the model, which may be confounded.",
    "within_people": "The model's errors were regressed on the random departures of the shown advice from the AI's "
    "own, with item, advice and first answer held fixed, and the fit was added to its predictions. Departures were "
    "not randomised between participants, so adaptation to a policy could not be estimated.",
    "between_people": "The model's errors were regressed on the random departures of the shown advice from the AI's "
    "own, on the trial and on the participant's earlier trials, with item, advice and first answer held fixed, and "
    "the fit was added to its predictions. This allows for adaptation to a policy. Any effect on later first answers "
    "was added too.",
}


def model_and_policy(training: Training, optimisation: Optimisation, settings: Settings) -> str:
    return _model(training, settings) + _policy(optimisation, settings)


def _model(training: Training, settings: Settings) -> str:
    return (
        f"We modelled the use of advice with {MODELS[settings.model]}. It was tested in {training.folds}, "
        f"each with an ensemble of {training.model.members}."
    )


def _policy(optimisation: Optimisation, settings: Settings) -> str:
    cap = "" if settings.max_distortion is None else f", with distortion capped at {settings.max_distortion:g}"
    least = CHANGE_IN[optimisation.objective](optimisation.min_gain)
    calibrated = " The advice was first calibrated by temperature scaling." if settings.calibrate else ""
    return (
        f"{calibrated} We fitted a policy of the {settings.policy} kind and scored it in "
        f"{OUTCOME_NAMES[optimisation.objective]}{cap}. Participants were split into halves, each with its own model, "
        "which did not see their earlier answers. Each trial was scored with a policy chosen from the other half of "
        "the participants and from the labels of other items. Predicted scores were the model's expectation, corrected "
        "by its smoothed errors over first answer and advice, and predicted accuracy counted the midpoint as half "
        f"right. {_evidence(optimisation)} The interval covers the samples of participants and items and the model's "
        f"uncertainty. A gain was claimed only if all of it lay above {least} and shown confidence "
        f"had been randomised between participants. The policy fitted on everyone was "
        f"{optimisation.fitted_policy.describe()}; candidate.json gives it in full. Its gain is a prediction of the "
        "model. The paper's curve uses parameters recovered from its Figure 3a."
    )


def _evidence(optimisation: Optimisation) -> str:
    if (evidence := optimisation.evidence) is None:
        return ""
    sentences = [IDENTIFICATION[evidence.randomised]]
    unit = replace(CHANGE_IN[optimisation.objective], signed=False)
    if evidence.these_people_only:
        sentences.append(
            "There were too few participants to stand for others, so stretches of each one's consecutive trials took "
            "the place of participants in the halves and the interval, whose variance was doubled. Regressions held "
            f"the person fixed. The prediction is for {optimisation.scope}."
        )
    if evidence.sampled:
        sentences.append(
            f"Models and policies were fitted, and gains predicted, on a random sample of {evidence.people:,} "
            f"participants ({evidence.trials_used:,} trials). The model was tested on every trial."
        )
    if evidence.trials_left_out:
        left_out = counted(evidence.trials_left_out, "trial")
        sentences.append(f"We left out {left_out} of participants who did more than twice the usual number.")
    if evidence.distrust_allowance:
        allowance = unit(evidence.distrust_allowance)
        sentences.append(
            f"People responded to past departures in either direction, so {allowance} was added to each margin."
        )
    if evidence.backtest_allowance:
        allowance = unit(evidence.backtest_allowance)
        sentences.append(f"The model clearly missed the observed scores, so {allowance} was added to each margin.")
    return " ".join(sentences)
