"""A large import on SQLite. Here, anything over four trials counts as large."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from rest_framework.authtoken.models import Token

from analysis.errors import InputError
from analysis.tables.trial_table import read_trials
from studies.models import Arm, Demographics, Participant, Study, Trial
from studies.services.access import studies_for
from studies.services.data import staging, trial_import
from studies.services.data.dataset import data_marker, load_trials
from studies.services.data.export_tables import exported_people
from studies.services.data.trial_import import store_trials, study_for_import
from studies.services.participation.erasure import erase_participant
from workers.sweep import sweep

pytestmark = [pytest.mark.django_db, pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite stages")]

HEADER = "participant,arm,position,label,response_1,advice,response_2,age,sex\n"
FIRST = HEADER + "ann,b,1,1,-0.2,0.3,0.4,40,\nbo,a,1,0,0.1,0.3,0.2,22,"
SECOND = HEADER + "".join(
    f"{name},{arm},{position},1,-0.{position},0.123,0.5,,{sex}\n"
    for position in (2, 3, 4)
    for name, arm, sex in (("cy", "c", "male"), ("ann", "b", "female"), ("di", "a", ""), ("bo", "a", ""))
)


def read(text):
    return read_trials(text.encode(), "trials.csv", scale="signed")


def stored(study):
    people = study.participants.order_by("pk")
    return (
        load_trials(study).digest,
        list(people.values_list("platform_id", "arm__name", "trials_done", "demographics__age", "demographics__sex")),
        list(study.arms.values_list("name", flat=True)),
        exported_people(study, restricted=False).count(),
    )


def row_counts():
    return [model.objects.count() for model in (Arm, Participant, Demographics, Trial)] + [Study.staging.count()]


@pytest.fixture
def pilot():
    study = study_for_import("pilot")
    store_trials(study, read(FIRST))
    return study


@pytest.fixture
def between_turns(monkeypatch):
    """Makes the turns tiny, and takes a function to call in each pause."""

    def call(function):
        for name, size in {"TRIALS": 4, "TRIALS_STAGED": 4, "PEOPLE": 3, "PEOPLE_STAGED": 3}.items():
            monkeypatch.setattr(staging, f"{name}_IN_A_TURN", size)
        monkeypatch.setattr(staging, "time", SimpleNamespace(sleep=lambda seconds: function()))

    return call


def test_a_staged_import_shows_nothing_until_it_ends_as_a_small_one_would(pilot, between_turns, admin_user):
    direct = study_for_import("direct")
    for text in (FIRST, SECOND):
        store_trials(direct, read(text))

    def visible():
        return stored(pilot), data_marker(pilot), studies_for(admin_user).count()

    before, seen = visible(), []
    between_turns(lambda: seen.append(visible()))
    assert store_trials(pilot, read(SECOND)) == 12
    assert seen[:7] == [before] * 7
    assert all(state in (before, visible()) for state in seen)
    assert stored(pilot) == stored(direct)
    assert not pilot.participants.exclude(arm__study=pilot).exists()
    assert (store_trials(pilot, read(SECOND)), row_counts()) == (0, [6, 8, 6, 28, 0])


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("route", ["admin", "api", "command"])
def test_others_can_write_between_the_turns(route, admin_client, admin_user, between_turns, tmp_path):
    seen = set()

    def write():
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            seen.add(other.execute("SELECT count(*) FROM studies_trial").fetchone()[0])

    between_turns(write)
    file = SimpleUploadedFile("trials.csv", SECOND.encode())
    if route == "admin":
        admin_client.post(
            reverse("admin:import_trials"), {"title": "New", "slug": "new", "kind": "real", "table": file}
        )
    elif route == "api":
        token = {"Authorization": f"Token {Token.objects.create(user=admin_user).key}"}
        admin_client.post(f"/api/v1/studies/{study_for_import('new')}/trials/", {"file": file}, headers=token)
    else:
        (tmp_path / "trials.csv").write_text(SECOND)
        call_command("import_trials", tmp_path / "trials.csv", study="new")
    assert (seen, len(load_trials(Study.objects.get()))) == ({0, 4, 8, 12}, 12)


@pytest.mark.parametrize("slug", ["pilot", "new"])
def test_an_interrupted_import_leaves_nothing(slug, pilot, between_turns, tmp_path):
    before, pauses = (stored(pilot), row_counts()), []

    def interrupt():
        pauses.append(None)
        if len(pauses) == 6:
            raise KeyboardInterrupt

    between_turns(interrupt)
    (tmp_path / "trials.csv").write_text(SECOND)
    with pytest.raises(KeyboardInterrupt):
        call_command("import_trials", tmp_path / "trials.csv", study=slug)
    assert (stored(pilot), row_counts(), Study.objects.get()) == (*before, pilot)


def test_the_sweep_deletes_what_a_killed_import_left(pilot, between_turns, monkeypatch):
    before = stored(pilot), row_counts()
    between_turns(lambda: None)
    with monkeypatch.context() as killed:
        killed.setattr(staging, "_discard", lambda stage: None)
        killed.setattr(trial_import, "_finish", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            store_trials(pilot, read(SECOND))
    sweep()
    assert (stored(pilot), Trial.objects.count()) == (before[0], 14)
    Study.staging.update(staged_at=timezone.now() - staging.ABANDONED_AFTER)
    sweep()
    assert (stored(pilot), row_counts()) == before


def test_an_import_that_stalled_until_it_could_be_swept_stores_nothing(pilot, between_turns):
    before = stored(pilot), row_counts()
    between_turns(lambda: Study.staging.update(staged_at=timezone.now() - staging.ABANDONED_AFTER))
    with pytest.raises(InputError, match="stalled"):
        store_trials(pilot, read(SECOND))
    assert (stored(pilot), row_counts()) == before


def test_someone_erased_during_the_import_stays_erased(pilot, between_turns):
    ann = pilot.participants.get(platform_id="ann")
    between_turns(lambda: erase_participant(ann))
    assert store_trials(pilot, read(SECOND)) == 9
    assert (ann.trials.count(), row_counts()) == (0, [3, 4, 2, 10, 0])


def test_the_same_file_sent_twice_at_once_is_stored_once(pilot, between_turns):
    added = []

    def send_again():
        between_turns(lambda: None)
        added.append(store_trials(pilot, read(SECOND)))

    between_turns(send_again)
    added.append(store_trials(pilot, read(SECOND)))
    assert (added, row_counts()) == ([12, 0], [3, 4, 3, 14, 0])
