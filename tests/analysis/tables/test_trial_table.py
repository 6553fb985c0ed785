import pytest

from analysis.errors import InputError
from analysis.settings import Settings
from analysis.stats.measures import observed
from analysis.tables.trial_table import read_trials

HEADER = "participant,label,response_1,advice,response_2"
ANSWERS = ["label", "response_1", "advice", "advice_shown", "response_2"]
# Made from the authors' description of HAIID's columns.
HAIID = """\
task_name,task_instance_id,correct_label,incorrect_label,order_appearing_in_survey,advice_source,advice,\
participant_id,response_1,response_2,survey_q4_prefers_human_or_AI,survey_q5_AI_in_life,education,gender,age,\
programming_experience,socioeconomic_status,perceived_accuracy
art,art-modern-1,modern,baroque,0,ai,0.6123,00123e45,0.2,0.5,-0.3,0.8,6.0,Female,31.0,Yes,5.0,80
art,art-baroque-2,baroque,modern,1,ai,0.4,00123e45,-0.2,0.3,-0.3,0.8,6.0,Female,31.0,Yes,5.0,80
census,census-1,<50k,>=50k,0,human,-0.5,b,0.9,0.9,0.1,0.2,3.0,other/unknown,50,I don't know,2,65
dermatology,d-1,benign,malignant,0,ai,0.7,c,0.0,0.4,,,,,,,,80
"""


def read(text, **options):
    return read_trials(text.encode(), "trials.csv", **options)


def test_optional_columns_take_their_defaults_and_answers_are_whole_hundredths():
    table = read(f"{HEADER}\n007,1,0.123,0.001,-1\n7,0,0,-0.5,0.2\n007,TRUE,0,0.456,0\n").table
    assert table.select("participant", "position", "arm", "age", *ANSWERS).rows() == [
        ("007", 1, "", None, 1, 0.12, 0.001, 0.01, -1.0),
        ("7", 1, "", None, 0, 0.0, -0.5, -0.5, 0.2),
        ("007", 2, "", None, 1, 0.0, 0.456, 0.46, 0.0),
    ]


@pytest.mark.parametrize(("scale", "values"), [("percent", "37,62%,50"), ("probability", "0.37,0.62,0.5")])
def test_other_peoples_columns_scales_and_labels(scale, values):
    text = f"id,label,response_1,AI,response_2\na,red ,{values}\nb,Black,{values}\n"
    trials = read(text, renames={"participant": "id", "advice": "AI"}, scale=scale, positive_label="Red")
    assert trials.table.select(ANSWERS).rows() == [(1, -0.26, 0.24, 0.24, 0.0), (0, -0.26, 0.24, 0.24, 0.0)]


@pytest.mark.parametrize(("labels", "positive"), [((">=50k", "<50k"), ">=50k"), (("1.0", "-1.0"), "1"), ("+-", "+")])
def test_labels_are_told_apart_however_alike(labels, positive):
    text = HEADER + "".join(f"\na,{label},0,0,0" for label in labels)
    assert read(text, positive_label=positive).table["label"].to_list() == [1, 0]


def test_a_person_may_take_several_tasks_and_arms():
    trials = read(f"{HEADER},task,arm,position\na,1,0,0,0,art,x,1\na,1,0,0,0,cities,y,1\n")
    assert (trials.participants, len(trials)) == (1, 2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (HEADER + "\na,1,0.2,0.7,0.6" * 16, {}, "scale is unclear"),
        (f"{HEADER}\na,1,20,70,60", {}, "Row 2, column response_1: '20' is outside -1 to 1(?s:.*)--scale"),
        (f"{HEADER}\na,1,-0.2,0,0", {"scale": "probability"}, "outside 0 to 1"),
        (f"{HEADER}\na,Red,0,0,0", {}, "--positive-label"),
        (f"{HEADER}\na,Red,0,0,0", {"positive_label": "Blue"}, "No label is 'Blue'"),
        (f"{HEADER}\na,R,0,0,0\na,B,0,0,0\na,B,0,0,0\na,T,0,0,0", {"positive_label": "R"}, "Row 5.*third label"),
        (f"{HEADER}\na,1,0,0,", {}, "Row 2, column response_2"),
        (f"{HEADER},position\na,1,0,0,0,1\na,0,0,0,0,1", {}, "Row 3, column position.*repeats"),
        (f"{HEADER},position\na,1,0,0,0,1\na,0,0,0,0,", {}, "Row 3, column position.*no value"),
        (f"{HEADER},advice_shown\na,1,0,0.2,0,0.9\na,0,0,0.2,0,", {}, "Row 3, column advice_shown"),
        (f"{HEADER}\na,1,0,0,0", {"renames": {"advise": "advice"}}, "no column 'advise' to map to"),
        (f"{HEADER}\na,1,0,0,0", {"renames": {"arm": "group"}}, "no column named 'group'"),
        (HAIID, {"renames": {"label": "correct_label"}}, "HAIID"),
        (HAIID.replace("modern,baroque", "modern,modern"), {}, "Row 2, column incorrect_label"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_with_its_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_table_with_no_negative_value_is_read_once_its_scale_is_given():
    assert read(HEADER + "\na,1,0.2,0.7,0.6" * 16, scale="signed")["advice"][0] == 0.7


def test_haiid_is_known_by_its_header_and_loses_its_frame_of_correctness():
    trials = read(HAIID)
    assert trials.table.select(ANSWERS).rows() == [
        (1, 0.2, 0.6123, 0.61, 0.5),
        (0, 0.2, -0.4, -0.4, -0.3),
        (0, -0.9, 0.5, 0.5, -0.9),
        (0, 0.0, -0.7, -0.7, -0.4),
    ]
    assert trials.table.drop(ANSWERS).row(0)[:15] == (
        *("00123e45", "art", "ai-80", "art-modern-1", 0),
        *(-0.3, 31, "female", "yes", 5, 0.8, 6),
        *(0, None, None),
    )
    assert trials.table.select("arm", "sex", "programming").row(2) == ("human-65", None, None)
    assert observed(trials, Settings()).confidence_before == pytest.approx((0.2 - 0.2 + 0.9) / 4)


def test_the_card_games_original_file_gives_our_copy_of_its_arm(shared_data):
    folder = shared_data / "card-game"
    renames = {"participant": "participant_id", "item": "game_id", "position": "trial_id", "label": "outcome"}
    renames |= {"response_1": "human_conf", "advice": "AI_conf", "response_2": "human_AI_conf"}
    theirs = read((folder / "original/group_A.csv").read_text(), renames=renames, scale="percent", positive_label="Red")
    ours = read((folder / "trials.csv").read_text()).table.filter(arm="A")
    without_attention_trials = theirs.table.filter(~theirs.table["item"].str.starts_with("-"))
    assert len(theirs) == 2700
    assert sorted(without_attention_trials.select(ANSWERS).rows()) == sorted(ours.select(ANSWERS).rows())
