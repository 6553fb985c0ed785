import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import IntegrityError
from django.urls import reverse

from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.simulation import POPULATIONS, simulate_trials
from analysis.tables.trial_table import read_trials
from studies.models import Demographics, Role, Study, Trial
from studies.services.data.dataset import load_trials
from studies.services.data.trial_import import store_trials, study_for_import
from studies.services.participation.erasure import erase_participant
from tests.support.factories import make_member, make_study
from tests.support.uploads import send

pytestmark = pytest.mark.django_db

HEADER = "participant,position,label,response_1,advice,response_2,age\n"


def table(*rows):
    return read_trials((HEADER + "\n".join(rows)).encode(), "trials.csv", scale="signed")


def test_stored_trials_load_exactly_as_they_were_read():
    trials = Trials(simulate_trials(POPULATIONS["under-use"], 12).table.sample(fraction=1, shuffle=True, seed=1))
    study = study_for_import("pilot")
    assert store_trials(study, trials) == len(trials)
    assert load_trials(study).digest == trials.digest
    assert set(study.participants.values_list("trials_done", flat=True)) == {32}


def test_the_card_game_loads_exactly_as_it_was_read(shared_data):
    path = shared_data / "card-game" / "trials.csv"
    call_command("import_trials", path, study="cards")
    assert load_trials(Study.objects.get()).digest == read_trials(path.read_bytes(), path.name).digest


def test_a_second_import_adds_only_what_is_new():
    study = study_for_import("pilot")
    first = "ann,1,1,0.29,-0.123,0.57,"
    assert store_trials(study, table(first)) == 1
    assert store_trials(study, table(first)) == 0
    assert store_trials(study, table(first, "ann,2,0,0.1,0.3,0.1,40", "bo,1,0,0.1,0.3,0.1,")) == 2
    assert list(study.participants.order_by("pk").values_list("trials_done", "demographics__age")) == [
        (2, 40),
        (1, None),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("ann,1,1,0.2,0.3,0.9,40", "different trial at position 1"), ("ann,2,1,0.2,0.3,0.4,41", "two values of age")],
)
def test_a_file_that_contradicts_the_study_stores_nothing(row, cause):
    study = study_for_import("pilot")
    store_trials(study, table("ann,1,1,0.2,0.3,0.4,40"))
    with pytest.raises(InputError, match=cause):
        store_trials(study, table("bo,1,1,0.2,0.3,0.4,22", row))
    assert (study.participants.count(), Trial.objects.get().response_2) == (1, 40)


def test_importing_again_does_not_bring_back_someone_who_was_erased():
    study, trials = study_for_import("pilot"), table("ann,1,1,0.2,0.3,0.4,40")
    store_trials(study, trials)
    erase_participant(study.participants.get())
    assert store_trials(study, trials) == 0
    assert not Trial.objects.exists()
    assert not Demographics.objects.exists()


def test_trials_from_elsewhere_never_mix_with_a_survey_or_with_the_other_kind():
    with pytest.raises(InputError, match="survey of its own"):
        store_trials(make_study(items=2), table("ann,1,1,0.2,0.3,0.4,40"))
    with pytest.raises(InputError, match="takes no real trials"):
        study_for_import(make_study(kind="simulated").slug)


def test_a_bad_file_names_its_fault_and_makes_no_study(tmp_path):
    (tmp_path / "bad.csv").write_text(HEADER + "ann,1,1,-0.2,0.3,0.4,40\nann,2,1,high,0.3,0.4,40\n")
    with pytest.raises(CommandError, match=r"(?i)row 3.*response_1.*high"):
        call_command("import_trials", tmp_path / "bad.csv", study="pilot")
    assert not Study.objects.exists()


def test_the_database_itself_refuses_an_answer_off_the_scale():
    trials = Trials(table("ann,1,1,0.2,0.3,0.4,40").table.with_columns(response_2=pl.lit(1.5)))
    with pytest.raises(IntegrityError):
        store_trials(study_for_import("pilot"), trials)


def test_staff_import_trials_in_the_admin_and_own_the_study(client):
    client.force_login(user := make_member(make_study()))

    def upload(row):
        table = SimpleUploadedFile("trials.csv", (HEADER + row).encode())
        form = {"title": "Pilot", "slug": "pilot", "kind": "real", "scale": "percent", "positive_label": "cat"}
        return client.post(reverse("admin:import_trials"), form | {"table": table})

    assert "Row 2, column response_2" in upload("ann,1,cat,40,70,170,30").text
    assert not Study.objects.filter(slug="pilot").exists()
    assert upload("ann,1,cat,40,70,65,30").status_code == 302
    trial = Trial.objects.get(participant__study__memberships__user=user)
    assert (trial.label, trial.response_1, trial.advice_shown, trial.response_2) == (1, -20, 40, 30)


def test_an_editor_adds_a_second_file_in_the_admin(client):
    store_trials(study := study_for_import("pilot"), table("ann,1,1,0.2,0.3,0.4,40"))
    path = reverse("admin:import_trials") + "?study=pilot"

    def upload_as(user):
        client.force_login(user)
        return send(client, path, {"table": (HEADER + "bo,1,1,0.2,0.3,0.4,22").encode()}, scale="signed").status_code

    assert (upload_as(make_member(make_study())), upload_as(make_member(study, Role.VIEWER))) == (404, 403)
    assert (upload_as(make_member(study, Role.EDITOR)), study.participants.count()) == (302, 2)
    assert path in client.get(study.get_absolute_url()).text


@pytest.mark.parametrize(
    ("rows", "changes", "wording"),
    [
        ("ann,1,1,20,30,40,", {}, "choose its scale in the form"),
        ("".join(f"ann,{n},1,0.2,0.3,0.4,\n" for n in range(20)), {}, "Choose its scale in the form"),
        ("ann,1,cat,-0.2,0.3,0.4,", {}, "as the positive label"),
        ("", {"slug": "two words"}, "A short name can have only"),
        ("", {"slug": "taken"}, "A study with this short name already exists"),
    ],
    ids=["off the scale", "unclear scale", "named labels", "bad name", "taken name"],
)
def test_the_admin_words_errors_for_its_own_form(admin_client, rows, changes, wording):
    make_study(slug="taken")
    form = {"title": "Pilot", "slug": "pilot", "kind": "real"} | changes
    page = send(admin_client, reverse("admin:import_trials"), {"table": (HEADER + rows).encode()}, **form)
    errors = str(page.context["form"].errors.values())
    assert wording in errors and "--" not in errors and "slug" not in errors.lower()
