import html

import pytest

from analysis.errors import InputError
from studies.models import Arm, Study
from studies.services.design.arms import add_arm, update_arm
from studies.services.design.editing import update_study
from tests.support.factories import make_participant
from tests.support.uploads import FormValues, form_at

pytestmark = pytest.mark.usefixtures("owner")

TWO_BY_THREE = "?varies_0_0=source&levels_0=2&varies_1_0=display&levels_1=3"


def test_every_setting_of_a_condition_is_stored(study, at, fill):
    study.items.update(group="hard", other_advice={"advice_gpt": 0.2}, explanations={"explanation_long": "Because"})
    plain = {"timing": "after_wait", "wait_seconds": 7, "withhold": "unsure", "withhold_at": 65, "display": "words"}
    plain |= {"advice_source": "expert", "stated_accuracy": 60, "note": "Be **wary**", "feedback": "block"}
    plain |= {"advice_column": "advice_gpt", "item_group": "hard", "name": "rich"}
    assert not fill(at("add_arm"), **plain, explained_by="explanation_long", word_bands="80%: sure\r\n\r\n0 unsure")
    arm = study.arms.get(**plain)
    assert (arm.explanation, arm.explained_by) == ("text", "explanation_long")
    assert arm.word_bands == [[0, "unsure"], [80, "sure"]]


def test_settings_that_stop_applying_do_not_stand_in_the_way(study, at, fill):
    arm = add_arm(study, "rich", explanation="text", withhold="agrees", explores=True)
    assert not fill(at("arm", arm.pk), timing="never", wait_seconds="nonsense")
    assert study.arms.values_list("explanation", "withhold", "explores").get(timing="never") == ("none", "none", False)


def test_an_old_form_leaves_a_colleagues_settings_and_a_second_press_adds_nothing(client, study, at, fill):
    path, new = at("arm", study.arms.get().pk), form_at(client, at("add_arm"))
    opened = form_at(client, path)
    assert not fill(path, timing="after_wait", wait_seconds=30)
    assert not fill(path, opened, display="bar")
    assert study.arms.values_list("timing", "wait_seconds", "display").get() == ("after_wait", 30, "bar")
    assert not fill(at("add_arm"), new) and not fill(at("add_arm"), new)
    assert "already exists" in fill(at("add_arm"), new, display="bar")
    assert study.arms.count() == 2


def test_form_and_service_refuse_a_senseless_arm_alike_and_the_form_offers_the_way_out(study, at, fill):
    with pytest.raises(InputError, match="no first answer") as refusal:
        add_arm(study, "beside", timing="together")
    assert str(refusal.value) in fill(at("add_arm"), name="beside", timing="together")
    assert fill(at("add_arm"), name="beside", timing="together", final_bonus="on", withhold="agrees")
    assert (Study.objects.get().bonus_rule, study.arms.count()) == ("first_answer", 1)
    assert not fill(at("add_arm"), name="beside", timing="together", final_bonus="on")
    assert "no first answer" in fill(at("settings"), bonus_rule="first_answer")


def test_a_stored_conflict_can_be_mended_one_arm_at_a_time(study):
    arms = [Arm.objects.create(study=study, name=name, timing="together") for name in "ab"]
    update_arm(arms[0], timing="after")
    update_study(study, question="Which?")
    assert study.arms.filter(timing="together").count() == 1


def test_the_list_says_how_the_arms_differ(client, study, at):
    add_arm(study, "words", display="words")
    add_arm(study, "alone", timing="never")
    page = client.get(at("arms")).context
    assert [list(row.differences) for row in page["rows"]] == [["Advice", "Confidence shown"]] * 2 + [["Advice"]]
    assert page["shared"]["Stated source"] == "An AI"


def test_the_screens_follow_unsaved_edits_and_nothing_is_saved(client, study, at):
    path = at("arm", study.arms.get().pk)
    looked = form_at(client, path) | {"look": "", "display": "words", "word_bands": "0 <b>meh\n99 sure"}
    assert "&lt;b&gt;meh" in client.post(path, looked).context["sheets"][0]
    assert "no first answer" in html.unescape(client.post(path, looked | {"timing": "together"}).text)
    assert (study.arms.get().display, Study.objects.get().revision) == ("marker", 0)


