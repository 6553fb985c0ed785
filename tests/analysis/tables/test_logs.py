"""Logs as they come: groups without advice, gaps, conditions on rows, other columns and data frames."""

import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

from analysis.errors import InputError
from analysis.tables import delimited
from analysis.tables.options import as_arguments
from analysis.tables.trial_table import read_trials, read_trials_from

HEADER = "participant,label,response_1,advice,response_2"
ANSWERS = ["response_1", "advice", "advice_shown", "response_2"]
LOG = f"""{HEADER},Country,day,game
007,1,-0.2,0.7,0.4,UK,2024-01-05 10:00,-2
007,0,-0.2,0.7,0.4,uk ,2024-01-06T09:00,1
7,1,0.1,0.5,0.5,US,2024-01-07,1.0
x,bad,0.1,0.5,0.5,,,
"""


def read(text, **options):
    return read_trials(text.encode(), "trials.csv", **options)


def test_an_arm_may_have_no_advice_or_no_answer_before_it():
    rows = "a,1,-0.2,0.7,0.4,after\nb,1,0.3,,,hold-out\nc,1,,0.7,0.5,together\nd,1,,,0.6,alone\ne,1,0.1,,0.2,again\n"
    assert read(f"{HEADER},arm\n{rows}").table.select(ANSWERS).rows() == [
        (-0.2, 0.7, 0.7, 0.4),
        (None, None, None, 0.3),
        (None, 0.7, 0.7, 0.5),
        (None, None, None, 0.6),
        (0.1, None, None, 0.2),
    ]


def test_a_hold_out_group_is_known_without_arms_or_with_its_advice_logged():
    assert read(f"{HEADER}\na,1,-0.2,0.7,0.4\nb,1,0.3,,\nb,0,0.2,,\n").advice_seen.tolist() == [True, False, False]
    logged = read(f"{HEADER},advice_shown,arm\na,1,-0.2,0.7,0.4,0.9,x\nb,1,0.3,0.7,,,y\n")
    assert logged.table.select(ANSWERS).row(1) == (None, 0.7, None, 0.3)


@pytest.mark.parametrize("cells", ["advice_seen\ntrue\nfalse", "advice_requested\nyes\nno", "timing\nafter\nnever"])
def test_a_row_can_say_that_its_advice_was_not_shown(cells):
    name, first, second = cells.split()
    trials = read(f"{HEADER},{name}\na,1,-0.2,0.7,0.4,{first}\na,1,0.1,0.7,0.1,{second}\n")
    assert trials.table["advice_shown"].to_list() == [0.7, None]


def test_a_table_can_say_that_it_has_no_first_answers():
    text = "participant,label,advice,response_2\na,1,-0.7,0.4\n"
    with pytest.raises(InputError, match="map response_1 to none"):
        read(text)
    assert read(text, renames={"response_1": "none"}).table.select(ANSWERS).row(0) == (None, -0.7, -0.7, 0.4)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("a,0,-0.6,NA,NA", "advice"),
        ("a,,-0.6,0.1,0.2", "label"),
        ("a,0,,0.1,0.2", "response_1"),
        ("a,0,-0.6,0.1,", "response_2"),
        (",0,-0.6,0.1,0.2", "participant"),
    ],
)
def test_a_gap_is_refused_or_else_left_out_and_counted(row, column):
    text = f"{HEADER}\n{row}\na,1,-0.2,0.7,0.4\nb,1,0.1,0.5,0.5\n"
    with pytest.raises(InputError, match=f"Row 2, column {column}.*\n.*1 row with gaps.*--drop-incomplete"):
        read(text)
    trials = read(text, drop_incomplete=True)
    assert len(trials) == 2 and trials.left_out == {f"no value in {column}": 1}


def test_dropping_rows_is_not_offered_where_it_cannot_help():
    for rows in ("a,,0,0,0", "a,1,x,0,0\na,,0,0,0\na,1,0,0,0"):
        with pytest.raises(InputError) as error:
            read(f"{HEADER}\n{rows}")
        assert "--drop-incomplete" not in str(error.value)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["country=UK"], [("007", 1), ("007", 2)]),
        (["participant=7"], [("7", 1)]),
        (["game=1"], [("007", 2), ("7", 1)]),
        (["game > 0", "Country != US"], [("007", 2)]),
        (["day<=2024-01-06"], [("007", 1), ("007", 2)]),
        (["country!=", "game<0"], [("007", 1)]),
    ],
    ids=str,
)
def test_conditions_keep_rows_with_their_positions_and_count_the_rest(where, kept):
    trials = read(LOG, where=where)
    assert trials.table.select("participant", "position").rows() == kept
    assert len(trials.left_out) == len(where) and sum(trials.left_out.values()) == 4 - len(kept)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("country", "not a condition"),
        ("land=UK", "no column named 'land'"),
        ("country=France", "holds 'UK', 'uk ', 'US'"),
        ("country>3", "Row 2, column country: 'UK' is not a number"),
        ("game>many", "needs a number"),
    ],
)
def test_a_bad_condition_names_its_cause(where, message):
    with pytest.raises(InputError, match=message):
        read(LOG, where=[where])


