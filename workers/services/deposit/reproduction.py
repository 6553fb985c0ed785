"""The scripts that recompute the primary result, and analysis.json, which tells them what to compute.

The scripts are the same in every deposit, so nothing that a user typed ever becomes code.
"""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analysis.api.outputs import as_json
from analysis.stats.arms import arm_name
from analysis.stats.comparing.outcomes import OUTCOMES
from workers.services.deposit.data_files import DataFile, as_written

SCRIPTS = [Path(__file__).parent / "scripts" / name for name in ("reproduce.R", "reproduce.py")]
MEANS = [f"{name}_{when}" for name in ("accuracy", "log_loss", "brier", "robust_error") for when in ("before", "after")]
SHARE = "It is a share, so 0.01 is one percentage point."
UNITS = {
    "log-loss": "A difference is given as a gain, which is a fall in log loss, so positive is better.",
    "time": "It is the log of the seconds taken, so a contrast is the log of a ratio.",
} | dict.fromkeys(("accuracy", "switch-rate", "agreement", "over-reliance", "under-reliance"), SHARE)
SCOPES = {"new-items": "new people on new items", "these-items": "new people on these same items"}

Results = dict[str, Any]


def write_scripts(results: Results, trials: DataFile, folder: Path, *, title: str) -> None:
    (folder / "analysis").mkdir()
    for script in SCRIPTS:
        shutil.copyfile(script, folder / "analysis" / script.name)
    (folder / "analysis/analysis.json").write_text(as_json(analysis_of(results, trials, title)), encoding="utf-8")


def analysis_of(results: Results, trials: DataFile, title: str) -> dict[str, Any]:
    """`results` are those of results.json."""
    outcome, scope = (results["comparison"][key] for key in ("primary_outcome", "primary_scope"))
    measure, observed = OUTCOMES[outcome], dict(results["observed"])
    observed["log_seconds"] = observed["seconds"] and math.log(observed["seconds"])
    contrasts = [_contrast(*each, scope) for each in _primary_effects(results)]
    before = measure.score.replace("_after", "_before")
    change = [before, measure.score] if outcome == "log-loss" else [measure.score, before]
    tested = f"Intervals are 95% intervals for {SCOPES[scope]}." if contrasts else "No arms are compared."
    return {
        "heading": [title, f"The primary outcome is {measure.name}. {UNITS.get(outcome, '')}".strip(), tested],
        "trials_file": trials.path,
        "format": results["format"],
        "midpoint": results["settings"]["midpoint"],
        "unnamed_items_by": _unnamed_items_by(results["format"], {column.name for column in trials.columns}),
        "score": measure.score,
        # With one arm, the mixed model is of the first of these less the second.
        "change": change if before != measure.score and observed.get(before) is not None else None,
        "scored_by_label": measure.scored_by_label,
        "scope": scope,
        "participants": results["participants"],
        "trials": results["trials"],
        "means": {name: observed[name] for name in (*MEANS, measure.score) if observed[name] is not None},
        "contrasts": contrasts,
    }


def _primary_effects(results: Results) -> Iterator[tuple[str, str, dict[str, float], dict[str, Any]]]:
    """Each with its name, its family for Holm's correction, and its weights."""
    if planned := (results.get("confirmatory") or {}).get("effects"):
        yield from ((effect["name"], effect["family"], effect["weights"], effect) for effect in planned)
        return
    comparison = results["comparison"]
    for effect in comparison["factor_effects"]:
        if effect["outcome"] == comparison["primary_outcome"]:
            terms = zip(effect["factors"], effect["levels"], effect["reference_levels"], strict=True)
            name = " by ".join(f"{factor} ({level} against {reference})" for factor, level, reference in terms)
            yield name, f"factors: {', '.join(effect['factors'])}", effect["weights"], effect
    for effect in comparison["effects"]:
        if effect["outcome"] == comparison["primary_outcome"]:
            arm, baseline = effect["arm"], effect["baseline_arm"]
            yield f"{arm_name(arm)} against {arm_name(baseline)}", "arms", {baseline: -1, arm: 1}, effect


def _contrast(name: str, family: str, weights: dict[str, float], effect: dict[str, Any], scope: str) -> dict[str, Any]:
    sign = -1 if effect["outcome"] == "log-loss" else 1
    test = effect if scope == "new-items" else effect["on_these_items"]
    low, high = (None, None) if test["low"] is None else sorted([sign * test["low"], sign * test["high"]])
    return {
        "name": name,
        "family": family,
        "arms": as_written(list(weights)),
        "weights": [sign * weight + 0.0 for weight in weights.values()],
        "adjusted_for": effect["adjusted_for"],
        "reported": {"estimate": sign * effect["estimate"], "low": low, "high": high}
        | {key: test[key] for key in ("p_value", "p_holm")},
    }


def _unnamed_items_by(answer_format: str, columns: set[str]) -> list[str]:
    """The rule of `Trials.item`, in the columns that the trials were stored in."""
    if answer_format != "slider":
        return ["task", "truth" if answer_format == "estimate" else "label"]
    return ["task", "advice"] if "advice" in columns else ["task", "advice_choice", "advice_confidence"]
