"""The columns beyond the slider's own: named advice, explanations, roles, groups, choices and estimates."""

import io
import json
import zipfile

import pytest
from django.core.files.storage import default_storage

from analysis.errors import InputError
from studies.models import Item, Study, Trial
from studies.services.changes import values_of
from studies.services.design.arms import add_arm, update_arm
from studies.services.design.editing import clone_study, delete_study, update_study
from studies.services.design.study_file import export_study, import_study
from studies.services.design.study_settings import ITEM_FIELDS
from studies.services.items.editing import replace_items, reword_option, use_kept_back_items
from studies.services.items.norming import apply_norms
from studies.services.items.stimuli import images_of
from studies.services.items.stimulus_zip import StimulusZip
from studies.services.items.table.reader import read_items
from studies.services.items.table.starter import starter_table
from studies.services.screening.flags import flags
from tests.support.designs import make_design, short_protocol, take
from tests.support.factories import make_participant
from tests.support.uploads import form_at, image_file, zip_file

SLIDER = "text,option_0,option_1,label,"
CHOICE = "text,Option A,Option B,Option C,label,"
RICH = {
    "slider": SLIDER + "advice,Advice GPT,highlights,explanation_image_heat,role,group,Source\n"
    "A dull film,Bad,Good,Bad,20,35,DULL,map.png,,short,imdb\nGreat fun,Bad,Good,Good,90,,,,Training,,",
    "choice": CHOICE + "probability_a,probability_b,probability_c,advice_gpt,advice_confidence_gpt,explanation\n"
    "One,Ant,Bee,Cow,b,20,70,10,Cow,40,Since\nTwo,Ant,,Cow,C,45,,55,n/a,,",
    "estimate": 'field: Rooms,truth,advice,advice_low,advice_high,importance: rooms\n3,"1,500.5",1 400,900,2000,-4',
}


def in_format(study, answer_format):
    update_study(study, protocol=study.protocol | {"answer_format": answer_format, "estimate": {"high": 5000}})
    return study


def read(study, table, toward="option_1"):
    stimuli = StimulusZip(zip_file({"map.png": image_file()}))
    return read_items(table.encode(), "items.csv", stimuli, "percent", toward, study), stimuli


def upload(study, table, **options):
    found, stimuli = read(study, table, **options)
    assert found.table.problems == []
    replace_items(study, found.items, stimuli, None)
    return list(study.items.all())


def test_the_sliders_named_columns(study):
    first, second = upload(study, RICH["slider"])
    assert (first.advice, first.other_advice, first.group) == (-0.6, {"advice_gpt": -0.3}, "short")
    assert (first.explanations["highlights"], first.extra) == (["dull"], {"Source": "imdb"})
    assert default_storage.exists(first.explanations["explanation_image_heat"])
    assert (second.role, second.other_advice, second.explanations, second.extra) == ("training", {}, {}, {})


def test_a_choices_options_may_differ_and_its_advice_follows_them(study):
    first, second = upload(in_format(study, "choice"), RICH["choice"])
    assert (first.right_answer, second.options, second.right_answer) == ("Bee", ["Ant", "Cow"], "Cow")
    assert first.advice_in("advice_gpt") == {"option": 2, "confidence": 0.4}
    assert second.other_advice == {"advice": {"option": 1, "confidence": 0.55, "probabilities": [0.45, 0.55]}}
    assert reword_option(study, "Cow", "Ox", None) == 2 and study.items.last().right_answer == "Ox"


def test_an_estimate_has_a_truth_and_an_interval(study):
    [item] = upload(in_format(study, "estimate"), RICH["estimate"])
    assert (item.truth, item.advice_in("")) == (1500.5, {"estimate": 1400, "low": 900, "high": 2000})
    assert item.explanations == {"importance": [["Rooms", -1]]}


@pytest.mark.parametrize("toward", ["option_1", "right"])
def test_further_advice_and_importances_stay_with_their_option_when_options_change_places(study, toward):
    rows = "".join(f"{n},wrong {n},right {n},1,90,80,Age: 0.5\n" for n in range(10))
    table = "field: Age,option_0,option_1,label,advice,advice_b,importance\n" + rows
    if toward == "right":
        table = table.replace("option_0,option_1", "option_1,option_0").replace(",1,90", ",0,90")
    items = upload(study, table, toward=toward)
    assert sum(item.label for item in items) == 5
    for item in items:
        sign = 2 * item.label - 1
        assert (item.advice_in("advice_b"), item.explanations["importance"]) == (0.6 * sign, [["Age", 0.5 * sign]])


