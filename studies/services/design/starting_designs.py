"""The designs that a new study can start from. Each is only a set of settings and arms, which staff can then change."""

from dataclasses import dataclass
from typing import Any

from analysis.errors import InputError
from analysis.stats.item_pool import KEPT_BACK_SHARE
from studies.models.study import default_protocol
from studies.protocol.wording import stock_wording as stock

DEFAULT_DESIGN = "explore"


@dataclass(frozen=True)
class StartingDesign:
    # One line for the New study form.
    summary: str
    # Fields of `Study`, and of each `Arm`.
    settings: dict[str, Any]
    arms: list[dict[str, Any]]


def _protocol(*pages: dict[str, Any], **settings: Any) -> dict[str, Any]:
    """The usual protocol, with these pages in place of its one block."""
    usual: dict[str, Any] = default_protocol()
    place = [page["kind"] for page in usual["pages"]].index("trials")
    return usual | settings | {"pages": [*usual["pages"][:place], *pages, *usual["pages"][place + 1 :]]}


def _block(name: str = "trials", **settings: Any) -> dict[str, Any]:
    return {"kind": "trials", "name": name} | settings


def _trust_scale(name: str) -> dict[str, Any]:
    row = {
        "kind": "likert",
        "options": stock.AGREEMENT,
        "grid": stock.TRUST_GRID,
        "scale": "reliance",
    }
    rows = [
        row | {"name": "count_on", "text": stock.COUNT_ON},
        row | {"name": "second_guess", "text": stock.SECOND_GUESS, "reversed": True},
        row | {"name": "use_again", "text": stock.USE_AGAIN},
    ]
    return {"kind": "questions", "name": name, "title": stock.TRUST_TITLE, "about_advice": True, "questions": rows}


def _comparing(outcome: str, protocol: dict[str, Any], trials: int = 24) -> dict[str, Any]:
    """The settings of a study that compares conditions. It fits no policy, so it keeps no items back."""
    shared = {"kept_back_share": 0, "bonus_rule": "second_answer"}
    return shared | {"primary_outcome": outcome, "protocol": protocol, "trials_per_participant": trials}


def _arms(*arms: dict[str, Any]) -> list[dict[str, Any]]:
    return [arm | {"is_baseline": arm is arms[0]} for arm in arms]


STARTING_DESIGNS = {
    "explore": StartingDesign(
        "Explore: the AI's confidence is varied at random, to learn how best to show it. "
        "Each person sees 32 items, and some items are kept back for validation.",
        {"trials_per_participant": 32, "kept_back_share": KEPT_BACK_SHARE},
        [{"name": "exploring", "explores": True, "is_baseline": True}],
    ),
    "paper": StartingDesign(
        "The paper's: the advice is shown as it is, and everyone sees every item.",
        {"trials_per_participant": None, "kept_back_share": 0},
        [{"name": "baseline", "is_baseline": True}],
    ),
    "source": StartingDesign(
        "Source: the same advice is said to come from an AI or an expert, with or without its accuracy.",
        _comparing("weight-of-advice", _protocol(_block(), _trust_scale("after_trials"))),
        _arms(
            *(
                {
                    "name": f"{source}, {accuracy}",
                    "levels": {"source": source, "accuracy": accuracy},
                    "advice_source": source.lower(),
                    "states_accuracy": accuracy == "stated",
                }
                for source in ("AI", "expert")
                for accuracy in ("stated", "not stated")
            )
        ),
    ),
    "confidence-displays": StartingDesign(
        "Confidence displays: a percentage, a frequency, words, a bar, or no confidence at all.",
        _comparing("switch-rate", _protocol(_block())),
        _arms(
            *({"name": display, "display": display} for display in ("percentage", "frequency", "words", "bar")),
            {"name": "no confidence", "display": "none"},
        ),
    ),
    "explanations": StartingDesign(
        "Explanations: advice alone, with a text, or with a bar for each field. Do people then follow wrong advice?",
        _comparing("over-reliance", _protocol(_block(), _trust_scale("after_trials"))),
        _arms(
            {"name": "no explanation"},
            {"name": "text", "explanation": "text"},
            {"name": "bars", "explanation": "importance"},
        ),
    ),
    "timing": StartingDesign(
        "Timing: advice after one's own answer, with the question, on request, after a wait, or never.",
        _comparing("agreement", _protocol(_block()), trials=16),
        _arms(
            {"name": "after own answer"},
            {"name": "with the question", "timing": "together"},
            {"name": "on request", "timing": "on_request"},
            {"name": "after a wait", "timing": "after_wait", "wait_seconds": 3},
            {"name": "no advice", "timing": "never"},
        ),
    ),
    "feedback": StartingDesign(
        "Feedback: after training without advice, people learn how they did after each trial, each block, or never.",
        _comparing(
            "weight-of-advice",
            _protocol(
                _block(
                    "training", title=stock.TRAINING, is_training=True, gives_advice=False, trials=4, feedback="trial"
                ),
                _block("first_half", attention_trials=1),
                _block("second_half"),
            ),
        ),
        _arms(
            {"name": "no feedback"},
            {"name": "each trial", "feedback": "trial"},
            {"name": "each block", "feedback": "block"},
        ),
    ),
    "within-person": StartingDesign(
        "Within a person: everyone has a block with explanations and one without, in a counterbalanced order.",
        _comparing(
            "weight-of-advice",
            _protocol(
                *(
                    _block("first_half"),
                    _trust_scale("after_first"),
                    _block("second_half"),
                    _trust_scale("after_second"),
                ),
                conditions_vary="by_block",
            ),
        ),
        _arms({"name": "no explanation"}, {"name": "explained", "explanation": "text"}),
    ),
    "multiple-choice": StartingDesign(
        "Multiple choice: people pick among options and say how sure they are. Advice comes with or without reasons.",
        _comparing("accuracy", _protocol(_block(), answer_format="choice", choice={"confidence": "steps"})),
        _arms({"name": "no explanation"}, {"name": "explained", "explanation": "text"}),
    ),
    "estimates": StartingDesign(
        "Estimates: people type a number, then see an estimate and interval said to be an AI's or other people's.",
        _comparing("error", _protocol(_block(), answer_format="estimate", estimate={"unit": "kg", "high": 1000})),
        _arms({"name": "AI"}, {"name": "other people", "advice_source": "people"}),
    ),
}


def starting_design(name: str) -> StartingDesign:
    if name not in STARTING_DESIGNS:
        raise InputError(f"There is no starting design called {name!r}. Choose from {', '.join(STARTING_DESIGNS)}.")
    return STARTING_DESIGNS[name]
