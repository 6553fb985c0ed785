"""Conditions, blocks, questionnaires and answer formats, from stored rows to the analysis, the exports and the API."""

import io
import random
import zipfile

import openpyxl
import polars as pl
import pytest
from django.contrib.auth.models import Permission
from polars.testing import assert_frame_equal

from analysis.tables.options import ReadOptions
from analysis.tables.trial_table import read_trials, trial_sheet, trials_of
from studies.models import Arm, Feedback, Item, PageAnswers, Participant, Trial
from studies.models.study import default_protocol
from studies.services.data import exports
from studies.services.data.dataset import data_marker, load_trials
from studies.services.data.trial_import import store_trials, study_for_import
from tests.support.api import at, member_client
from tests.support.factories import make_member, make_study

pytestmark = pytest.mark.django_db

LIKERT = {"kind": "likert", "text": "I agree.", "options": ["No", "Maybe", "Yes"]}
QUESTIONS = [
    LIKERT | {"name": "rely", "scale": "reliance"},
    LIKERT | {"name": "doubt", "scale": "reliance", "reversed": True},
    LIKERT | {"name": "attend", "expected": "Yes"},
    {"kind": "multiple", "name": "tools", "text": "Which?", "options": ["=a", "b"]},
    {"kind": "text", "name": "why", "text": "Why?"},
]
ARMS = {"plain": ("after", "none"), "=at once": ("together", "none"), "alone": ("never", "trial")}
EXTRA = {"=topic": "=1+1", "Arm": "mine", "factor_x": "007", "state": "Ohio", "key": "k"}


def answers(answer_format, timing, seen, draw):
    """The stored columns of one trial. Between two options there is no C."""
    first, shown = timing == "after", lambda value: value if seen else None
    if answer_format == "slider":
        values = {
            "label": draw.randint(0, 1),
            "advice": 0.615,
            "advice_shown": shown(70),
            "response_2": draw.randint(1, 99),
        }
        return values | {"response_1": draw.randint(0, 99) if first else None}
    if answer_format == "estimate":
        values = {"truth": 1.5, "advice_estimate": 900, "advice_low": 2.125, "advice_high": 1000, "advice_seen": seen}
        return values | {"estimate_1": 1500 if first else None, "estimate_2": draw.uniform(900, 1e4)}
    options = ["NA", "na", "C"][: 2 if answer_format == "two options" else 3]
    values = {"options": len(options), "right_choice": draw.choice(options), "choice_2": draw.choice(options)}
    values |= {
        "advice_choice": "NA",
        "advice_confidence": 0.8,
        "confidence_2": draw.choice([0.6, 1]),
        "advice_seen": seen,
    }
    values |= {"advice_choice_shown": shown("NA"), "advice_confidence_shown": shown(0.9)}
    return values | ({"choice_1": "na", "confidence_1": 0.5} if first else {})


def rich_study(answer_format="slider", vary="between"):
    draw, protocol = random.Random(0), default_protocol()
    place = protocol["pages"].index({"kind": "trials", "name": "trials"})
    sure = {"kind": "slider", "name": "ease", "text": "Easy?", "options": ["No", "Yes"], "reversed": True}
    protocol["pages"][place : place + 1] = [
        {"kind": "trials", "name": "warm_up", "is_training": True},
        {"kind": "trials", "name": "one", "question": sure},
        {"kind": "questions", "name": "middle", "questions": QUESTIONS},
        {"kind": "trials", "name": "two", "feedback": "block"},
        {"kind": "questions", "name": "end", "questions": QUESTIONS},
    ]
    stored_format = "choice" if answer_format == "two options" else answer_format
    study = make_study(arms=(), protocol=protocol | {"answer_format": stored_format, "conditions_vary": vary})
    arms = [
        Arm.objects.create(study=study, name=name, timing=timing, feedback=feedback, levels={"when": timing})
        for name, (timing, feedback) in ARMS.items()
    ]
    options = {"choice": ["NA", "na", "C"], "two options": ["na", "NA"]}.get(answer_format, ["a", "b"])
    for number in range(5):
        fields = {"label": 0, "options": options, "group": "hard" * (number % 2), "extra": EXTRA if number > 1 else {}}
        Item.objects.create(study=study, name=f"i{number}", kind="text", **fields)
    for number in range(6):
        person = Participant.objects.create(study=study, arm=arms[number % 3], state="completed", trials_done=4)
        Feedback.objects.create(participant=person, trust=number / 10)
        met = [person.arm, arms[(number + (vary != "between")) % 3]]
        for position, (block, arm) in enumerate([("warm_up", met[0]), *[("one", met[0])] * 2, *[("two", met[1])] * 2]):
            seen = arm.timing != "never" and position != 2
            trial = {
                "position": position,
                "item": f"i{position}",
                "arm": arm.name,
                "block": block,
                "timing": arm.timing,
            }
            trial |= {"is_training": not position, "display": "words" if seen else None, "response_2_ms": 900 + number}
            Trial.objects.create(participant=person, **trial, **answers(answer_format, arm.timing, seen, draw))
        PageAnswers.objects.create(participant=person, page="one", position=1, arm=met[0].name, values={"ease": 30})
        for page, arm, rely in zip(("middle", "end"), met, (3, 2), strict=True):
            values = {"rely": rely, "doubt": 1, "tools": ["=a", "b"], "why": "I am Ada Marker"}
            PageAnswers.objects.create(participant=person, page=page, arm=arm.name, values=values)
    return study


