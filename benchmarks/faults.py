"""Bots take a study while real processes are killed around them. Run: python -m benchmarks.faults

Everything is on loopback, and every wait is bounded. The last line is JSON, and the exit status is 1 if anything
was lost.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django

from benchmarks.fault_sites import Embedded, Production

SITES = {"embedded": Embedded, "production": Production}


def run(set_up: str, bots: int) -> dict[str, Any]:
    with TemporaryDirectory(prefix="hacal-faults-") as folder, SITES[set_up](Path(folder)) as site:
        os.environ.clear()
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="hacal_site.settings")
        django.setup()
        return import_module("benchmarks.fault_run").FaultRun(site, bots).play()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=200, help="at least 60 (default: 200)")
    parser.add_argument("--set-up", choices=SITES, help="default: both")
    options = parser.parse_args()
    # Django takes its settings once, so each set-up gets a process of its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        set_ups = [options.set_up] if options.set_up else SITES
        outcomes = {set_up: pool.submit(run, set_up, options.bots).result() for set_up in set_ups}
    print(json.dumps(outcomes))
    sys.exit(not all(outcome["passed"] for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
