"""Each set-up is backed up while it serves, lost, and restored."""

import json
import sqlite3
from contextlib import closing, contextmanager
from urllib.request import Request, urlopen
from zipfile import ZipFile

import pytest

from tests.support.processes import HACAL, Process, environment, free_port, hacal, postgres, shell

pytestmark = pytest.mark.slow

FILL = """
from rest_framework.authtoken.models import Token
from tests.support.api import add_image
from tests.support.factories import make_member, make_participant, make_study
study = make_study(slug="pilot", items=1, title="Zoë's study")
add_image(study.items.get())
make_participant(study, trials=5)
print(Token.objects.create(user=make_member(study)).key)
"""
ADD_PERSON = """
from studies.models import Study
from tests.support.factories import make_participant
make_participant(Study.objects.get(), trials=2, platform_id="later")
"""


def refusal(*arguments, env):
    done = hacal(*arguments, env=env, check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


@contextmanager
def serving(env, token):
    """Gives all that the site holds."""
    port = free_port()
    with Process([*HACAL, "web", "--port", port], port, env=env):
        root, headers = f"http://127.0.0.1:{port}/api/v1/studies/pilot/", {"Authorization": f"Token {token}"}
        yield [urlopen(Request(root + route, headers=headers)).read() for route in ("trials/", "items/1/image/", "")]


@pytest.fixture(params=["embedded", "production"])
def machines(request, tmp_path):
    """Two installations, of which the second is new and empty."""
    old, new = environment(tmp_path / "old"), environment(tmp_path / "new")
    if request.param == "embedded":
        yield old, new
    else:
        with postgres() as first, postgres() as second:
            old["DATABASE_URL"], new["DATABASE_URL"] = first.url, second.url
            hacal("migrate", env=old)
            yield old, new


def test_a_backup_made_while_serving_restores_on_a_new_machine_and_replaces_nothing_unasked(machines, tmp_path):
    old, new = machines
    backup, token = tmp_path / "backup.zip", shell(FILL, old)
    with serving(old, token) as before:
        hacal("backup", backup, env=old)
        assert "in use" in refusal("restore", backup, "--replace", env=old)
    assert backup.stat().st_mode & 0o077 == 0
    assert "already exists" in refusal("backup", backup, env=old)
    assert "empty" in refusal("backup", tmp_path / "empty.zip", env=new)

    assert "Trials: 5" in hacal("restore", backup, env=new).stdout
    with serving(new, token) as after:
        assert after == before and len(json.loads(after[0])["results"]) == 5

    shell(ADD_PERSON, new)
    assert "--replace" in refusal("restore", backup, env=new)
    assert "Trials: 5" in hacal("restore", backup, "--replace", env=new).stdout
    [aside] = [path for path in (tmp_path / "new").glob("replaced-*") if path.suffix in (".sql", ".sqlite3")]
    if aside.suffix == ".sql":
        assert "later" in aside.read_text()
    else:
        with closing(sqlite3.connect(aside)) as kept:
            assert kept.execute("SELECT count(*) FROM studies_trial").fetchone() == (7,)


def test_a_damaged_backup_changes_nothing_and_a_damaged_database_can_be_replaced(tmp_path):
    env, backup, bad = environment(tmp_path), tmp_path / "backup.zip", tmp_path / "bad.zip"
    shell(FILL, env)
    hacal("backup", backup, env=env)
    whole = backup.read_bytes()
    for content in (whole[:-100], whole[:3000] + bytes(50) + whole[3050:]):
        bad.write_bytes(content)
        assert "damaged" in refusal("restore", bad, "--replace", env=env)
    with ZipFile(bad, "w") as other:
        other.writestr("database.sql", "")
    assert "not a backup of HACAL on SQLite" in refusal("restore", bad, "--replace", env=env)
    assert not list(tmp_path.glob("replaced-*"))

    (tmp_path / "hacal.sqlite3").write_bytes(b"no longer a database" * 1000)

    assert "Trials: 5" in hacal("restore", backup, "--replace", env=env).stdout
    assert (tmp_path / "hacal.sqlite3").stat().st_mode & 0o077 == 0