@pytest.mark.parametrize(
    ("answer_format", "table", "cause"),
    [
        ("slider", SLIDER + "highlights\nA dull film,N,Y,0,dull | fun", "span 'fun', which is not in"),
        ("slider", "field: Age,option_0,option_1,label,importance\n3,N,Y,0,Pay: 1", "'Pay', which is not a field"),
        ("slider", "field: Age,option_0,option_1,label,importance\n3,N,Y,0,high", "not a list of fields"),
        ("slider", SLIDER + "explanation_image\na,N,Y,0,gone.png", "is not in the zip"),
        ("slider", SLIDER + "role\na,N,Y,0,nurse", "rename it"),
        ("choice", CHOICE + "advice\na,X,Y,Z,A,W", "is not A, B, C or the text"),
        ("choice", CHOICE + "advice\na,X,Y,,C,A", "is not A, B, C or the text"),
        ("choice", CHOICE + "advice\na,X,,,A,A", "fewer than two options"),
        ("choice", CHOICE + "advice\na,X,Y,x,option_a,B", "is the same as Option A"),
        ("choice", CHOICE + "advice\na,B,A,Z,A,Z", "could be an option's text"),
        ("choice", CHOICE + "advice,advice_confidence\na,X,Y,Z,A,B,20", "from 33%, which is a guess"),
        ("choice", CHOICE + "advice,advice_confidence\na,X,Y,Z,A,,60", "a confidence but no pick"),
        ("choice", CHOICE + "probability_a,probability_b,probability_c\na,X,Y,Z,A,50,30,40", "add up to 120%"),
        ("choice", CHOICE + "probability_a,probability_b,probability_c\na,X,Y,Z,A,40,40,20", "a tie"),
        ("choice", CHOICE + "advice,probability_a,probability_b,probability_c\na,X,Y,Z,A,B,50,30,20", "its likeliest"),
        ("estimate", "text,truth\na,6000", "outside the range of the answers, 0 to 5,000"),
        ("estimate", "text,truth\nTotal,600", "a row of totals"),
        ("estimate", 'text,truth\na,"1,500"', "thousands or decimals"),
        ("estimate", "text,truth,advice,advice_low,advice_high\na,5,9,1,8", "outside its own interval"),
    ],
)
def test_a_faulty_cell_is_named_with_its_row(study, answer_format, table, cause):
    [problem] = read(in_format(study, answer_format), table)[0].table.problems
    assert problem.row == 2 and cause in problem.cause


@pytest.mark.parametrize(
    ("answer_format", "written_for"),
    [("slider", "choice"), ("slider", "estimate"), ("choice", "estimate"), ("estimate", "slider")],
)
def test_a_table_for_another_format_says_where_to_choose_that(study, answer_format, written_for):
    with pytest.raises(InputError, match="Answers page"):
        read(in_format(study, answer_format), RICH[written_for])


def test_gaps_in_an_arms_column_are_found_by_row_and_only_among_its_own_items(study):
    add_arm(study, "explained", explanation="text", item_group="b")
    table = SLIDER + "group,explanation\n1,N,Y,0,a,\n2,N,Y,1,b,Since\n3,N,Y,1,b,"
    [problem] = read(study, table)[0].table.problems
    assert (
        str(problem) == "Row 4, column explanation: the cell gives no value, and the arm 'explained' shows this column."
    )
    assert "an explanation in the column" in read(study, table.replace("explanation", "notes"))[0].shortfalls[0]
    assert b"label,advice,explanation,role,group" in starter_table(study, None)


@pytest.mark.parametrize("answer_format", RICH)
def test_a_clone_the_study_file_and_an_untouched_editor_keep_everything(client, owner, study, at, answer_format):
    def contents(study):
        rows = [values_of(item, ITEM_FIELDS) for item in study.items.all()]
        for explanations in (row["explanations"] for row in rows):
            if name := explanations.get("explanation_image_heat"):
                with default_storage.open(name) as image:
                    explanations["explanation_image_heat"] = image.read()
        return rows

    path = at("item", upload(in_format(study, answer_format), RICH[answer_format])[0].pk)
    before, file = contents(study), io.BytesIO()
    assert client.post(path, form_at(client, path)).status_code == 302
    export_study(study, file)
    assert before == contents(clone_study(study, "clone", None)) == contents(import_study(file, None, "imported"))


