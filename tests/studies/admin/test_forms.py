import json

import pytest
from django.urls import reverse
from rest_framework.authtoken.models import Token

from analysis.policies.kinds import PRESETS
from studies.models import Role, Study
from studies.services.design.editing import clone_study, update_study
from studies.services.design.status import set_status
from tests.support.factories import make_member, make_participant, make_study
from tests.support.uploads import FormValues, form_at, send

pytestmark = pytest.mark.usefixtures("owner")


def test_money_is_typed_in_currency_units(client, study, at):
    form = form_at(client, at("settings"))
    assert form["base_pay_cents"] == ["2.00"]
    client.post(at("settings"), form | {"base_pay_cents": "2.55", "bonus_max_cents": "0.29"})
    study.refresh_from_db()
    assert (study.base_pay_cents, study.bonus_max_cents) == (255, 29)
    assert "2 decimal places" in client.post(at("settings"), form | {"base_pay_cents": "2.555"}).text


@pytest.mark.parametrize("page", ["settings", "texts"])
def test_an_untouched_form_changes_nothing(client, study, at, page):
    assert client.post(at(page), form_at(client, at(page))).status_code == 302
    assert (Study.objects.get().revision, study.audit_entries.count()) == (0, 0)


def test_an_old_form_does_not_undo_what_happened_since(client, owner, study, at):
    earlier = make_study()
    earlier.memberships.create(user=owner)
    settings, texts = form_at(client, at("settings")), form_at(client, at("texts"))
    update_study(study, places=500, keeps_out=[earlier], texts={"consent": "Theirs"})
    set_status(study, "open", None)
    client.post(at("settings"), settings | {"title": "Mine"})
    client.post(at("texts"), texts | {"welcome": "Hello\r\n\r\n{title}"})
    study.refresh_from_db()
    assert (study.title, study.places, study.status, study.revision) == ("Mine", 500, "open", 4)
    assert (study.keeps_out.get(), study.texts) == (earlier, {"consent": "Theirs", "welcome": "Hello\n\n{title}"})


def test_a_form_opened_before_the_freeze_is_refused_aloud(client, study, at):
    form = form_at(client, at("settings"))
    make_participant(study)
    assert "so its design is frozen" in client.post(at("settings"), form | {"question": "Another?"}).text
    frozen = form_at(client, at("settings"))
    assert "question" not in frozen
    client.post(at("settings"), frozen | {"places": "150"})
    assert Study.objects.values_list("question", "places").get() == (study.question, 150)


def test_settings_offer_only_ones_own_studies_of_the_same_kind(client, owner, study, at):
    hidden, shared = make_study(slug="hidden-study"), make_study()
    for other in (shared, make_study(slug="bots-study", kind="simulated")):
        other.memberships.create(user=owner)
    study.pooled_with.add(hidden, shared)
    page, form = client.get(at("settings")).text, form_at(client, at("settings"))
    assert "hidden-study" not in page and "bots-study" not in page
    client.post(at("settings"), form | {"pooled_with": [], "keeps_out": shared.pk})
    assert (study.pooled_with.get(), study.keeps_out.get()) == (hidden, shared)


def test_an_emptied_text_returns_to_its_default_and_placeholders_are_checked(client, study, at):
    update_study(study, texts={"welcome": "Hello"})
    assert "Hello" in client.get(at("printout")).text
    form = form_at(client, at("texts"))
    assert "{name} is not one of" in client.post(at("texts"), form | {"welcome": "Hello {name}"}).text
    client.post(at("texts"), form | {"welcome": ""})
    assert Study.objects.get().texts == {}


@pytest.mark.parametrize(
    ("choice", "policy"),
    [
        ({"policy": "paper"}, PRESETS["paper"].as_dict()),
        ({"policy": "sigmoid", "alpha": "2", "beta": "0"}, {"version": 1, "kind": "sigmoid", "alpha": 2, "beta": 0}),
        ({"policy": "step", "level": "0.7"}, {"version": 1, "kind": "step", "lambda": 0.7}),
        ({"policy": "file"}, {"version": 1, "kind": "sigmoid", "alpha": 3, "beta": 1, "max_distortion": 0.2}),
    ],
)
def test_an_arms_policy_comes_from_a_preset_parameters_or_a_file(client, study, at, choice, policy):
    form = form_at(client, at("add_arm")) | choice | {"name": "new"}
    send(client, at("add_arm"), {"file": json.dumps(policy).encode()}, **form)
    path = at("arm", study.arms.get(name="new").pk)
    client.post(path, form_at(client, path) | {"weight": "2"})
    assert study.arms.values_list("policy", "weight").get(name="new") == (policy, 2)
    client.post(path, {"remove": ""})
    assert study.arms.count() == 1


