"""The methods section of a manuscript, filled in from the run."""

from analysis.data.trials import Trials
from analysis.records.fitted import Optimisation, Training
from analysis.report.effects import SCOPES
from analysis.report.numbers import OUTCOME_NAMES, WHOLE_PERCENT, counted, listed
from analysis.report.sources import Sources
from analysis.settings import Settings
from analysis.stats.arms import in_quotes
from analysis.stats.measures import PROBABILITY_LIMITS
from analysis.stats.permutation import PERMUTATIONS

PAPER = "Vodrahalli, Gerstenberg and Zou (NeurIPS 2022)"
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


def methods(sources: Sources) -> list[str]:
    analysis = sources.analysis
    paragraphs = [_measures(sources) + _alterations(sources) + _comparison(sources)]
    if analysis.training and analysis.optimisation:
        paragraphs.append(
            _model(analysis.training, analysis.settings) + _policy(analysis.optimisation, analysis.settings)
        )
    versions = listed([f"{name} {number}" for name, number in analysis.versions.items() if name != "weights"])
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
        "intervals treat participants and items as samples, with standard errors clustered by both (Cameron, Gelbach "
        f"and Miller, 2011). {_items(trials)}"
    )


def _items(trials: Trials) -> str:
    if trials.items_are_named:
        return f"The data held {counted(trials.items, 'item')}."
    return (
        "Where the data named no item, trials with equal advice in a task were taken for one item, which gave "
        f"{counted(trials.items, 'item')}."
    )


def _alterations(sources: Sources) -> str:
    """How the shown advice came to differ from the AI's own, in each arm where it did."""
    sentences = []
    for arm in sources.arms:
        where, table = f"In the arm {in_quotes(arm.name)}, " if len(sources.arms) > 1 else "", arm.trials.table
        how = []
        if noise := abs(arm.trials["advice_noise"]).max():
            share = WHOLE_PERCENT(float((table["advice_noise"] != 0).sum() / len(table)))
            how.append(f"random noise of up to {noise:g} was added to the advice on {share} of trials")
        if table["person_draw"].count():
            person, trial = (abs(table[name].fill_null(0).to_numpy()).max() for name in ("person_draw", "trial_draw"))
            how.append(
                "confidence was explored: the log odds of the advice were multiplied by a random factor, whose "
                f"logarithm was up to \N{PLUS-MINUS SIGN}{person:.1f} for each participant plus "
                f"\N{PLUS-MINUS SIGN}{trial:.1f} for each trial"
            )
        if arm.is_altered:
            sentence = where + (listed(how) or "the advice was re-shaped before it was shown")
            sentences.append(f" {sentence[0].upper()}{sentence[1:]}.")
    return "".join(sentences) + (" People were compared with the advice as shown." if sentences else "")


def _comparison(sources: Sources) -> str:
    comparison = sources.comparison
    if not comparison.effects:
        return ""
    assigned = "were assigned to arms at random" if comparison.randomised else "are not known to have been randomised"
    return (
        f" Participants {assigned}. Each arm was compared with the baseline arm, on the tasks that both took, after "
        "adjusting for first answers, task and, where the arms shared their items, the quality of the advice. For "
        f"these items, the test was a two-sided permutation test over participants ({PERMUTATIONS:,} permutations of "
        "Welch's t). For new items, the variance of the effect between items was added, and the interval also covered "
        "one further item with the opposite label. The p-values were corrected over arms by Holm's method. The primary "
        f"outcome was {OUTCOME_NAMES[comparison.primary_outcome]}, on {SCOPES[comparison.primary_scope]}."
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
        f"{calibrated} We fitted a policy of the {settings.policy} kind and scored it in "
        f"{OUTCOME_NAMES[optimisation.objective]}{cap}. Participants were split into halves, each with its own model, "
        "which did not see their earlier answers. Each trial was scored with a policy chosen from the other half of "
        "the participants and from the labels of other items. Predicted scores were the model's expectation, corrected "
        "by its smoothed errors over first answer and advice, and predicted accuracy counted the midpoint as half "
        f"right. {_evidence(optimisation)} The interval covers the samples of participants and items and the model's "
        f"uncertainty. A gain was claimed only if all of it lay above {optimisation.min_gain:g} and shown confidence "
        f"had been randomised between participants. The policy fitted on everyone was "
        f"{optimisation.fitted_policy.describe()}; candidate.json gives it in full. Its gain is a prediction of the "
        "model. The paper's curve uses parameters recovered from its Figure 3a."
    )


def _evidence(optimisation: Optimisation) -> str:
    if (evidence := optimisation.evidence) is None:
        return ""
    sentences = [IDENTIFICATION[evidence.randomised]]
    if evidence.trials_left_out:
        left_out = counted(evidence.trials_left_out, "trial")
        sentences.append(f"We left out {left_out} of participants who did more than twice the usual number.")
    if evidence.distrust_allowance:
        allowance = f"{evidence.distrust_allowance:.4f}"
        sentences.append(
            f"People responded to past departures in either direction, so {allowance} was added to each margin."
        )
    if evidence.backtest_allowance:
        allowance = f"{evidence.backtest_allowance:.4f}"
        sentences.append(f"The model clearly missed the observed scores, so {allowance} was added to each margin.")
    return " ".join(sentences)
