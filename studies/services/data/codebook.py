"""Our own columns of the exports and the API, each with its meaning. A study adds those of its design."""

from typing import NamedTuple

import polars as pl

from analysis.data.formats import DEMOGRAPHIC_SCHEMA, Format

TIME = pl.Datetime("us", "UTC")
SIGNED = "From -1 (sure of option 0) to 1 (sure of option 1)."
SURE = "From 0 (a guess) to 1 (certain)."
FIRST = "Empty where no answer came before the advice."
NOTICED = "Empty if none was recorded."
DRAW = "The log odds of the policy's output were multiplied by exp(person_draw + trial_draw). Empty in other arms."


class Column(NamedTuple):
    name: str
    dtype: pl.DataType | type[pl.DataType]
    meaning: str
    # The ORM path, where it is not the name.
    source: str = ""
    restricted: bool = False
    # Empty for a column of every answer format.
    formats: tuple[Format, ...] = ()

    def is_in(self, answer_format: Format) -> bool:
        return not self.formats or answer_format in self.formats


def _only(formats: Format | tuple[Format, ...], *columns: Column) -> list[Column]:
    return [column._replace(formats=(formats,) if isinstance(formats, str) else formats) for column in columns]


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
SEEN = Column("advice_seen", pl.Boolean, "Whether advice was shown.")
TRIAL_COLUMNS = [
    Column("task", pl.String, "The task, where imported trials named one."),
    Column("arm", pl.String, "The arm that the trial was in."),
    Column("item", pl.String, "The item's name."),
    Column("position", pl.Int64, "The trial's place in this person's order."),
    *_only(
        "slider",
        Column("label", pl.Int64, "The right option: 0 or 1."),
        Column("response_1", pl.Float64, f"The answer before advice. {SIGNED} {FIRST}"),
        Column("advice", pl.Float64, f"The advice before any noise, policy or exploration, shown or not. {SIGNED}"),
        Column("advice_shown", pl.Float64, f"The advice that went to the display. {SIGNED} Empty if none was shown."),
        Column("response_2", pl.Float64, f"The final answer. {SIGNED}"),
    ),
    *_only(
        "choice",
        Column("label", pl.String, "The right option.", "right_choice"),
        Column("options", pl.Int64, "How many options there were."),
        Column("choice_1", pl.String, f"The choice before advice. {FIRST}"),
        Column("confidence_1", pl.Float64, f"The confidence in the first choice. {SURE}"),
        Column("advice_choice", pl.String, "The advised option, shown or not."),
        Column("advice_confidence", pl.Float64, f"The advice's confidence, before any policy. {SURE}"),
        Column("advice_choice_shown", pl.String, "The option that was shown. Between two, noise can change it."),
        Column("advice_confidence_shown", pl.Float64, f"The confidence that went to the display. {SURE}"),
        Column("choice_2", pl.String, "The final choice."),
        Column("confidence_2", pl.Float64, f"The confidence in the final choice. {SURE}"),
    ),
    *_only(
        "estimate",
        Column("truth", pl.Float64, "The right answer."),
        Column("estimate_1", pl.Float64, f"The estimate before advice. {FIRST}"),
        Column("advice_estimate", pl.Float64, "The advised estimate, shown or not."),
        Column("advice_low", pl.Float64, "The lower end of the advice's interval, if it had one."),
        Column("advice_high", pl.Float64, "The upper end of the advice's interval, if it had one."),
        Column("estimate_2", pl.Float64, "The final estimate."),
    ),
    *_only(("choice", "estimate"), SEEN),
    *_only(
        ("slider", "choice"),
        Column("advice_noise", pl.Float64, "What the arm added to the advice before its policy."),
        Column("person_draw", pl.Float64, f"The person's draw, in an exploring arm. {DRAW}"),
        Column("trial_draw", pl.Float64, f"The trial's own draw, in an exploring arm. {DRAW}"),
    ),
    *_only("slider", Column("option_1_on_left", pl.Boolean, "Whether option 1 was at the left end of the slider.")),
    *_only("choice", Column("option_order", pl.String, "The item's options in the order shown, counted from 0.")),
    Column("response_1_ms", pl.Int64, "Milliseconds taken over the first answer, by the browser's clock."),
    Column("response_2_ms", pl.Int64, "Milliseconds taken over the final answer, by the browser's clock."),
    Column("block", pl.String, "The block that the trial was in."),
    Column("timing", pl.String, "When advice came: after, together, never, on_request or after_wait."),
    Column("advice_requested", pl.Boolean, "Whether the person asked for the advice, where it came on request."),
    Column("display", pl.String, "How the advice's confidence was shown. With words or none, no number was seen."),
    Column("advice_text", pl.String, "The advice in the words that the person read."),
    Column("explanation", pl.String, "The items' column whose explanation was shown."),
    Column("away_ms", pl.Int64, f"Milliseconds for which the page was hidden while an answer was due. {NOTICED}"),
    Column("copies", pl.Int64, f"How often the question or the stimulus was copied. {NOTICED}"),
    Column("answers_without_input", pl.Int64, f"Answers that a script gave, with no click, tap or key. {NOTICED}"),
    Column("started_at", TIME, "When the server sent the trial.", restricted=True),
    Column("response_1_at", TIME, "When the server stored the first answer.", restricted=True),
    Column("response_2_at", TIME, "When the server stored the second answer.", restricted=True),
]
ITEM_GROUP = Column("item_group", pl.String, "The item's group.")
# These follow from the design. A study has only those that it uses.
ADDED_COLUMNS = [
    SEEN,
    Column("trial_rating", pl.Float64, "The answer to the question after the trial, reversed if the question is."),
    Column("feedback", pl.String, "When people were told the right answers: none, trial or block."),
    ITEM_GROUP,
    Column("option_1", pl.String, "The option that takes label 1 when the choice is analysed on the slider's scale."),
]
PARTICIPANT_COLUMNS = [
    Column("arm", pl.String, "The arm that the person was assigned to: their first, if they met several.", "arm__name"),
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
    Column("attention_checks", pl.Int64, "How many attention checks the person met."),
    Column("attention_failed", pl.Int64, "How many of those they failed. That excludes nobody by itself."),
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
    Column("item", pl.String, "The item's name."),
    *_only(
        "slider", Column("option_0", pl.String, "The option at -1."), Column("option_1", pl.String, "The option at 1.")
    ),
    *_only("choice", Column("options", pl.String, "The options in the item's own order, with a bar between them.")),
    Column("kept_back", pl.Boolean, "Whether the item was kept back, and so never shown."),
    Column("role", pl.String, "test, training or attention."),
    ITEM_GROUP,
]
# Here a source is a field of `Condition`.
ARM_COLUMNS = [
    Column("arm", pl.String, "The arm's name. Of an imported arm, no more is known."),
    Column("is_baseline", pl.Boolean, "Whether the others are compared with it."),
    Column("weight", pl.Int64, "Arms fill in proportion to their weights.", "weight"),
    Column("timing", pl.String, "When advice comes.", "timing"),
    Column("wait_seconds", pl.Int64, "How long people wait for the advice.", "wait_seconds"),
    Column("withhold", pl.String, "When advice is withheld: none, unsure, sure, agrees or disagrees.", "withhold"),
    Column("withhold_at", pl.Int64, "The AI's confidence, in percent, that divides unsure from sure.", "withhold_at"),
    Column("display", pl.String, "How confidence is shown.", "display"),
    Column("word_bands", pl.String, "Where each band of words begins. Empty for the usual bands."),
    Column("options_shown", pl.Int64, "How many of the AI's likeliest options are shown.", "options_shown"),
    Column("explanation", pl.String, "The items' column that explains the advice.", "explained_by"),
    Column("advice_column", pl.String, "The items' column of advice. Empty for the main one.", "advice_column"),
    Column("policy", pl.String, "The policy, as JSON."),
    Column("noise", pl.Float64, "How far half of the advice is moved at random.", "noise"),
    Column("explores", pl.Boolean, "Whether confidence is re-shaped at random.", "explores"),
    Column("stated_source", pl.String, "Where people are told that the advice comes from.", "source"),
    Column("stated_accuracy", pl.Int64, "In percent. Empty if people are not told.", "stated_accuracy"),
    Column("note", pl.String, "What else people are told.", "note"),
    Column("item_group", pl.String, "The group of items that the arm shows. Empty for any.", "item_group"),
    Column("feedback", pl.String, "When people are told the right answers, unless the block says.", "feedback"),
]
PAGE = Column("page", pl.String, "The questionnaire, or the block for a question after each trial.")
QUESTION = Column("question", pl.String, "The question's name.")
ABOUT = Column("arm", pl.String, "The arm that it is about. Empty if there was none yet, or there were several.")
QUESTION_COLUMNS = [
    PAGE,
    QUESTION,
    Column("kind", pl.String, "likert, choice, multiple, slider, number or text."),
    Column("text", pl.String, "The question as it was asked."),
    Column("options", pl.String, "Its options or labels, with a bar between them."),
    Column("low", pl.Float64, "The lowest value, if the answer is a number."),
    Column("high", pl.Float64, "The highest value, if the answer is a number."),
    Column("scale", pl.String, "The scale that it is part of."),
    Column("reversed", pl.Boolean, "Whether it counts as low + high - value."),
]
ANSWER_COLUMNS = [
    PAGE,
    Column("position", pl.Int64, "The trial that it followed, or 0 for a questionnaire."),
    ABOUT,
    QUESTION,
    Column("value", pl.Float64, "The answer as a number, not reversed. A Likert item's points count from 1."),
    Column("answer", pl.String, "The chosen option, with a row for each. Free text is only in the restricted export."),
]
SCORE_COLUMNS = [
    PAGE,
    ABOUT,
    Column("scale", pl.String, "The scale's name."),
    Column("score", pl.Float64, "The mean of the questions that were answered, after reversing."),
]
# Names that frames have while they are being built.
WORKING_NAMES = ("key", "extra", "excluded_participant")
RESERVED_NAMES = (*WORKING_NAMES, *(column.name for column in (*TRIAL_COLUMNS, *ADDED_COLUMNS, *ITEM_COLUMNS)))


def allowed(columns: list[Column], restricted: bool) -> list[Column]:
    return [column for column in columns if restricted or not column.restricted]


def codebook(tables: dict[str, list[Column]]) -> pl.DataFrame:
    types: dict[object, str] = {pl.String: "text", pl.Boolean: "true or false", TIME: "time, in UTC"}
    rows = [
        (table, column.name, types.get(column.dtype, "number"), column.meaning)
        for table, columns in tables.items()
        for column in columns
    ]
    return pl.DataFrame(rows, schema=["table", "column", "type", "meaning"], orient="row")
