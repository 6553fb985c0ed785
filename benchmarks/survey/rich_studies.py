"""The most demanding designs, for `benchmarks.survey.protocols`. Loaded by `hacal shell`, like `study`."""

from analysis.policies.kinds import PRESETS
from studies.models.study import default_protocol
from tests.support.designs import LIKERT, USUAL, block, make_design

QUESTIONS = [LIKERT | {"name": f"row_{n}", "text": f"Statement {n}", "grid": "How true?"} for n in range(12)]
AFTER_EACH = {"question": LIKERT | {"name": "help", "text": "Did it help?"}, "attention_trials": 1, "trials": 16}


def protocol(**settings: object) -> dict[str, object]:
    """The usual pages, with training, two blocks and a questionnaire after each."""
    names = list(USUAL)
    middle = [block("training", is_training=True, gives_advice=False, trials=2, feedback="block")]
    for name in ("first", "second"):
        middle += [block(name, **AFTER_EACH), {"kind": "questions", "name": f"on_{name}", "questions": QUESTIONS}]
    pages = [
        *(USUAL[n] for n in names[: names.index("trials")]),
        *middle,
        *(USUAL[n] for n in names[names.index("done") :]),
    ]
    return default_protocol() | {"pages": pages, "conditions_vary": "by_trial"} | settings


def arms(*settings: dict[str, object]) -> list[dict[str, object]]:
    return [{"feedback": "trial", "note": f"This is kind {n}."} | each for n, each in enumerate(settings)]


BOLDER = {"policy": PRESETS["paper"].as_dict()}
make_design(
    *arms(
        BOLDER | {"display": "words", "explanation": "highlights", "item_group": "texts", "timing": "on_request"},
        BOLDER | {"display": "bar", "explanation": "importance", "item_group": "tables", "withhold": "unsure"},
        BOLDER | {"display": "frequency", "explanation": "text", "timing": "together"},
        BOLDER | {"explanation": "importance", "item_group": "tables", "advice_column": "advice_other"},
    ),
    **{"slug": "slider", "items": 200, "places": 1000, "protocol": protocol()},
)
make_design(
    *arms(
        {"display": "bar", "options_shown": 4, "explanation": "importance"},
        {"display": "words", "options_shown": 3, "explanation": "text", "timing": "on_request"},
    ),
    **{"slug": "choice", "items": 200, "places": 1000, "protocol": protocol(answer_format="choice")},
)
make_design(
    *arms({"explanation": "importance"}, {"explanation": "text", "timing": "on_request"}),
    **{"slug": "estimate", "items": 200, "places": 1000, "protocol": protocol(answer_format="estimate")},
)