def test_the_card_games_attention_trials_can_be_left_out_either_way(shared_data):
    folder = shared_data / "card-game"
    columns = {"participant": "participant_id", "label": "outcome", "advice": "AI_conf_pre", "advice_shown": "AI_conf"}
    columns |= {"response_1": "human_conf", "response_2": "human_AI_conf"}
    ours = sorted(read_trials_from(folder / "trials.csv", where="arm=BP").table.select(ANSWERS).rows())
    for way in ({"where": "game_id>-1"}, {"drop_incomplete": True}):
        path = folder / "original/group_BP.csv"
        theirs = read_trials_from(path, columns=columns, scale="percent", positive_label="Red", **way)
        assert sorted(theirs.table.select(ANSWERS).rows()) == ours


def test_other_columns_stay_text_under_names_that_cannot_clash():
    header = f",{HEADER},AI,note,note,^a$,Truth,options,factor_source,factor_cost"
    trials = read(f"{header}\n1,a,1,-0.2,0.9,0.4,0.7,007,'=1,x,y,A|B,AI,low\n", renames={"advice": "AI"})
    assert trials.table.select(trials.other_columns).row(0, named=True) == {
        "advice (other)": "0.9",
        "note": "007",
        "note (other)": "=1",
        "^a$ (other)": "x",
        "Truth (other)": "y",
        "options (other)": "A|B",
        "factor_source": "AI",
        "factor_cost": "low",
    }
    assert trials.table["arm"][0] == "AI / low"


def test_a_newer_error_in_a_workbook_is_an_empty_cell():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        trials, other = book.add_worksheet(), book.add_worksheet()
        for number, row in enumerate([HEADER.split(","), ["a", 1, -0.2, 0.7, 0.4], ["a", 1, -0.2, 0.7]]):
            trials.write_row(number, 0, row)
        for sheet in (trials, other):
            sheet.write_formula(2, 4, "=A1:A9", value="#NULL!")
    spilt = io.BytesIO()
    with zipfile.ZipFile(file) as plain, zipfile.ZipFile(spilt, "w") as copy:
        for name in plain.namelist():
            copy.writestr(name, plain.read(name).replace(b"#NULL!", b"#SPILL!"))
    assert read_trials(spilt.getvalue(), "t.xlsx", drop_incomplete=True).left_out == {"no value in response_2": 1}


def test_a_data_frame_reads_like_its_file_and_its_errors_name_arguments():
    frame = pl.DataFrame(
        {"participant": [7.0, 7.0], "label": [True, False], "response_1": [-0.2, float("nan")], "advice": 0.7}
    ).with_columns(response_2=0.4, tags=[1, 2])
    with pytest.raises(InputError, match=r"Row 1, column response_1(?s:.*)use `drop_incomplete`"):
        read_trials_from(frame)
    assert (
        read_trials_from(frame, drop_incomplete=True).table.drop("tags").equals(read(f"{HEADER}\n7,1,-.2,.7,.4").table)
    )
    assert as_arguments("The file's '--scale' needs --column.") == "The file's '--scale' needs `columns`."


def test_an_optional_column_on_a_scale_of_its_own_can_be_kept_as_text():
    text = f"{HEADER},education\na,1,-0.2,0.7,0.4,Bachelor\n"
    with pytest.raises(InputError, match="something else by education, map that to none"):
        read(text)
    table = read(text, renames={"education": "none"}).table
    assert table.select("education", "education (other)").row(0) == (None, "Bachelor")


@pytest.mark.parametrize("irregular", ["", '\nb,1,0,0,0,5" tall,,'], ids=["regular", "stray quote"])
def test_a_file_that_is_read_in_blocks_gives_the_same_trials_and_the_same_row_numbers(monkeypatch, irregular):
    text = LOG.replace("bad", "1").replace("\n", "\r\n") + "\n" + "a,1,-0.2,0.7,0.4,UK,,3\n" * 60 + irregular
    whole = read(text, where=["game>0"])
    monkeypatch.setattr(delimited, "CHARACTERS_AT_ONCE", 500)
    monkeypatch.setattr(delimited, "ROWS_AT_ONCE", 20)
    assert read(text, where=["game>0"]).table.equals(whole.table)
    with pytest.raises(InputError, match="Row 66, column advice: 'x'"):
        read(text.replace("0.7,0.4,UK,,3", "x,0.4,UK,,3").replace("x,0.4", "0.7,0.4", 59))


def test_a_stray_spelling_makes_no_new_arm_but_two_common_ones_do():
    arms = ["control"] * 5 + ["Control.", "Ab", "aB"]
    trials = read(f"{HEADER},arm" + "".join(f"\na,1,-0.2,0.7,0.4,{arm}" for arm in arms))
    assert set(trials.table["arm"]) == {"control", "Ab", "aB"}


def test_one_answer_with_logged_advice_but_none_shown_could_be_either_design():
    with pytest.raises(InputError, match=r"Row 3, column advice_shown.*advice_seen"):
        read(f"{HEADER},advice_shown,arm\na,1,-0.2,0.7,0.4,0.9,x\nb,1,,0.7,0.3,,y\n")
