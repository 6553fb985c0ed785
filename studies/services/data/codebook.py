"""Every column that an export may hold. Nothing else can reach one, and the codebook is written from this."""

from typing import NamedTuple

import polars as pl

from analysis.data.trials import DEMOGRAPHIC_SCHEMA

TIME = pl.Datetime("us", "UTC")
SIGNED = "From -1 (sure of option 0) to 1 (sure of option 1)."
DRAW = "The log odds of the policy's output were multiplied by exp(person_draw + trial_draw). Empty in other arms."


class Column(NamedTuple):
    name: str
    dtype: pl.DataType | type[pl.DataType]
    meaning: str
    # The ORM path, where it is not the name.
    source: str = ""
    restricted: bool = False


def _demographic(name: str, meaning: str) -> Column:
    return Column(name, DEMOGRAPHIC_SCHEMA[name], f"{meaning} Empty if not given.", f"demographics__{name}")


PARTICIPANT = Column(
    "participant",
    pl.String,
    "Joins the tables. Drawn afresh for each shareable export; otherwise the pseudonym.",
    "pseudonym",
)
DEMOGRAPHICS = [
    _demographic("ai_belief", "Who does better at the task, from -1 (the average person) to 1 (the AI)."),
    _demographic("age", "In years."),
    _demographic("sex", "male or female."),
    _demographic("programming", "Has programmed a computer: yes or no."),
    _demographic("socioeconomic_status", "The rung of the ladder, from 1 (worst off) to 10 (best off)."),
    _demographic("ai_presence", "How often the person uses AI, from 0 (never) to 1 (all the time)."),
    _demographic("education", "From 1 (not known) and 2 (no qualifications) to 8 (a doctorate)."),
]
TRIAL_COLUMNS = [
    Column("task", pl.String, "The task, where imported trials named one."),
    Column("arm", pl.String, "The arm that the trial was in."),
    Column("item", pl.String, "The item's name."),
    Column("position", pl.Int64, "The trial's place in this person's order."),
    Column("label", pl.Int64, "The right option: 0 or 1."),
    Column("response_1", pl.Float64, f"The answer before advice. {SIGNED}"),
    Column("advice", pl.Float64, f"The advice before any noise, policy or exploration. {SIGNED}"),
    Column("advice_shown", pl.Float64, f"The advice as the person saw it. {SIGNED}"),
    Column("response_2", pl.Float64, f"The answer after advice. {SIGNED}"),
    Column("advice_noise", pl.Float64, "What the arm added to the advice before its policy."),
    Column("person_draw", pl.Float64, f"The person's draw, in an exploring arm. {DRAW}"),
    Column("trial_draw", pl.Float64, f"The trial's own draw, in an exploring arm. {DRAW}"),
    Column("option_1_on_left", pl.Boolean, "Whether option 1 was at the left end of the slider."),
    Column("response_1_ms", pl.Int64, "Milliseconds taken over the first answer, by the browser's clock."),
    Column("response_2_ms", pl.Int64, "Milliseconds taken over the second answer, by the browser's clock."),
    Column("started_at", TIME, "When the server sent the trial.", restricted=True),
    Column("response_1_at", TIME, "When the server stored the first answer.", restricted=True),
    Column("response_2_at", TIME, "When the server stored the second answer.", restricted=True),
]
PARTICIPANT_COLUMNS = [
    Column("arm", pl.String, "The arm that the person was assigned to.", "arm__name"),
    Column("state", pl.String, "How far the person got with us. Someone who closed the tab stays active."),
    Column("trials", pl.Int64, "How many trials the person answered in full.", "trials_done"),
    *DEMOGRAPHICS,
    Column(
        "perceived_accuracy",
        pl.Float64,
        "How often the advice seemed right, from 0 to 1.",
        "feedback__perceived_accuracy",
    ),
    Column("helpfulness", pl.Float64, "How helpful the advice was, from 0 to 1.", "feedback__helpfulness"),
    Column("trust", pl.Float64, "How much the person trusted the advice, from 0 to 1.", "feedback__trust"),
    Column("platform_id", pl.String, "The Prolific id, or the name in an imported file.", restricted=True),
    Column("platform_study_id", pl.String, "Prolific's id for the study.", restricted=True),
    Column("submission_id", pl.String, "Prolific's id for the submission.", restricted=True),
    Column("platform_status", pl.String, "The status in Prolific's export.", restricted=True),
    Column("exclusion_reason", pl.String, "Why staff excluded the person, if they did.", restricted=True),
    Column("problem", pl.String, "What the person said went wrong.", "feedback__problem", restricted=True),
    Column("bonus_cents", pl.Int64, "The bonus earned, in cents or pence.", "bonus__cents", restricted=True),
    Column("entered_at", TIME, "When the person arrived.", restricted=True),
    Column("consented_at", TIME, "When the person consented.", restricted=True),
    Column("finished_at", TIME, "When the person finished.", restricted=True),
]
ITEM_COLUMNS = [
    Column("item", pl.String, "The item's name.", "name"),
    Column("option_0", pl.String, "The option at -1."),
    Column("option_1", pl.String, "The option at 1."),
    Column("kept_back", pl.Boolean, "Whether the item was kept back, and so never shown.", "is_kept_back"),
]


def allowed(columns: list[Column], restricted: bool) -> list[Column]:
    return [column for column in columns if restricted or not column.restricted]


def tables(restricted: bool) -> dict[str, list[Column]]:
    trials = allowed([PARTICIPANT, *TRIAL_COLUMNS, *DEMOGRAPHICS], restricted)
    shared = {
        "trials": trials,
        "participants": allowed([PARTICIPANT, *PARTICIPANT_COLUMNS], restricted),
        "items": ITEM_COLUMNS,
    }
    # Rename the participant column, so that the table of excluded trials cannot be analysed by mistake.
    excluded = [
        PARTICIPANT._replace(name="excluded_participant", meaning="An excluded person's pseudonym."),
        *trials[1:],
    ]
    return shared | {"excluded_trials": excluded} if restricted else shared


def codebook(restricted: bool) -> pl.DataFrame:
    types: dict[object, str] = {pl.String: "text", pl.Boolean: "true or false", TIME: "time, in UTC"}
    rows = [
        (table, column.name, types.get(column.dtype, "number"), column.meaning)
        for table, columns in tables(restricted).items()
        for column in columns
    ]
    return pl.DataFrame(rows, schema=["table", "column", "type", "meaning"], orient="row")
