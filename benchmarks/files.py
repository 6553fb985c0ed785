"""Times the commands on files, through the real `hacal`, on generated trials. The last line is JSON.

Run it with `python -m benchmarks.files`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

HACAL = Path(sys.executable).with_name("hacal")
TRIALS_EACH = 32
ARMS = ("identity", "paper", "step-0.50", "step-0.95")
POLICY = {"version": 1, "kind": "responsive", "alpha": 1.5, "beta": 0.4, "shift": [0.0, 0.3]}


def write_trials(path: Path, rows: int) -> None:
    """Four arms and three tasks of simulated people, saved as the file's name says."""
    # A child starts with its parent's peak memory, so the process that measures must never load these.
    import polars as pl  # noqa: PLC0415

    from analysis.policies.kinds import PRESETS  # noqa: PLC0415
    from analysis.simulation import POPULATIONS, simulate_trials  # noqa: PLC0415

    people = max(1, rows // TRIALS_EACH // len(ARMS))
    table = pl.concat(
        simulate_trials(POPULATIONS["under-use"], people, TRIALS_EACH, seed, PRESETS[arm]).table.with_columns(
            participant=f"{seed}-" + pl.col("participant"),
            arm=pl.lit(arm),
            task=pl.format("task {}", pl.int_range(pl.len()) // TRIALS_EACH % 3),
            item=pl.format("item-{}", "position"),
        )
        for seed, arm in enumerate(ARMS)
    )
    answers = {"choice_1": "response_1", "advice_choice": "advice", "choice_2": "response_2"}
    if path.stem == "choices":
        wrong = pl.format("wrong {}", pl.int_range(pl.len()) % 3)
        chosen = {new: pl.when(pl.col(old) > 0).then(pl.lit("one")).otherwise(wrong) for new, old in answers.items()}
        sure = {name.replace("choice", "confidence"): pl.col(old).abs() for name, old in answers.items()}
        label = pl.when(pl.col("label") == 1).then(pl.lit("one")).otherwise(wrong)
        table = table.select("participant", "arm", "item", "position", label=label, **chosen, **sure)
    elif path.stem == "estimates":
        estimates = {new.replace("choice", "estimate"): 500 + 400 * pl.col(old) for new, old in answers.items()}
        table = table.select("participant", "arm", "item", "position", truth=200 + 600 * pl.col("label"), **estimates)
    elif path.stem == "log":
        known = pl.when(pl.int_range(pl.len()) % 10 > 2).then("label")
        table = table.with_columns(label=known, country=pl.format("country {}", pl.col("participant").hash() % 12))
    if path.suffix == ".xlsx":
        table.write_excel(path)
    elif path.stem.startswith("european"):
        table.write_csv(path, separator=";", decimal_comma=True, include_bom=True, line_terminator="\r\n")
    elif path.stem.startswith("r-"):
        table.with_row_index("", 1).write_csv(path, quote_style="non_numeric", null_value="NA")
    else:
        table.write_csv(path)


def generated(folder: Path, name: str, rows: int) -> Path:
    subprocess.run([sys.executable, __file__, "--write", folder / name, str(rows)], check=True)
    return folder / name


def measure(*arguments: str | Path) -> dict[str, float]:
    """One run's cost. For `analyse` it includes the report's own share, read from the progress lines."""
    started, before_report = time.perf_counter(), None
    command = subprocess.Popen([HACAL, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said = []
    for line in command.stderr or []:
        said.append(line)
        if "Building the report" in line:
            before_report = sum(psutil.Process(command.pid).cpu_times()[:2])
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise SystemExit(f"hacal {arguments[0]} failed: {''.join(said)}")
    cpu = usage.ru_utime + usage.ru_stime
    cost = {"cpu_s": cpu, "wall_s": time.perf_counter() - started, "peak_mb": usage.ru_maxrss * 1024 / 1e6}
    return cost if before_report is None else cost | {"report_cpu_s": cpu - before_report}


def cases(folder: Path, rows: int) -> Iterator[tuple[str, list[str | Path]]]:
    policy, out = folder / "policy.json", folder / "out"
    policy.write_text(json.dumps(POLICY))
    yield "--help", ["--help"]
    yield "describe --help", ["describe", "--help"]
    yield "theory", ["theory", "--epsilon", "0.1", "--human-exponent", "2", "--out", out]
    for kind, size in (
        ("plain.csv", 1000),
        ("plain.csv", rows),
        ("european.csv", rows),
        ("r-quoted.csv", rows),
        ("excel.xlsx", rows // 10),
    ):
        table = generated(folder, kind, size)
        yield f"describe, {size:,} rows, {kind}", ["describe", table]
        yield f"apply, {size:,} rows, {kind}", ["apply", policy, table]
    for size in (1000, rows):
        for kind, options in (
            ("choices.csv", []),
            ("estimates.csv", []),
            ("log.csv", ["--drop-incomplete", "--where", "age>20", "--by", "country"]),
        ):
            yield f"describe, {size:,} rows, {kind}", ["describe", generated(folder, kind, size), *options]
    for size in (256, rows // 60, rows // 6):
        table = generated(folder, "plain.csv", size)
        yield f"analyse --model paper, {size:,} rows", ["analyse", table, "--model", "paper", "--out", out]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the size of the largest table")
    parser.add_argument("--repeats", type=int, default=3, help="the run with the least CPU is reported")
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    parser.add_argument("--write", nargs=2, metavar=("PATH", "ROWS"), help="only write a generated table")
    options = parser.parse_args()
    if options.write:
        write_trials(Path(options.write[0]), int(options.write[1]))
        return
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in cases(Path(folder), options.rows):
            if options.only in name:
                best = min((measure(*arguments) for _ in range(options.repeats)), key=lambda run: run["cpu_s"])
                results[name] = {key: round(value, 2) for key, value in best.items()}
                print(f"{name:44}", *(f"{key} {value:<8}" for key, value in results[name].items()), flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
