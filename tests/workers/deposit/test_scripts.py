"""The R and Python scripts give HACAL's own numbers, in every design and for every outcome that a study can choose."""

import subprocess
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pytest

from analysis.data.trials import Trials
from analysis.settings import Settings
from analysis.summary import describe
from benchmarks.designs import Layout, Nuisance, simulate
from studies.models.study import Outcome
from studies.services.data.dataset import load_trials
from studies.services.data.trial_import import store_trials
from tests.support.deposits import AGREES, mixed_model_in, rscript, run_python, run_r
from tests.support.factories import make_study
from workers.services.deposit.data_files import DataTables
from workers.services.deposit.reproduction import write_scripts

ROW, PERSON = pl.int_range(pl.len()), pl.col("participant").cast(int)
AWKWARD = Nuisance(item_effects=0.3, practice=1, carry_over=0.5, dropout=True, unequal=True)
SURE = {
    "confidence_1": ROW * 37 % 101 / 100,
    "confidence_2": ROW * 53 % 101 / 100,
    "advice_confidence": pl.col("item").cast(int) * 7 % 19 / 19,
    "advice_confidence_shown": pl.col("item").cast(int) * 7 % 19 / 23,
}
TWO_OPTIONS = {name: pl.col(name).cast(int) % 2 for name in ("label", "choice_1", "advice_choice", "choice_2")}
SIDES = {name: (pl.col(name) + 0.001).sign() for name in ("response_1", "response_2")}
# Each task counts its positions from 1, and half of the people did them against the order of the alphabet.
TASKS = {
    "task": pl.when((pl.col("position") <= 8) == (PERSON % 4 < 2)).then(pl.lit("art")).otherwise(pl.lit("cities")),
    "position": (pl.col("position") - 1) % 8 + 1,
}
UNADVISED = {name: pl.when(pl.col("arm") != "a").then(name) for name in ("response_1", "advice_shown")}
ODD_NAMES = {"arm": pl.col("arm").replace({"a": "NA", "b": '=1+"é", \\ `x`', "c": "007"})}


class Case(NamedTuple):
    layout: Layout
    outcomes: str
    changes: dict[str, Any] = {}
    people: int = 36
    items: int = 24
    scope: str = "new-items"
    midpoint: str = "half"


CASES = {
    "between": Case(Layout(), "log-loss accuracy switch-rate over-reliance"),
    "these items": Case(Layout((3,)), "brier", ODD_NAMES, scope="these-items"),
    "many people": Case(Layout(), "accuracy", people=420, midpoint="wrong"),
    "by block": Case(Layout(varies="by_block"), "weight-of-advice log-loss"),
    "by trial": Case(Layout(varies="by_trial"), "agreement under-reliance"),
    "factorial": Case(Layout((2, 3)), "accuracy", people=60),
    "mixed": Case(Layout((2, 2), "by_trial", mixed=True), "time"),
    "no advice in one arm": Case(Layout((3,)), "switch-rate accuracy", UNADVISED),
    "tasks": Case(Layout(varies="by_block"), "brier", TASKS),
    "unnamed items": Case(Layout(), "log-loss", {"item": pl.lit("")}),
    "only sides": Case(Layout(), "accuracy", SIDES),
    "one arm": Case(Layout(), "log-loss", {"arm": pl.lit("")}),
    "choices": Case(Layout(answer_format="choice"), "log-loss brier switch-rate", SURE),
    "options not given": Case(Layout(answer_format="choice"), "accuracy", {"options": None}),
    "two options": Case(Layout(answer_format="choice"), "weight-of-advice", SURE | TWO_OPTIONS | {"options": 2}),
    "estimates": Case(Layout(answer_format="estimate"), "error weight-of-advice", TASKS),
}


def deposits_of(case, root):
    """For each outcome, a folder with the data, the scripts and what they are to find."""
    table = simulate(case.layout, AWKWARD, people=case.people, trials=16, items=case.items).table
    study = make_study(arms=())
    store_trials(study, Trials.of(table.with_columns(**case.changes)))
    results = describe(load_trials(study), Settings(midpoint=case.midpoint)).model_dump(mode="json")
    for outcome in case.outcomes.split():
        folder = root / outcome / "deposit"
        for name in ("data", "documentation"):
            (folder / name).mkdir(parents=True)
        results["comparison"] |= {"primary_outcome": outcome, "primary_scope": case.scope}
        write_scripts(results, DataTables(study, False).write(folder)["trials"], folder, title="A study")
        yield folder


def test_the_cases_cover_every_outcome_that_a_study_can_choose():
    assert {outcome for case in CASES.values() for outcome in case.outcomes.split()} == set(Outcome.values)


@pytest.mark.slow
def test_both_scripts_agree_with_hacal_and_their_mixed_models_with_each_other(db, tmp_path):
    folders = [folder for name, case in CASES.items() for folder in deposits_of(case, tmp_path / name)]
    for folder, by_r in zip(folders, run_r(folders), strict=True):
        by_python = run_python(folder)
        for printed in (by_r, by_python):
            assert AGREES in printed and ("p_holm" in printed) != ("one arm" in folder.parts), f"{folder}\n{printed}"
        ours, of_lme4 = (np.reshape(mixed_model_in(each), (-1, 2)) for each in (by_python, by_r))
        assert len(ours) and (abs(ours - of_lme4) <= 0.01 * of_lme4[:, 1:]).all(), f"{folder}\n{by_python}\n{by_r}"


def changed_deposit(root):
    """One final answer is not what the report was made from."""
    [folder] = deposits_of(Case(Layout(), "log-loss", people=12), root / "a folder")
    [path] = folder.glob("data/*-trials_data.csv")
    trials = pl.read_csv(path)
    trials[0, "response_2"] = -0.5 if trials[0, "response_2"] > 0 else 0.5
    trials.write_csv(path)
    return folder


def test_python_notices_one_changed_answer(db, tmp_path):
    assert "DIFFERS" in next(line for line in run_python(changed_deposit(tmp_path)).splitlines() if " estimate" in line)


@pytest.mark.slow
def test_r_notices_one_changed_answer_from_any_folder_and_fails(db, tmp_path):
    run = partial(subprocess.run, capture_output=True, text=True, cwd="/")
    ended = run([rscript(), changed_deposit(tmp_path) / "analysis/reproduce.R"])
    assert ended.returncode and "DIFFERS" in next(line for line in ended.stdout.splitlines() if " estimate" in line)
