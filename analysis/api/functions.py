"""The functions of the Python API. Their options are those of the commands of the same names."""

from pathlib import Path
from typing import Any, Unpack

from analysis import pipeline, summary
from analysis.api.arguments import (
    AnalyseOptions,
    DescribeOptions,
    EvaluateOptions,
    PathLike,
    PolicySource,
    TrialSource,
    checked_trials,
    naming_arguments,
    options_of,
    policy_of,
    trials_of,
)
from analysis.api.drawing import Draughtsman
from analysis.api.model import Model, load_model
from analysis.api.progress import showing
from analysis.api.result import Analysis
from analysis.settings import Progress, Settings, part_of


@naming_arguments()
def describe(trials: TrialSource, **options: Unpack[DescribeOptions]) -> dict[str, Any]:
    """The counts, the observed measures and the comparison of arms, under the keys of results.json. Nothing is trained.

    Args:
        trials: What `read_trials` gave, or a path or data frame that needs none of its options.
        **options: Those of `hacal describe`, such as `by="country"` or `baseline_arm="control"`.
    """
    settings, context = options_of(options, DescribeOptions)
    return summary.describe(checked_trials(trials, settings, context), settings, context).model_dump(mode="json")


@naming_arguments()
def analyse(
    trials: TrialSource,
    *,
    out: PathLike | None = None,
    reuse: Model | PathLike | None = None,
    progress: bool | Progress = True,
    **options: Unpack[AnalyseOptions],
) -> Analysis:
    """Train a behaviour model, fit a policy through it, and judge whether that policy would help.

    Args:
        trials: What `read_trials` gave, or a path or data frame that needs none of its options.
        out: A folder to save everything to. This is quicker than `save`, as the report is drawn during training.
        reuse: A model of these same trials, or its path. Training is skipped, and its settings become the defaults.
        progress: Whether to show progress, or a function of the share done and the stage, which may raise to stop.
        **options: Those of `hacal analyse`, such as `model="paper"`, `objective="accuracy"` or `seed=1`.
    """
    model = reuse if reuse is None or isinstance(reuse, Model) else load_model(reuse)
    defaults = model.about.settings.model_dump(include=set(Settings.OF_TRAINING)) if model else {}
    settings, context = options_of({**defaults, **options}, AnalyseOptions)
    trials = checked_trials(trials, settings, context)
    trained = model.for_reuse(trials, settings) if model else None
    if out is None:
        with showing(progress) as report:
            return Analysis(pipeline.analyse(trials, settings, report, context=context, reuse=trained), context)
    # Make the folder first, so that a bad path is reported before the long work.
    Path(out).mkdir(parents=True, exist_ok=True)
    with showing(progress) as report, Draughtsman(trials, settings, context) as draughtsman:
        share = part_of(report, 0, pipeline.ANALYSIS_SHARE)
        found = pipeline.analyse(trials, settings, share, context=context, reuse=trained, on_start=draughtsman.begin)
        report(pipeline.ANALYSIS_SHARE, "Building the report")
        analysis = Analysis(found, context, draughtsman.finish(found))
        analysis.save(out)
        report(1, "Done")
    return analysis


@naming_arguments()
def evaluate(
    policy: PolicySource, trials: TrialSource, *, progress: bool | Progress = True, **options: Unpack[EvaluateOptions]
) -> dict[str, Any]:
    """The predicted `gain` and the `verdict` of a policy that was made without these trials.

    Args:
        policy: A policy, the path of its file, or that file's content as a dictionary.
        trials: What `read_trials` gave, or a path or data frame that needs none of its options.
        progress: As for `analyse`.
        **options: Those of `hacal evaluate`, such as `objective="accuracy"`.
    """
    policy, (settings, _), trials = policy_of(policy), options_of(options, EvaluateOptions), trials_of(trials)
    with showing(progress) as report:
        return pipeline.evaluate(policy, trials, settings, report).model_dump(mode="json")