def test_factors_are_crossed_once_and_can_be_changed_again(client, study, at, fill):
    update_arm(study.arms.get(), feedback="trial")
    path = at("factors") + TWO_BY_THREE
    opened = form_at(client, path) | {"f0l1-name": "crowd"}
    assert not fill(path, opened) and not fill(path, opened)
    arms = list(study.arms.all())
    assert [arm.name for arm in arms[2:4]] == ["ai / frequency", "crowd / marker"]
    assert (arms[3].levels, arms[3].advice_source) == ({"source": "crowd", "display": "marker"}, "people")
    assert [(arm.feedback, arm.is_baseline) for arm in arms] == [("trial", True)] + [("trial", False)] * 5
    assert study.audit_entries.filter(action__startswith="Crossed").count() == 1
    outline = form_at(client, at("factors"))
    assert (outline["varies_0_0"], outline["levels_1"]) == (["source"], ["3"])
    assert not fill(path) and list(study.arms.all()) == arms


def test_crossing_never_replaces_a_colleagues_arm_unseen(client, study, at, fill):
    path = at("factors") + TWO_BY_THREE
    opened = form_at(client, path)
    add_arm(study, "theirs")
    refused = client.post(path, opened)
    assert "replace theirs: baseline, theirs" in refused.text and study.arms.count() == 2
    assert not fill(path, FormValues(refused.text).values) and study.arms.count() == 6


@pytest.mark.parametrize(
    ("query", "fields", "cause"),
    [
        (TWO_BY_THREE, {"f1l1-display": "marker", "f1l1-name": "again"}, "have the same settings"),
        (TWO_BY_THREE, {"factor_1": "Source"}, "a name of its own"),
        ("?varies_0_0=timing&levels_0=3&varies_1_0=explanation&levels_1=2", {"final_bonus": "on"}, "none to explain"),
        ("?varies_0_0=timing&levels_0=5&varies_1_0=display&levels_1=6&varies_2_0=source&levels_2=2", {}, "60 arms"),
    ],
)
def test_unsound_factors_are_refused_and_change_nothing(study, at, fill, query, fields, cause):
    assert cause in fill(at("factors") + query, **fields)
    assert (study.arms.get().name, Study.objects.get().revision) == ("baseline", 0)


def test_a_factor_stays_between_people_for_as_long_as_it_exists(client, study, at, fill):
    fill(at("factors") + TWO_BY_THREE)
    assert "Leave a factor" in fill(at("variation"), conditions_vary="by_block", between_factors=["source", "display"])
    assert not fill(at("variation"), conditions_vary="by_block", between_factors=["source"])
    assert "block for each of the 3 arms" in client.get(at("arms")).text
    assert not fill(at("factors") + TWO_BY_THREE, factor_0="items") and "items</strong>" in client.get(at("arms")).text
    assert Study.objects.get().protocol["between_factors"] == []


def test_a_frozen_design_refuses_every_editor(client, study, at, fill):
    edits = {at("factors") + TWO_BY_THREE: {}, at("variation"): {"conditions_vary": "by_trial"}, at("block"): {}}
    edits[at("answers")] = {"answer_format": "choice"}
    opened = {path: form_at(client, path) for path in edits}
    make_participant(study)
    for path, fields in edits.items():
        assert "frozen" in fill(path, opened[path], **fields)


def test_the_usual_words_and_the_screens_are_in_the_studys_language(client, study, at):
    update_study(study, language="de")
    path = at("arm", study.arms.get().pk)
    form = form_at(client, path)
    sheets = client.post(path, form | {"look": "", "display": "words"}).context["sheets"]
    assert "sure" not in form["word_bands"][0] and all('lang="de' in sheet for sheet in sheets)


def test_an_imported_arm_has_no_screens(client, study, at):
    arm = Arm.objects.create(study=study, name="imported", policy=None)
    assert "came with imported trials" in client.get(at("arm", arm.pk)).text
