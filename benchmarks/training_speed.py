"""`hacal analyse` on the wall clock, in this checkout and another, in turn. The last line is JSON.

Run it with `python -m benchmarks.training_speed [TRIALS.csv] [--against CHECKOUT]`, with nothing else busy. Memory is
the peak of the sum over the command's processes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.files import generated

HERE = Path(__file__).parents[1]


def analyse(checkout: Path, trials: Path, out: Path) -> dict[str, float]:
    command = [sys.executable, "-c", "from hacal_site.cli import main; main()", "analyse", trials, "--out", out]
    started, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    run = psutil.Popen(command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, stderr=subprocess.PIPE)
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [run, *run.children(recursive=True)]))
        time.sleep(0.05)
    wall = time.perf_counter() - started
    if run.returncode:
        raise SystemExit(f"hacal analyse failed in {checkout}: {run.stderr.read().decode()}")
    auc = json.loads((out / "results.json").read_text())["model"]["activation_auc"]
    return {"wall_s": wall, "cpu_s": sum(os.times()[2:4]) - cpu, "peak_mb": peak / 1e6, "auc": auc}


def medians(checkouts: dict[str, Path], trials: Path, out: Path, repeats: int) -> dict[str, dict[str, float]]:
    """For each checkout, the run with the median time."""
    rounds = [{name: analyse(checkout, trials, out) for name, checkout in checkouts.items()} for _ in range(repeats)]
    return {
        name: sorted((each[name] for each in rounds), key=lambda run: run["wall_s"])[repeats // 2] for name in checkouts
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=Path, help="a trial table, such as the card game")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another version, run with these libraries")
    parser.add_argument("--repeats", type=int, default=3, help="of the given table; the simulated ones are run once")
    parser.add_argument("--rows", type=int, default=100_000, help="simulated trials; this checkout also gets ten times")
    options, results = parser.parse_args(), {}
    both = {"this": HERE} | ({"other": options.against.resolve()} if options.against else {})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = {"given": (both, options.trials.resolve(), options.repeats)} if options.trials else {}
        cases["simulated"] = both, generated(folder, "small.csv", options.rows), 1
        cases["tenfold"] = {"this": HERE}, generated(folder, "large.csv", 10 * options.rows), 1
        for case, (checkouts, trials, repeats) in cases.items():
            runs = medians(checkouts, trials, folder / "out", repeats)
            for version, run in runs.items():
                print(f"{case:10}{version:6}", *(f"{key} {value:<8.4g}" for key, value in run.items()), flush=True)
                results |= {f"{case}_{version}_{key}": value for key, value in run.items()}
            if "other" in runs:
                results[f"{case}_times_as_fast"] = runs["other"]["wall_s"] / runs["this"]["wall_s"]
    results["tenfold_wall_ratio"] = results["tenfold_this_wall_s"] / results["simulated_this_wall_s"]
    print(json.dumps({key: round(value, 4) for key, value in results.items()}))


if __name__ == "__main__":
    main()
