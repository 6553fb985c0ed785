"""Runs oTree and HACAL in turn on one PostgreSQL, then sends HACAL a burst. Prints a line of JSON for each run."""

import json
import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.survey.load import measure
from benchmarks.survey.sites import TRIALS, serve_hacal, serve_otree
from tests.support.processes import postgres

CONCURRENT = 50
BURST = 500


def report(line: dict[str, Any]) -> dict[str, Any]:
    print(json.dumps(line), flush=True)
    return line


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10))
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="HACAL's web processes; oTree has one")
    parser.add_argument("--unprepared", action="store_true", help="without the Compose file's prepared statements")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres() as cluster,
        serve_otree(cluster, Path(folder)) as otree,
        serve_hacal(cluster, Path(folder), options.workers, prepared=not options.unprepared) as hacal,
    ):
        for site in (otree, hacal):
            measure(site, cluster, participants=10, trials=2)  # to warm up
        runs = [
            report(measure(site, cluster, CONCURRENT, TRIALS)) for _ in range(options.rounds) for site in (otree, hacal)
        ]
        burst = report(measure(hacal, cluster, BURST, trials=1))

    def theirs_over_ours(figure: str) -> float:
        return median(theirs[figure] / ours[figure] for theirs, ours in zip(runs[::2], runs[1::2], strict=True))

    summary = report(
        {
            "cpu_ratio": round(theirs_over_ours("cpu_ms_per_trial"), 2),
            "throughput_ratio": round(1 / theirs_over_ours("trials_per_second"), 2),
            "lost_answers": sum(run["lost_answers"] for run in [*runs[1::2], burst]),
            "errors": sum(run["errors"].total() for run in [*runs, burst]),
            "burst_entry_p99_seconds": burst["entry_p99_seconds"],
            "workers": options.workers,
            "prepared": not options.unprepared,
        }
    )
    sys.exit(bool(summary["lost_answers"] or summary["errors"]))


if __name__ == "__main__":
    main()