def exported(study, restricted=False):
    user = make_member(study)
    user.user_permissions.add(Permission.objects.get(codename="export_restricted"))
    with zipfile.ZipFile(io.BytesIO(b"".join(exports.csv_archive(study, user, restricted=restricted)))) as files:
        return {name.removesuffix(".csv"): files.read(name) for name in files.namelist()}


def assert_same_trials(one, other):
    assert (one.format, one.digest) == (other.format, other.digest)
    ratings = [
        trials.ratings.with_columns(
            pl.col("participant").replace_strict(
                trials.table["participant"].unique(maintain_order=True), range(trials.participants)
            )
        )
        for trials in (one, other)
    ]
    assert_frame_equal(*ratings, check_row_order=False)


@pytest.mark.parametrize(
    ("answer_format", "vary", "analysed_as"),
    [
        ("slider", "between", "slider"),
        ("choice", "by_block", "choice"),
        ("two options", "by_block", "slider"),
        ("estimate", "between", "estimate"),
    ],
)
def test_the_exported_trials_are_what_the_study_analyses_and_can_be_imported(answer_format, vary, analysed_as):
    study = rich_study(answer_format, vary)
    own, file = load_trials(study), exported(study, restricted=True)["trials"]
    read = read_trials(file, "trials.csv")
    assert (len(own), own.format, own.factors) == (24, analysed_as, {"when": "factor_when"})
    assert_same_trials(own, read)
    assert_frame_equal(own.table.select(own.other_columns), read.table.select(own.other_columns))
    store_trials(copy := study_for_import("copy"), trials_of(trial_sheet(file, "trials.csv", {}), ReadOptions()))
    assert_same_trials(own, load_trials(copy))
    assert_same_trials(own, read_trials(exported(copy, restricted=True)["trials"], "trials.csv"))


def test_the_design_reaches_the_trials_under_names_that_cannot_clash():
    table = load_trials(rich_study()).table
    assert table.select("block", "feedback", "item_group", "trial_rating", "advice_shown").head(4).rows() == [
        ("one", "none", "hard", 70, 0.7),
        ("one", "none", "", None, None),
        ("two", "block", "hard", None, 0.7),
        ("two", "block", "", None, 0.7),
    ]
    mine = table.select("arm", "Arm (other)", "=topic", "item factor_x", "state", "key (other)")
    assert mine.row(1) == ("plain", "mine", "=1+1", "007", "Ohio", "k")


@pytest.mark.parametrize(
    ("vary", "expected"),
    [
        ("between", {("plain", "reliance (middle)", 3), ("plain", "reliance (end)", 2.5), ("plain", "trust", 0)}),
        ("by_block", {("plain", "reliance", 3), ("=at once", "reliance", 2.5), ("", "trust", 0)}),
    ],
)
def test_a_scale_on_two_pages_is_one_scale_only_within_a_person(vary, expected):
    ratings = load_trials(rich_study(vary=vary)).ratings
    first = ratings.filter(pl.col("participant") == pl.col("participant").first())
    assert set(first.group_by("arm", "scale").agg(pl.col("value").mean()).rows()) == expected


def test_the_export_has_every_table_with_its_codebook_and_free_text_only_if_restricted():
    study = rich_study("choice")
    files = exported(study)
    tables = {name: pl.read_csv(data, infer_schema=False) for name, data in files.items()}
    described = tables.pop("codebook").select("table", "column").rows()
    assert described == [(name, column) for name, table in tables.items() for column in table.columns]
    heights = {"trials": 24, "training_trials": 6, "answers": 6 * 9, "scores": 12, "arms": 3, "questions": 9}
    assert {name: tables[name].height for name in heights} == heights
    assert "'=topic" in tables["trials"].columns and "response_2" not in tables["trials"].columns
    assert tables["arms"].select("arm", "timing", "factor_when").row(1) == ("'=at once", "together", "together")
    assert set(tables["scores"]["score"]) == {"3.0", "2.5"} and set(tables["answers"]["answer"]) >= {"Yes", "'=a"}
    assert b"Ada Marker" not in b"".join(files.values()) and b"Ada Marker" in exported(study, True)["answers"]


def test_a_workbook_keeps_a_heading_as_text_and_reads_as_the_trials():
    study = rich_study()
    with exports.workbook(study, make_member(study)) as file:
        book = file.read()
    assert {cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(book))["trials"][1]} == {"s"}
    assert len(read_trials(book, "study.xlsx")) == 24


def test_the_api_gives_the_formats_columns_and_the_answers_without_free_text():
    study = rich_study("estimate")
    client = member_client(study)
    trial = client.get(at(study, "trials/"), {"block": "two"}).json()["results"][0]
    assert (trial["truth"], trial["factor_when"], trial["=topic"]) == (1.5, "after", "=1+1") and "label" not in trial
    row = client.get(at(study, "answers/"), {"page": "end", "participant": trial["participant"]}).json()["results"]
    assert [(each["answers"], each["scores"]) for each in row] == [
        ({"rely": 2, "doubt": 1, "tools": ["=a", "b"]}, {"reliance": 2.5})
    ]


def test_an_answer_to_a_questionnaire_changes_the_data_marker():
    study = rich_study()
    study.participants.update(state="active")
    before = data_marker(study)
    PageAnswers.objects.create(participant=study.participants.first(), page="one", position=2, values={"ease": 1})
    assert data_marker(study) != before


def test_a_pooled_study_of_another_format_is_left_out_and_counted():
    study, other, estimates = rich_study(), rich_study("two options"), rich_study("estimate")
    study.pooled_with.add(other, estimates)
    trials = load_trials(study)
    assert (len(trials), trials.left_out) == (48, {f"{estimates.slug} has another answer format": 24})
    assert trials.ratings["participant"].n_unique() == 12
