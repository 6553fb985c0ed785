"""The two sites under test: how each is started, how a person takes it, and what it has stored."""

import json
import re
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import unescape
from http.client import HTTPConnection
from pathlib import Path

import psycopg
from aiohttp import ClientSession

from tests.support.processes import HACAL, Postgres, Process, environment, free_port, hacal

TRIALS = 32
OTREE_PROJECT = Path(__file__).with_name("otree_project")
# One session must hold everyone, and oTree makes its places in advance. That is not counted against it.
OTREE_PLACES = 1000
STEP = re.compile(rb'name="step" value="(\d+)"')
OTHER_ANSWERS = (
    "consent=yes&source=ai&response=10&ai_belief=10&perceived_accuracy=10&helpfulness=10&trust=10&ai_presence=10&age=30&sex=female"
    "&programming=no&education=6&socioeconomic_status=5&problem="
)


@dataclass
class Person:
    name: str = field(default_factory=lambda: secrets.token_hex(12))
    entry_seconds: float = 0
    acknowledged: list[int] = field(default_factory=list)

    def next_response(self) -> int:
        return (int(self.name[:4], 16) + 37 * len(self.acknowledged)) % 201 - 100


@dataclass
class Site:
    server: Process
    database_url: str
    entry: str
    name = ""
    # Each trial's person, with its two answers as they were sent, in order.
    answers_query = ""

    async def take(self, http: ClientSession, person: Person, trials: int) -> None:
        raise NotImplementedError

    def lost_answers(self, people: list[Person]) -> int:
        stored: dict[str, list[int]] = {}
        with psycopg.connect(self.database_url) as database:
            for name, *answers in database.execute(self.answers_query):
                stored.setdefault(name, []).extend(answers)
        return sum(
            stored.get(person.name, [])[place : place + 1] != [answer]
            for person in people
            for place, answer in enumerate(person.acknowledged)
        )


class Hacal(Site):
    name = "hacal"
    answers_query = """
        SELECT platform_id, side * response_1, side * response_2
        FROM studies_trial JOIN studies_participant p ON p.id = participant_id,
        LATERAL (SELECT CASE WHEN option_1_on_left THEN -1 ELSE 1 END AS side) sides
        WHERE NOT is_preview ORDER BY position
    """

    async def take(self, http: ClientSession, person: Person, trials: int) -> None:
        """Every page, from the link on Prolific to the completion code."""
        # As the proxy sends them. Everyone shares one address, which is the hardest case for the throttle.
        headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
        ids = {"PROLIFIC_PID": person.name, "STUDY_ID": "a" * 24, "SESSION_ID": secrets.token_hex(12)}
        started = time.perf_counter()
        async with http.get(self.entry, params=ids, headers=headers) as reply:
            url, page = reply.url, await reply.read()
        person.entry_seconds = time.perf_counter() - started
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        step = 0
        while shown := STEP.search(page):
            assert int(shown[1]) == step, "an answer was refused"
            if trials < TRIALS and len(person.acknowledged) == 2 * trials:
                return
            in_trials, response = b"<progress" in page, person.next_response()
            answers = f"response={response}&response_chosen=on&ms=2000" if in_trials else OTHER_ANSWERS
            async with http.post(url, data=f"step={step}&{answers}".encode(), headers=headers) as reply:
                page = await reply.read()
            person.acknowledged += [response] * in_trials
            step += 1
        assert b'id="completed"' in page, "no completion code"


class OTree(Site):
    name = "otree"
    answers_query = """
        SELECT label, first, second FROM advice_trial
        JOIN advice_player ON advice_player.id = player_id JOIN otree_participant p ON p.id = participant_id
        ORDER BY number
    """

    async def take(self, http: ClientSession, person: Person, trials: int) -> None:
        started = time.perf_counter()
        async with http.get(self.entry, params={"participant_label": person.name}) as reply:
            origin, page = reply.url.origin(), await reply.text()
        path = next(path for path in re.findall(r'data-socket-url="([^"]+)', page) if path.startswith("/live"))
        async with http.ws_connect(f"{origin}{unescape(path)}") as socket:
            person.entry_seconds = time.perf_counter() - started
            for answered in range(2 * trials):
                await socket.send_json({"answered": answered, "response": person.next_response()})
                message = await socket.receive_json(timeout=120)
                assert message["live_method_payload"]["answered"] == answered + 1, "an answer was refused"
                person.acknowledged.append(person.next_response())


@contextmanager
def serve_hacal(
    cluster: Postgres, folder: Path, workers: int, prepared: bool, studies: Sequence[str] = ("study",)
) -> Iterator[Site]:
    database_url, port = _new_database(cluster, "hacal"), free_port()
    query = "?prepare_threshold=0" if prepared else ""
    env = environment(folder / "hacal", DATABASE_URL=database_url + query, HACAL_DOMAIN="survey.example.org")
    hacal("migrate", env=env)
    hacal("shell", "--command", f"from benchmarks.survey import {', '.join(studies)}", env=env)
    with Process([*HACAL, "web", "--port", port, "--workers", workers], port, env=env) as server:
        yield Hacal(server, database_url, f"http://127.0.0.1:{port}/s/bench/")


@contextmanager
def serve_otree(cluster: Postgres, folder: Path) -> Iterator[Site]:
    database_url, port, key = _new_database(cluster, "otree"), free_port(), secrets.token_hex()
    otree = _install_otree()
    env = {"PATH": str(otree.parent), "DATABASE_URL": database_url, "OTREE_REST_KEY": key}
    env |= {"OTREE_PRODUCTION": "1", "OTREE_AUTH_LEVEL": "STUDY"}
    options = {"cwd": shutil.copytree(OTREE_PROJECT, folder / "otree"), "env": env, "stdout": subprocess.DEVNULL}
    subprocess.run([otree, "resetdb", "--noinput"], check=True, **options)
    with Process([otree, "prodserver", f"127.0.0.1:{port}"], port, stderr=subprocess.DEVNULL, **options) as server:
        api = HTTPConnection("127.0.0.1", port)
        session = {"session_config_name": "advice", "num_participants": OTREE_PLACES}
        api.request("POST", "/api/sessions", json.dumps(session), {"otree-rest-key": key})
        entry = json.load(api.getresponse())["session_wide_url"]
        with psycopg.connect(database_url, autocommit=True) as database:
            database.execute("VACUUM ANALYZE")
        yield OTree(server, database_url, entry)


def _install_otree() -> Path:
    """oTree pins old libraries, so it gets an environment of its own, inside ours."""
    home = Path(sys.prefix, "otree")
    if not (home / "bin/otree").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-qr", OTREE_PROJECT / "requirements.txt"], check=True)
    return home / "bin/otree"


def _new_database(cluster: Postgres, name: str) -> str:
    with psycopg.connect(cluster.url, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    return f"postgresql://hacal@127.0.0.1:{cluster.port}/{name}"
