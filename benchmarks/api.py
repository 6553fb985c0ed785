"""Times every API route of a real web process, on a small study and a large one. Run: python -m benchmarks.api

Each figure is the median of three requests, in milliseconds: the wait, and the CPU time of the web process. A route
that is marked "first" is asked once. The last line is JSON.
"""

import argparse
import json
import os
import sys
import time
from contextlib import ExitStack
from importlib import import_module
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import django
import numpy as np
import psutil
import requests

from analysis.data.formats import CONDITION_SCHEMA
from analysis.policies.kinds import Responsive
from analysis.simulation import POPULATIONS, simulate_trials
from tests.support.processes import HACAL, Process, environment, free_port, hacal, postgres

# People in the study, and pieces of advice in a batch.
SIZES = {"small": (100, 10), "large": (10_000, 1_000_000)}
JSON_ROWS = 100_000
READS = [
    *("", "arms/", "items/", "jobs/", "models/", "policies/", "results/", "participants/"),
    *("participants/?page_size=10000", "trials/", "trials/?page_size=10000", "trials/?arm=none", "trials/?format=csv"),
]


class Stopwatch:
    def __init__(self, server: Process, token: str) -> None:
        self.root, self.server = f"http://127.0.0.1:{server.port}/api/v1/", psutil.Process(server.child.pid)
        self.token, self.times = token, {}

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.server.children(recursive=True))

    def send(self, route: str, body: Any = None, **options: Any) -> requests.PreparedRequest:
        method = "GET" if body is None and not options else "POST"
        headers = {"Authorization": f"Token {self.token}"}
        return requests.Request(method, self.root + route, headers, json=body, **options).prepare()

    def time(self, name: str, request: requests.PreparedRequest) -> None:
        samples = []
        with requests.Session() as session:
            for _ in range(1 if name.endswith("first") else 3):
                start, cpu = time.perf_counter(), self.cpu_seconds()
                session.send(request).raise_for_status()
                samples.append((time.perf_counter() - start, self.cpu_seconds() - cpu))
        wait, cpu = (round(1000 * median(column)) for column in zip(*samples, strict=True))
        self.times[name] = {"ms": wait, "cpu_ms": cpu}
        print(f"{name:48} {wait:7} ms {cpu:7} ms of CPU", file=sys.stderr)


def time_routes(watch: Stopwatch, size: str) -> None:
    people, batch = SIZES[size]
    helpers, studies = import_module("tests.support.api"), import_module("studies.models").Study.objects
    table, study = simulate_trials(POPULATIONS["under-use"], people).table.drop(CONDITION_SCHEMA), f"studies/{size}/"
    for slug in (size, f"{size}-rows"):
        watch.time(f"{size}: make a study, first", watch.send("studies/", {"slug": slug}))

    file = watch.send(f"{study}trials/", files={"file": ("trials.csv", table.write_csv())})
    watch.time(f"{size}: upload a file, first", file)
    watch.time(f"{size}: upload it again", file)
    rows = table.head(JSON_ROWS).to_dicts()
    watch.time(f"{size}: upload {len(rows)} rows, first", watch.send(f"studies/{size}-rows/trials/", {"trials": rows}))
    watch.time(f"{size}: untrained results, first", watch.send(f"{study}results/"))
    watch.time(f"{size}: untrained results", watch.send(f"{study}results/"))
    newcomer = {"trials": [rows[0] | {"participant": "newcomer"}]}
    watch.time(f"{size}: upload one more row, first", watch.send(f"{study}trials/", newcomer))

    result = helpers.add_result(studies.get(slug=size))
    for route in READS:
        watch.time(f"{size}: GET {route}", watch.send(study + route))
    watch.time(f"{size}: queue a job", watch.send(f"{study}jobs/", {}))
    advice, first = np.random.default_rng(0).uniform(-1, 1, (2, batch)).round(4).tolist()
    values, policy = (
        {"advice": advice, "response_1": first, "scale": "signed"},
        Responsive(alpha=2.0, beta=0.3, shift=(0.1, 0.2)),
    )
    stored = f"{study}policies/{result.optimisation_id}/apply/"
    watch.time(f"{size}: apply a stored policy to {batch}", watch.send(stored, {"advice": advice, "scale": "signed"}))
    watch.time(f"{size}: apply a responsive one", watch.send("apply/", values | {"policy": policy.as_dict()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="use a throw-away PostgreSQL, not SQLite")
    options = parser.parse_args()
    with ExitStack() as stack:
        env = environment(stack.enter_context(TemporaryDirectory()))
        if options.postgres:
            env["DATABASE_URL"] = stack.enter_context(postgres()).url
        hacal("migrate", env=env)
        hacal("createsuperuser", "--no-input", "--username=bench", "--email=bench@example.org", env=env)
        token = hacal("drf_create_token", "bench", env=env).stdout.split()[2]
        os.environ.clear()
        os.environ.update(env, DJANGO_SETTINGS_MODULE="hacal_site.settings")
        django.setup()
        port = free_port()
        watch = Stopwatch(stack.enter_context(Process([*HACAL, "web", "--port", port], port, env=env)), token)
        watch.time("start-up and the list of studies, first", watch.send("studies/"))
        watch.time("schema, first", watch.send("schema/"))
        for size in SIZES:
            time_routes(watch, size)
    print(json.dumps(watch.times))


if __name__ == "__main__":
    main()
