"""What a participant withdraws is in none of SQLite's files."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.db import connection

from studies.models import Feedback
from studies.services.participation.erasure import erase_participant
from tests.support.factories import make_participant, make_study
from tests.support.processes import HACAL, Process, environment, free_port, shell, wait_for

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="tests the embedded database")

TEXT = "My neighbour Ann helped me"


def on_disk(database):
    # In another process, since closing the file in this one would release SQLite's locks on it.
    return subprocess.run(["grep", "-qs", TEXT, database, f"{database}-wal"]).returncode == 0


@pytest.mark.django_db(transaction=True)
def test_erased_text_is_gone_at_once():
    person = make_participant(make_study(), trials=2)
    Feedback.objects.create(participant=person, problem=TEXT)
    assert on_disk(connection.settings_dict["NAME"])

    erase_participant(person)

    assert not on_disk(connection.settings_dict["NAME"])


@pytest.mark.slow
def test_text_erased_during_a_long_read_is_gone_soon_after_it(tmp_path):
    env, port, database = environment(tmp_path), free_port(), tmp_path / "hacal.sqlite3"
    imports = "from tests.hacal_site.runtime.test_wal import *\n"
    with Process([*HACAL, "web", "--port", port], port, env=env), closing(sqlite3.connect(database)) as reader:
        shell(imports + "Feedback.objects.create(participant=make_participant(make_study()), problem=TEXT)", env)
        reader.execute("BEGIN").execute("SELECT * FROM studies_feedback").fetchall()
        shell(imports + "erase_participant(Feedback.objects.get().participant)", env)
        assert on_disk(database)

        reader.rollback()

        wait_for(lambda: not on_disk(database), 30)
