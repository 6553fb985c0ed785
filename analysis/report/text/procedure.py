"""What people met in each arm, in words."""

import numpy as np
import polars as pl

from analysis.report.numbers import WHOLE_PERCENT, capitalised, listed
from analysis.report.sources import Group, Sources
from analysis.stats import measures

DISPLAYS = {
    "marker": "as a marker and a percentage",
    "percentage": "as a percentage",
    "frequency": "as a frequency",
    "words": "in words",
    "bar": "as a bar",
}


def condition(sources: Sources, arm: Group) -> str:
    """The study's own description, or else what the trials show. Either way, how the advice was altered."""
    stated = sources.context.conditions.get(arm.arm or "")
    sentences = [stated.description] if stated and stated.description else [course(arm), _display(arm)]
    return " ".join(filter(None, [*sentences, _alteration(arm)]))


def _values(arm: Group, column: str) -> list[str]:
    return arm.design.trials.table[column].gather(arm.rows).unique().sort().to_list()


def course(arm: Group) -> str:
    seen = arm.scores["advice_rate"] == 1
    first = arm.design.trials.table[arm.design.trials.roles.first].is_not_null().gather(arm.rows).to_numpy()
    asked = ~np.isnan(arm.scores["request_rate"])
    wait = " after a wait" if "after_wait" in _values(arm, "timing") else ""
    courses = {
        f"answered, saw advice{wait} and answered again": first & seen & ~asked,
        "answered, could ask for advice, and gave a final answer": asked,
        "saw advice with the question and answered once": ~first & seen & ~asked,
        "answered without advice": ~seen & ~asked,
    }
    shares = {words: float(rows.mean()) for words, rows in courses.items() if rows.any()}
    if len(shares) == 1:
        return f"People {next(iter(shares))}."
    return f"People {'; '.join(f'{words} on {WHOLE_PERCENT(share)} of trials' for words, share in shares.items())}."


def _display(arm: Group) -> str:
    if not (measures.mean(arm.scores["advice_rate"]) and arm.scores.calibration("shown")):
        return ""
    displays = _values(arm, "display")
    if shown := [DISPLAYS[name] for name in displays if name in DISPLAYS]:
        return f"The AI's confidence was shown {' or '.join(shown)}."
    return "The AI's confidence was not shown." if displays == ["none"] else ""


def _alteration(arm: Group) -> str:
    """How the shown advice came to differ from the AI's own, if it did."""
    if not arm.is_altered:
        return ""
    draws = arm.design.trials.table.select(pl.col("advice_noise", "person_draw", "trial_draw").gather(arm.rows).abs())
    noise, person, trial = draws.max().row(0)
    how = []
    if noise:
        share = WHOLE_PERCENT(float((draws["advice_noise"] != 0).sum() / len(arm)))
        how.append(f"random noise of up to {noise:g} was added to the advice on {share} of trials")
    if person is not None:
        how.append(
            "confidence was explored: the log odds of the advice were multiplied by a random factor, whose logarithm "
            f"was up to \N{PLUS-MINUS SIGN}{person:.1f} for each participant plus \N{PLUS-MINUS SIGN}{trial or 0:.1f} "
            "for each trial"
        )
    return capitalised(listed(how) or "the advice was re-shaped before it was shown") + "."
