"""What stalled clients add to other people's answers, under `hacal serve`. Run: python -m benchmarks.stalled

Four people answer on loopback, ten times a second each: first undisturbed, then while 200 uploads stall and 200
downloads of a million trials begin, and then while all of those hang. The last line is JSON, and the exit status is
1 if the 99th percentile rose by 100 ms.
"""

import argparse
import asyncio
import json
import sys
import time
from collections.abc import Awaitable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from aiohttp import ClientSession, ClientTimeout, TraceConfig

from benchmarks.survey.sites import TRIALS, Hacal, Person
from tests.support.processes import HACAL, Process, environment, free_port, hacal, postgres, shell
from tests.support.stalling import stalled_upload, unread_download

PEOPLE = 4
PAUSE_SECONDS = 0.1
PHASE_SECONDS = 8
# The server drops a stalled client after a minute, and the last phase must be over by then.
ONSET_SECONDS = 40
ALLOWED_MS = 100
FILL = """
import benchmarks.survey.study
from rest_framework.authtoken.models import Token
from tests.support.crowd import add_crowd
from tests.support.factories import make_member, make_study
study = make_study(slug="large", items=100)
add_crowd(study, {people})
print(Token.objects.create(user=make_member(study)).key)
"""


async def answer_times(site: Hacal, until: Awaitable[None]) -> dict[str, float]:
    """Time each request of people who take the study. A request that is still waiting at the end counts too."""
    waits = []

    async def begin(_: Any, request: Any, __: Any) -> None:
        await asyncio.sleep(PAUSE_SECONDS)
        request.began = time.perf_counter()

    async def end(_: Any, request: Any, __: Any) -> None:
        waits.append(1000 * (time.perf_counter() - request.began))

    async def take_study() -> None:
        async with ClientSession(trace_configs=[trace], timeout=ClientTimeout(30), raise_for_status=True) as http:
            while True:
                await site.take(http, Person(), TRIALS)

    trace = TraceConfig()
    trace.on_request_start.append(begin)
    trace.on_request_end.append(end)
    trace.on_request_exception.append(end)
    async with asyncio.TaskGroup() as group:
        people = [group.create_task(take_study()) for _ in range(PEOPLE)]
        await until
        for person in people:
            person.cancel()
    median, p99, worst = np.quantile(waits, [0.5, 0.99, 1]).round(1).tolist()
    return {"answers": len(waits), "median_ms": median, "p99_ms": p99, "worst_ms": worst}


async def until_idle(web: list[psutil.Process]) -> None:
    """The downloads have begun once they have filled every buffer, and so stop using the processor."""
    for _ in range(ONSET_SECONDS):
        before = sum(sum(process.cpu_times()[:2]) for process in web)
        await asyncio.sleep(1)
        if sum(sum(process.cpu_times()[:2]) for process in web) - before < 0.2:
            return


async def measure(site: Hacal, token: str, clients: int) -> dict[str, Any]:
    port, authorised = site.server.port, {"Authorization": f"Token {token}"}
    trials = "/api/v1/studies/large/trials/"
    async with ClientSession(headers=authorised, raise_for_status=True) as http:  # Loads the API's libraries.
        await (await http.get(f"http://127.0.0.1:{port}{trials}")).read()
    [master] = [child for child in psutil.Process(site.server.child.pid).children() if "web" in child.cmdline()]
    web = master.children()

    def megabytes() -> int:
        return sum(process.memory_info().rss for process in web) // 10**6

    await answer_times(site, asyncio.sleep(1))  # to warm up
    outcome: dict[str, Any] = {"quiet": await answer_times(site, asyncio.sleep(PHASE_SECONDS))}
    memory = megabytes()
    with ExitStack() as stalled:
        for number in range(clients):
            stalled.enter_context(stalled_upload(port, trials if number % 2 else "/s/p/nobody/", authorised))
        downloads = [unread_download(port, f"{trials}?format=csv", authorised) for _ in range(clients)]
        for download in downloads:
            stalled.enter_context(download)
        outcome["onset"] = await answer_times(site, until_idle(web))
        outcome["stalled"] = await answer_times(site, asyncio.sleep(PHASE_SECONDS))
        outcome["added_mb"] = megabytes() - memory
        assert {download.recv(12) for download in downloads} == {b"HTTP/1.1 200"}
    worst = max(outcome[phase]["p99_ms"] for phase in ("onset", "stalled"))
    return outcome | {"added_p99_ms": round(worst - outcome["quiet"]["p99_ms"], 1)}


def run(database: str, clients: int, trials: int) -> dict[str, Any]:
    with ExitStack() as stack:
        env, port = environment(Path(stack.enter_context(TemporaryDirectory()))), free_port()
        if database == "postgresql":
            env["DATABASE_URL"] = stack.enter_context(postgres()).url
            hacal("migrate", env=env)
        token = shell(FILL.format(people=trials // 100), env)
        server = stack.enter_context(Process([*HACAL, "serve", "--port", port], port, env=env, stdout=sys.stderr))
        site = Hacal(server, env.get("DATABASE_URL", ""), f"http://127.0.0.1:{port}/s/bench/")
        return asyncio.run(measure(site, token, clients))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="default: both")
    parser.add_argument("--clients", type=int, default=200, help="uploads, and as many downloads (default: 200)")
    parser.add_argument("--trials", type=int, default=1_000_000, help="in each download (default: a million)")
    options = parser.parse_args()
    databases = [options.database] if options.database else ["sqlite", "postgresql"]
    outcomes = {database: run(database, options.clients, options.trials) for database in databases}
    print(json.dumps(outcomes))
    sys.exit(any(outcome["added_p99_ms"] >= ALLOWED_MS for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