@pytest.mark.parametrize(
    ("answer_format", "edit", "field", "value"),
    [
        ("slider", {"highlights": "film\r\na"}, "explanations", {"highlights": ["film", "A"]}),
        ("slider", {"advice_gpt": "75"}, "other_advice", {"advice_gpt": 0.5}),
        ("choice", {"advice_gpt-option": "0"}, "other_advice", {"advice_gpt": {"option": 0, "confidence": 0.4}}),
        ("estimate", {"advice-low": "", "advice-high": ""}, "other_advice", {"advice": {"estimate": 1400}}),
    ],
)
def test_the_editor_changes_each_kind_of_column(client, owner, study, at, answer_format, edit, field, value):
    path = at("item", upload(in_format(study, answer_format), RICH[answer_format])[0].pk)
    assert client.post(path, form_at(client, path) | edit).status_code == 302
    assert value.items() <= getattr(study.items.first(), field).items()


def test_the_editor_keeps_spans_in_their_text(client, owner, study, at):
    path = at("item", upload(study, RICH["slider"])[0].pk)
    assert "not in the item" in client.post(path, form_at(client, path) | {"text": "A fine film"}).text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"explanations": {"explanation_image": "../elsewhere.jpg"}}, "is not in the zip"),
        ({"explanations": {"highlights": ["absent"]}}, "not in the item's text"),
        ({"explanations": {"importance": "high"}}, "not of that column's kind"),
        ({"other_advice": {"advice": {"option": 5}}}, "not one of the options"),
        ({"other_advice": {"advice": 0.5}}, "does not suit"),
        ({"label": 3}, "one of the options"),
    ],
)
def test_a_study_files_items_are_checked_as_a_tables_are(db, change, cause):
    item = {"name": "a", "kind": "text", "text": "One", "options": ["X", "Y", "Z"], "label": 0} | change
    design = {"version": 2, "study": {"slug": "s", "title": "S"}, "arms": [], "items": [item]}
    with pytest.raises(InputError, match=cause):
        import_study(zip_file({"study.json": json.dumps(design)}), None)


def test_a_study_file_with_a_senseless_arm_is_refused(study):
    study.arms.update(timing="together")
    export_study(study, file := io.BytesIO())
    with pytest.raises(InputError, match="no first answer"):
        import_study(file, None, "again")
    assert Study.objects.count() == 1 and zipfile.is_zipfile(file)


def test_an_explanation_image_goes_with_the_last_item_that_shows_it(study, django_capture_on_commit_callbacks):
    upload(study, RICH["slider"])
    [name] = images_of(Item.objects.all())
    for each, remains in ((clone_study(study, "clone", None), True), (study, False)):
        with django_capture_on_commit_callbacks(execute=True):
            delete_study(each)
        assert default_storage.exists(name) == remains


def test_keeping_back_takes_from_each_group_only_what_it_can_spare(study):
    def kept():
        return [study.items.filter(group=group, is_kept_back=True).count() for group in ("few", "many")]

    update_study(study, kept_back_share=0.5, trials_per_participant=8)
    upload(study, SLIDER + "group\n" + "".join(f"{n},N,Y,{n % 2},{'few' if n < 10 else 'many'}\n" for n in range(50)))
    assert kept() == [5, 20]
    update_arm(study.arms.get(), item_group="few")
    assert kept() == [2, 20]


def test_a_validation_studys_items_keep_their_columns_and_its_training(study):
    update_study(study, kept_back_share=0.5)
    rows = "".join(f"{n},N,Y,{n % 2},60,Since,web,{'' if n else 'training'}\n" for n in range(5))
    upload(study, SLIDER + "advice_b,explanation,source,role\n" + rows)
    use_kept_back_items(clone := clone_study(study, "validation", None), study, None)
    assert list(clone.items.values_list("role", flat=True)) == ["training", "test", "test"]
    assert all(item.other_advice and item.explanations and item.extra for item in clone.items.all())


