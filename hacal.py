"""HACAL in Python: read trials of people taking AI advice, analyse them, and apply the policy that results.

    trials = hacal.read_trials(frame, scale="probability")
    analysis = hacal.analyse(trials)
    analysis.policy.show([0.3, 0.7], scale="probability")

Each name is loaded when it is first used, so a program that only applies a policy starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.api.public import *  # noqa: F403

_SOURCES = {
    "Analysis": "api.result.Analysis",
    "Figure": "api.result.Figure",
    "InputError": "errors.InputError",
    "Model": "api.model.Model",
    "Policy": "policies.kinds.Policy",
    "Trials": "data.trials.Trials",
    "analyse": "api.functions.analyse",
    "describe": "api.functions.describe",
    "evaluate": "api.functions.evaluate",
    "load_model": "api.model.load_model",
    "load_policy": "policies.kinds.load_policy",
    "read_trials": "tables.trial_table.read_trials_from",
}
__all__ = list(_SOURCES)


def __getattr__(name: str) -> Any:
    if name not in _SOURCES:
        raise AttributeError(f"module 'hacal' has no attribute {name!r}")
    module, _, attribute = _SOURCES[name].rpartition(".")
    globals()[name] = getattr(import_module(f"analysis.{module}"), attribute)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