def test_an_unsound_arm_is_explained(client, study, at):
    form = form_at(client, at("add_arm")) | {"name": "new"}
    assert "needs this" in client.post(at("add_arm"), form | {"policy": "sigmoid", "alpha": "2"}).text
    assert "must be JSON" in send(client, at("add_arm"), {"file": b"alpha=2"}, **form | {"policy": "file"}).text
    assert "already exists" in client.post(at("add_arm"), form | {"name": "baseline"}).text
    assert "Noise must be from 0 to 1" in client.post(at("add_arm"), form | {"noise": "40"}).text
    assert study.arms.count() == 1


def test_an_item_is_edited_in_percent_and_can_become_the_practice_item(client, study, at):
    first, second = study.items.all()[:2]
    for item, edit in ((first, {}), (second, {"advice": "85"})):
        path = at("item", item.pk)
        client.post(path, form_at(client, path) | {"role": "practice"} | edit)
    assert list(study.items.values_list("role", "advice")[:2]) == [("test", first.advice), ("practice", 0.7)]


def test_an_option_is_reworded_on_every_item(client, study, at):
    assert "same option twice" in client.post(at("reword"), {"old": "Odd", "new": "Even"}).text
    client.post(at("reword"), {"old": "Odd", "new": "Uneven"})
    assert set(study.items.values_list("option_0", "option_1")) == {("Even", "Uneven")}


def test_a_clone_keeps_out_the_originals_people_unless_it_is_of_the_other_kind(client, study, at):
    form = form_at(client, at("clone"))
    client.post(at("clone"), form | {"advice_source": "none"})
    client.post(at("clone"), form | {"slug": "bots", "kind": "simulated"})
    assert Study.objects.get(slug=f"{study.slug}-2", advice_source="none").keeps_out.get() == study
    assert not Study.objects.get(slug="bots").keeps_out.exists()


@pytest.mark.parametrize(
    ("page", "field", "theirs", "mine"),
    [
        ("texts", "consent", "Their\r\nwords", "My words"),
        ("settings", "base_pay_cents", "3.5", "4.25"),
        ("settings", "bonus_rule", "none", "proper"),
        ("item", "advice", "", "12.5"),
        ("arm", "weight", "2", "3"),
    ],
)
def test_the_second_editor_of_one_field_sees_the_firsts_version_before_replacing_it(
    client, study, at, page, field, theirs, mine
):
    path = at(page, *{"item": [study.items.first().pk], "arm": [study.arms.first().pk]}.get(page, []))
    opened = form_at(client, path)
    assert client.post(path, opened | {field: theirs}).status_code == 302
    assert client.post(path, opened | {field: theirs}).status_code == 302
    after_theirs = form_at(client, path)[field]
    refused = client.post(path, opened | {field: mine})
    assert "Someone else changed this" in refused.text and form_at(client, path)[field] == after_theirs
    assert page != "texts" or "which is: Their\nwords" in refused.text
    assert client.post(path, FormValues(refused.text).values).status_code == 302
    assert form_at(client, path)[field] == [mine]


def test_two_editors_of_one_list_of_studies_lose_nothing_unseen(client, owner, study, at):
    first, second = make_study(slug="first"), make_study()
    for other in (first, second):
        other.memberships.create(user=owner)
    opened = form_at(client, at("settings"))
    client.post(at("settings"), opened | {"keeps_out": first.pk})
    refused = client.post(at("settings"), opened | {"keeps_out": second.pk})
    assert "which is: first" in refused.text
    client.post(at("settings"), FormValues(refused.text).values | {"keeps_out": [first.pk, second.pk]})
    assert study.keeps_out.count() == 2


def test_places_cannot_be_set_to_0_but_stored_faults_block_no_other_change(client, study, at):
    assert "at least 1" in client.post(at("settings"), form_at(client, at("settings")) | {"places": "0"}).text
    Study.objects.update(places=0, bonus_max_cents=3_000_000, texts={"consent": "{payy}"})
    update_study(study, title="New", texts={"consent": "{payy}", "welcome": "Hello"})
    assert clone_study(study, "clone", None).title == "New"


def test_a_fault_in_a_hidden_field_does_not_stop_an_arm(client, study, at):
    client.post(at("add_arm"), form_at(client, at("add_arm")) | {"name": "new", "policy": "paper", "alpha": "-1"})
    assert study.arms.get(name="new").policy == PRESETS["paper"].as_dict()


def test_a_reload_keeps_the_token_just_made(client):
    path = reverse("token")
    for _ in ("make", "replace"):
        form = form_at(client, path)
        shown = client.post(path, form).text
        assert "still works" in client.post(path, form, follow=True).text
        assert Token.objects.get().key in shown


def test_a_refused_role_is_explained(client, study, at):
    client.force_login(make_member(study, Role.VIEWER))
    refused = client.get(at("clone"))
    assert refused.status_code == 403
    assert "needs the role of editor" in refused.text and f'href="{at("team")}"' in refused.text
