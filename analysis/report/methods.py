"""The methods section of a manuscript, filled in from the run."""

from analysis.records.fitted import Optimisation, Training
from analysis.report.numbers import OUTCOME_NAMES, counted, listed
from analysis.report.sources import Sources
from analysis.settings import Settings
from analysis.stats.comparison import PERMUTATIONS
from analysis.stats.measures import PROBABILITY_LIMITS

PAPER = "Vodrahalli, Gerstenberg and Zou (NeurIPS 2022)"
MODELS = {
    "paper": "the paper's two networks, which predict whether an answer moves and how far from twelve features",
    "adaptive": "the adaptive model, which predicts the distribution of the second answer from the trial and the "
    "person's earlier trials",
}


def methods(sources: Sources) -> list[str]:
    analysis = sources.analysis
    paragraphs = [_measures(sources) + _comparison(sources)]
    if analysis.training and analysis.optimisation:
        paragraphs.append(
            _model(analysis.training, analysis.settings) + _policy(analysis.optimisation, analysis.settings)
        )
    versions = listed([f"{name} {number}" for name, number in analysis.versions.items()])
    return [*paragraphs, f"The analysis used seed {analysis.settings.seed}, with {versions}."]


def _measures(sources: Sources) -> str:
    trials, settings = sources.analysis.trials, sources.analysis.settings
    people = counted(trials.participants, "simulated participant" if sources.context.simulated else "participant")
    midpoint = "half right" if settings.midpoint == "half" else "wrong"
    return (
        f"We analysed {counted(len(trials), 'trial')} by {people}, in {counted(len(sources.arms), 'arm')} and "
        f"{counted(len(sources.tasks), 'task')}, following {PAPER}. In each trial a participant answered on a scale "
        "from \N{MINUS SIGN}1 to 1, saw advice and answered again. A trial counted as activated if the answer moved by "
        f"more than {settings.activation_threshold:g}. An answer at the midpoint counted as {midpoint}, and log loss "
        f"was computed on probabilities clamped to {list(PROBABILITY_LIMITS)}. Means are over trials; their 95% "
        "intervals are t intervals with standard errors clustered by participant, and treat the items as fixed."
    )


def _comparison(sources: Sources) -> str:
    comparison = sources.comparison
    if not comparison.effects:
        return ""
    assigned = "were assigned to arms at random" if comparison.randomised else "are not known to have been randomised"
    return (
        f" Participants {assigned}. Each arm was compared with the baseline arm, on the tasks that both took, by a "
        f"two-sided permutation test over participants ({PERMUTATIONS:,} permutations of Welch's t), after regressing "
        "each participant's mean outcome on their first answers and task. Intervals come from the same permutations, "
        "and p-values were corrected over arms by Holm's method. The primary outcome was "
        f"{OUTCOME_NAMES[comparison.primary_outcome]}."
    )


def _model(training: Training, settings: Settings) -> str:
    return (
        f"We modelled the use of advice with {MODELS[settings.model]}. It was tested in {training.model.folds} folds "
        f"of participants, each with an ensemble of {training.model.members}."
    )


def _policy(optimisation: Optimisation, settings: Settings) -> str:
    cap = "" if settings.max_distortion is None else f", with distortion capped at {settings.max_distortion:g}"
    calibrated = " The advice was first calibrated by temperature scaling." if settings.calibrate else ""
    return (
        f"{calibrated} With the model frozen, we fitted a policy of the {settings.policy} kind and scored it in "
        f"{OUTCOME_NAMES[optimisation.objective]}{cap}. To estimate its gain, participants were split into halves, "
        "each with its own model; a policy was chosen on one half and scored on the other, and the halves were "
        "swapped. Predicted scores were the model's expectation, corrected by its smoothed errors over first answer "
        "and advice, and predicted accuracy counted the midpoint as half right. The interval covers both the "
        "sample of participants and the model's uncertainty, and a gain was "
        f"claimed only if all of it lay above {optimisation.min_gain:g}. The policy fitted on everyone was "
        f"{optimisation.fitted_policy.describe()}; results.json gives it in full. Its gain is a prediction of the "
        "model. The paper's curve uses parameters recovered from its Figure 3a."
    )
