"""HACAL beside a connection pooler, and beside services that accept a connection and then say nothing."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import requests

from tests.support.processes import HACAL, Process, environment, free_port, hacal, pgbouncer, postgres, shell

pytestmark = pytest.mark.slow

STUDY = """
from tests.support.factories import make_study
study = make_study(slug="pilot", items=4, kind="simulated")
"""
PICTURE = """
from django.urls import reverse
from studies.services.participation.storage.design_cache import design_of
study.items.update(kind="image", image="stimuli/picture.jpg")
print(reverse("survey:image", args=["pilot", min(design_of(study).images)]))
"""
BOTS = """
from studies.bots.crowd import run_bots
from studies.models import Study, Trial
print(sum(bot.finished for bot in run_bots(Study.objects.get(), 12, "http://127.0.0.1:{port}")))
print(sum(1 for _ in Trial.objects.finished().iterator(chunk_size=5)))
"""
PARTS = """
import json
from hacal_site.http.health import check_parts
from workers.services.jobs import send_job
send_job(1)
print(json.dumps({part.name: part.well for part in check_parts()}))
"""


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        yield listener


def address(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


def test_people_finish_through_pgbouncer_in_transaction_mode(tmp_path):
    with postgres() as database, pgbouncer(database) as url:
        env, port = environment(tmp_path, DATABASE_URL=url), free_port()
        hacal("migrate", env=env)
        shell(STUDY, env)
        with Process([*HACAL, "web", "--port", port], port, env=env):
            assert shell(BOTS.format(port=port), env).split() == ["12", "48"]
            assert requests.get(f"http://127.0.0.1:{port}/healthz").ok


def test_bursts_with_pauses_between_them_open_no_further_connections(tmp_path):
    def connections():
        with ThreadPoolExecutor(8) as crowd:
            assert all(crowd.map(requests.get, [f"http://127.0.0.1:{port}/healthz"] * 40))
        with psycopg.connect(database.url) as observer:
            others = (
                "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
            return set(observer.execute(others))

    with postgres() as database:
        env, port = environment(tmp_path, DATABASE_URL=database.url), free_port()
        hacal("migrate", env=env)
        with Process([*HACAL, "web", "--port", port, "--threads=2"], port, env=env):
            first = connections()
            # Granian's own threads end after 30 idle seconds.
            time.sleep(32)
            assert len(first | connections()) <= 2


def test_a_silent_bucket_fails_its_pictures_and_holds_up_nobody_else(tmp_path, silent):
    keys = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "test")
    bucket = {"HACAL_S3_BUCKET": "stimuli", "AWS_ENDPOINT_URL": f"http://{address(silent)}", "NO_PROXY": "127.0.0.1"}
    env, port = environment(tmp_path, AWS_EC2_METADATA_DISABLED="true", **bucket, **keys), free_port()
    site, picture = f"http://127.0.0.1:{port}", shell(STUDY + PICTURE, env)
    with Process([*HACAL, "web", "--port", port, "--threads=1"], port, env=env), ThreadPoolExecutor() as viewer:
        fetch = viewer.submit(requests.get, site + picture, timeout=40)
        with silent.accept()[0]:
            assert all(requests.get(site + path).ok for path in ("/healthz", "/s/pilot/", "/admin/login/"))
            assert not fetch.done()
            assert fetch.result().status_code >= 500


def test_a_silent_broker_is_given_up(tmp_path, silent):
    env = environment(tmp_path, CELERY_BROKER_URL=f"redis://{address(silent)}/0")

    parts = json.loads(shell(PARTS, env, seconds=60))

    assert parts["Database"] and not parts["Broker"]


def test_a_silent_database_is_given_up(tmp_path, silent):
    env, port = environment(tmp_path, DATABASE_URL=f"postgres://hacal@{address(silent)}/hacal"), free_port()
    with Process([*HACAL, "web", "--port", port], port, env=env):
        assert requests.get(f"http://127.0.0.1:{port}/healthz", timeout=30).status_code == 503
