"""What the functions of the API accept, and errors that name it as Python does."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.policies.kinds import BasePolicy, Policy, load_policy, parse_policy
from analysis.records.context import Outcome, Scope, StudyContext
from analysis.settings import Objective, Settings
from analysis.stats.arms import check_baseline
from analysis.stats.subgroups import check_subgroup
from analysis.tables.options import as_arguments
from analysis.tables.trial_table import read_trials_from

PathLike = str | os.PathLike[str]
# Trials, or a path or data frame that `read_trials` needs no options for.
TrialSource = Trials | PathLike | Any
PolicySource = Policy | PathLike | dict[str, Any]


class MeasureOptions(TypedDict, total=False):
    activation_threshold: float
    randomised: bool


class DescribeOptions(MeasureOptions, total=False):
    midpoint: Literal["half", "wrong"]
    by: str | None
    baseline_arm: str | None
    primary_outcome: Outcome | None
    primary_scope: Scope


class EvaluateOptions(MeasureOptions, total=False):
    model: Literal["adaptive", "paper"]
    objective: Objective
    seed: int
    min_gain: float


class AnalyseOptions(DescribeOptions, EvaluateOptions, total=False):
    policy: Literal["sigmoid", "responsive", "aligned"]
    max_distortion: float | None
    max_confidence: float
    calibrate: bool
    title: str
    simulated: bool
    cost: float | None
    budget: float | None


class _Amounts(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    cost: float | None = Field(None, ge=0, le=1e9)
    budget: float | None = Field(None, ge=0, le=1e9)


class ArgumentError(InputError):
    """An InputError that names options as Python's arguments. `with_flags` names them as the command line does."""

    def __init__(self, with_flags: str) -> None:
        super().__init__(as_arguments(with_flags))
        self.with_flags = with_flags


@contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if as_arguments(str(error)) == str(error):
            raise
        raise ArgumentError(str(error)) from None


def options_of(given: Mapping[str, Any], accepted: type) -> tuple[Settings, StudyContext]:
    for name in given:
        if name not in accepted.__annotations__:
            raise TypeError(f"There is no argument `{name}` here. {_instead(name, accepted)}")
    try:
        settings = Settings.model_validate({name: given[name] for name in Settings.model_fields if name in given})
        amounts = _Amounts.model_validate(given)
        cents = {f"{name}_cents": round(100 * amount) for name, amount in amounts if amount is not None}
        context = StudyContext.model_validate({**given, **cents})
    except ValidationError as error:
        raise InputError.of_options(error) from None
    if amounts.budget is not None and amounts.cost is None:
        raise InputError("--budget needs --cost.")
    return settings, context


def _instead(name: str, accepted: type) -> str:
    if name in (read_trials_from.__kwdefaults__ or {}):
        return "Give it to `read_trials`, and pass on the trials that it returns."
    close = get_close_matches(name, accepted.__annotations__, 1)
    return f"Did you mean `{close[0]}`?" if close else f"The options are {', '.join(accepted.__annotations__)}."


def trials_of(source: TrialSource) -> Trials:
    return source if isinstance(source, Trials) else read_trials_from(source)


def checked_trials(source: TrialSource, settings: Settings, context: StudyContext) -> Trials:
    """Trials that have the arm and the column that the options name."""
    trials = trials_of(source)
    check_baseline(trials, context.baseline_arm)
    check_subgroup(trials, settings.by)
    return trials


def policy_of(source: PolicySource) -> Policy:
    if isinstance(source, BasePolicy):
        return source
    if isinstance(source, dict):
        return parse_policy(source)
    if isinstance(source, str | os.PathLike):
        return load_policy(source)
    raise InputError(f"`policy` must be a policy or the path of a policy file, not {type(source).__name__}.")