def test_a_file_of_version_1_keeps_its_practice_item_and_asks_nothing_new(db):
    item = {
        "name": "a",
        "kind": "text",
        "text": "One",
        "option_0": "N",
        "option_1": "Y",
        "label": 0,
        "is_practice": True,
    }
    design = {"version": 1, "study": {"slug": "s", "title": "S"}, "arms": [], "items": [item]}
    study = import_study(zip_file({"study.json": json.dumps(design)}), None)
    assert study.items.get().role == "practice"
    assert [page["without"] for page in study.protocol["pages"] if "without" in page] == [["perceived_accuracy"]]


@pytest.mark.parametrize(("shuffle", "second_is_right"), [(True, 5), (False, 0)])
def test_the_place_of_two_options_gives_no_label_away_unnoticed(study, shuffle, second_is_right):
    update_study(study, protocol=study.protocol | {"answer_format": "choice", "choice": {"shuffle": shuffle}})
    rows = "".join(f"{n},right {n},wrong {n},A,80,20\n" for n in range(10))
    found, _ = read(study, "text,option_a,option_b,label,probability_a,probability_b\n" + rows)
    items = [uploaded.item for uploaded in found.items]
    assert sum(item.label for item in items) == second_is_right and "it away" in found.notes[0]
    for item in items:
        advice = item.advice_in("")
        assert item.right_answer.startswith("right")
        assert (advice["option"], advice["probabilities"][item.label]) == (item.label, 0.8)


def answered(study, column, answers, **columns):
    """A person for each list of answers, which go to the study's items in turn."""
    people, items = [make_participant(study) for _ in answers], list(study.items.all())
    right = {"truth": 1} if "estimate" in column else {"right_choice": "?"}
    for person, given in zip(people, answers, strict=True):
        Trial.objects.bulk_create(
            Trial(participant=person, position=n + 1, item=items[n].name, **{column: answer}, **right, **columns)
            for n, answer in enumerate(given)
        )
    return people


def test_norms_for_a_choice_are_the_shares_of_its_options_in_any_order(study):
    upload(in_format(study, "choice"), CHOICE + "item\nOne,Ant,Bee,Cow,Bee,a")
    norming = clone_study(study, "norming", None, advice_source="none")
    answered(norming, "choice_1", [["Cow"], ["Cow"], ["Cow"], ["Bee"]])
    upload(study, CHOICE + "item\nOne,Cow,Bee,Ant,Bee,a")
    apply_norms(study, norming, None)
    assert study.items.get().advice_in("") == {"option": 0, "confidence": 0.75, "probabilities": [0.75, 0.25, 0]}


def test_one_wild_estimate_does_not_move_a_norm(study):
    upload(in_format(study, "estimate"), "text,truth\nOne,25")
    norming = clone_study(study, "norming", None, advice_source="none")
    answered(norming, "estimate_1", [[10], [20], [30], [40], [5000]])
    advised = clone_study(norming, "advised", None, advice_source="people")
    assert advised.items.get().advice_in("") == {"estimate": 30, "low": 20, "high": 40}


def test_the_same_button_or_number_every_time_is_flagged_and_so_is_a_failed_check(study):
    upload(in_format(study, "choice"), CHOICE + "item\n" + "".join(f"{n},X,Y,Z,A,i{n}\n" for n in range(8)))
    same_button, same_text = answered(study, "choice_2", ["XXXXZZZZ", "XXXXXXXX"], option_order="0 1 2")
    Trial.objects.filter(position__gt=4).update(option_order="2 0 1")
    same_number, hasty = answered(study, "estimate_2", [[50] * 8, range(8)])
    hasty.trials.update(response_2_ms=400)
    study.participants.filter(pk=same_text.pk).update(attention_checks=2, attention_failed=1)
    assert flags(study, study.participants.all()) == {
        same_button.pk: ["Constant answers"],
        same_number.pk: ["Constant answers"],
        hasty.pk: ["Very fast"],
        same_text.pk: ["Failed 1 of 2 attention checks"],
    }


@pytest.mark.parametrize("answer_format", ["choice", "estimate"])
def test_what_simulated_people_answer_in_a_norming_study_becomes_advice(db, answer_format):
    protocol = short_protocol(answer_format=answer_format)
    norming = make_design(items=2, protocol=protocol, advice_source="none")
    Item.objects.update(other_advice={})
    take(norming)
    for item in clone_study(norming, "advised", None, advice_source="people").items.filter(role="test"):
        trial, advice = Trial.objects.get(item=item.name), item.advice_in("")
        given = item.options[advice["option"]] if item.options else advice["estimate"]
        assert given == (trial.choice_1 or trial.estimate_1)
