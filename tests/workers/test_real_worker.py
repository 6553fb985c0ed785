"""A file goes through the commands, a real worker and the API, on whichever database and broker are configured."""

import json
import os
from urllib.request import Request, urlopen

import psutil
import pytest
from django.conf import settings
from django.db import connection
from rest_framework.authtoken.models import Token

from analysis.simulation import POPULATIONS, simulate_trials
from studies.models import Study
from tests.support.factories import make_member
from tests.support.processes import HACAL, Process, environment, free_port, hacal, redis, wait_for
from workers.models import Job, Result

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def env(tmp_path):
    """An installation on the database of the tests, with a broker of its own."""
    name, own = connection.settings_dict["NAME"], environment(tmp_path, HACAL_JOB_LEASE_SECONDS="4")
    if settings.EMBEDDED_DATABASE:
        (tmp_path / "hacal.sqlite3").symlink_to(name)
        yield own
    else:
        with redis() as broker:
            database = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}"
            yield own | {"DATABASE_URL": database, "CELERY_BROKER_URL": broker.url}


@pytest.mark.slow
def test_a_worker_killed_in_training_loses_nothing_and_the_api_gives_the_result(env, tmp_path):
    path, port = tmp_path / "trials.csv", free_port()
    simulate_trials(POPULATIONS["under-use"], 120).table.write_csv(path)
    hacal("import_trials", path, "--study", "pilot", "--simulated", env=env)

    with Process([*HACAL, "serve", "--port", port], port, env=env) as server:
        with Process([*HACAL, "retrain", "pilot", "--wait", "--model", "paper"], env=env) as waiting:
            wait_for(Job.objects.filter(state="running", progress__gt=0).exists, 120)
            started = psutil.Process(server.child.pid).children(recursive=True)
            for process in [each for each in started if "worker" in each.cmdline()]:
                process.kill()
            assert waiting.child.wait(240) == 0
        token = Token.objects.create(user=make_member(Study.objects.get()))
        address = f"http://127.0.0.1:{port}/api/v1/studies/pilot/results/"
        results = json.load(urlopen(Request(address, headers={"Authorization": f"Token {token.key}"})))

        children = psutil.Process(server.child.pid).children(recursive=True)
        server.child.terminate()
        assert server.child.wait(30) == 0
        wait_for(lambda: not any(map(is_running, children)), 10)

    assert (Job.objects.get().attempts, Result.objects.count()) == (2, 1)
    assert results["observed"] == json.loads(hacal("describe", path, env=env).stdout)["observed"]
    assert results["model"]["activation_auc"] > 0.55
    assert results["out_of_date"] is False


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
