"""People who all arrive at once and never stop to think, and what they cost the servers."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import psutil
import uvloop
from aiohttp import ClientSession, ClientTimeout, DummyCookieJar

from benchmarks.survey.sites import Person, Site
from tests.support.processes import Process


def cpu_seconds(server: Process) -> float:
    """The CPU time of a server and all its children, including those that have ended."""
    root, seconds = psutil.Process(server.child.pid), 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            seconds += used.user + used.system + used.children_user + used.children_system
    return seconds


def measure(site: Site, cluster: Process, participants: int, trials: int) -> dict[str, Any]:
    def clocks() -> np.ndarray:
        machine = psutil.cpu_times()
        busy = machine.user + machine.nice + machine.system + machine.softirq
        return np.array(
            [time.perf_counter(), cpu_seconds(site.server), cpu_seconds(cluster), time.process_time(), busy]
        )

    people, before = [Person() for _ in range(participants)], clocks()
    failures = uvloop.run(_crowd(site, people, trials))
    wall, web, database, client, machine = clocks() - before
    done = max(sum(len(person.acknowledged) // 2 for person in people), 1)
    figures = {
        "cpu_ms_per_trial": 1000 * (web + database) / done,
        "web_ms_per_trial": 1000 * web / done,
        "database_ms_per_trial": 1000 * database / done,
        "trials_per_second": done / wall,
        "entry_p99_seconds": np.quantile([person.entry_seconds for person in people], 0.99),
        "cores_used_by_others": (machine - web - database - client) / wall,
    }
    counts = {"site": site.name, "people": participants, "trials": done, "lost_answers": site.lost_answers(people)}
    return counts | {name: round(float(value), 2) for name, value in figures.items()} | {"errors": failures}


async def _crowd(site: Site, people: list[Person], trials: int) -> Counter[str]:
    async def visit(person: Person) -> None:
        options = {"timeout": ClientTimeout(120), "cookie_jar": DummyCookieJar(), "raise_for_status": True}
        async with ClientSession(**options) as http:
            await site.take(http, person, trials)

    outcomes = await asyncio.gather(*map(visit, people), return_exceptions=True)
    return Counter(f"{type(error).__name__} {getattr(error, 'status', error)}" for error in outcomes if error)
