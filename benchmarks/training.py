"""The cost of `hacal analyse`, against the plain way to train the paper's networks. The last line is JSON.

Run it with `python -m benchmarks.training [TRIALS.csv]`. Without a file it uses simulated people.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.files import generated, measure

SIMULATED_TRIALS = 17_000


def analyse(trials: Path, out: Path, *options: str) -> dict[str, float]:
    cost = measure("analyse", trials, "--out", out, *options)
    model = json.loads((out / "results.json").read_text())["model"]
    return cost | {name: value for name, value in model.items() if name not in ("name", "intervals")}


def plain(trials: Path) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).with_name("training_plain.py")), str(trials)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def tenfold(trials: Path, copy: Path) -> Path:
    """Every participant ten times over. Copies fall on both sides of a split, so only its cost means anything."""
    with trials.open(newline="") as source, copy.open("w", newline="") as target:
        rows = list(csv.DictReader(source))
        writer = csv.DictWriter(target, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"participant": f"{n}-{row['participant']}"} for n in range(10) for row in rows)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=Path, help="a trial table, as plain CSV")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trials = options.trials or generated(folder, "plain.csv", SIMULATED_TRIALS)
        baseline, paper = plain(trials), analyse(trials, folder, "--model", "paper")
        default, large = analyse(trials, folder), analyse(tenfold(trials, folder / "tenfold.csv"), folder)
    for title, run in (("plain", baseline), ("paper", paper), ("default", default), ("tenfold", large)):
        print(f"{title:8}", *(f"{key} {value:.4g}" for key, value in run.items() if key != "name"), sep="  ")
    plain_cpu = baseline["cpu_per_network"] * paper["networks_fitted"]
    figures = {
        "cpu_per_network_ratio": plain_cpu / paper["training_cpu_seconds"],
        "auc_difference": paper["activation_auc"] - baseline["activation_auc"],
        "paper_run_share_of_plain_cpu": paper["cpu_s"] / plain_cpu,
        "paper_wall_s": paper["wall_s"],
        "paper_peak_mb": paper["peak_mb"],
        "default_wall_s": default["wall_s"],
        "tenfold_wall_ratio": large["wall_s"] / default["wall_s"],
        "tenfold_cpu_ratio": large["cpu_s"] / default["cpu_s"],
        "tenfold_peak_mb": large["peak_mb"],
    }
    print(json.dumps({key: round(value, 4) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
