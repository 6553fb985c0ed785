import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from analysis.cli.commands import main
from analysis.data.trials import Trials
from analysis.policies.exploration import explore
from analysis.policies.kinds import parse_policy
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, true_gain
from analysis.stats.randomisation import what_was_randomised
from analysis.summary import Results, describe
from analysis.tables.trial_table import read_trials
from tests.analysis.arm_studies import arm, study


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arm("Zoë", people=3).write_csv("small.csv")
    Path("policy.json").write_text('{"version": 1, "kind": "step", "lambda": 0.5}')


def test_describe_prints_the_keys_of_results_json(capsys):
    assert main(["describe", "small.csv", "--midpoint", "wrong"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert list(printed) == list(Results.model_fields)
    assert (printed["participants"], printed["trials"], printed["model"], printed["verdict"]) == (3, 48, None, None)
    assert printed == describe(study(arm("Zoë", people=3)), Settings(midpoint="wrong")).model_dump(mode="json")


def test_no_trials_can_be_described():
    results = describe(Trials(arm("a").clear()), Settings())
    assert (results.trials, results.arms, set(results.observed.model_dump().values())) == (0, [], {None})


def test_describe_and_apply_load_no_heavy_library_and_write_utf8_in_any_locale():
    script = """
import sys
from analysis.cli.commands import main
assert main(["describe", "small.csv"]) == main(["apply", "policy.json", "small.csv"]) == 0
# The tests of trends need scipy.special, but not the rest of scipy.
assert not {"torch", "matplotlib", "scipy.stats", "scipy.optimize", "sklearn", "django", "pandas"} & set(sys.modules)
"""
    plain_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, env=plain_locale)
    assert run.returncode == 0, run.stderr
    # As the only arm, as the baseline of the comparison, in three trends, and in each row.
    assert run.stdout.decode().count("Zoë") == 5 + 48


def test_analyse_writes_everything_and_a_run_on_too_little_leaves_none_of_it_stale(capsys):
    trials = study(arm("a", people=20), arm("b", "paper", 20, seed=1))
    trials.table.write_csv("trials.csv")
    options = ["--model", "paper", "--objective", "accuracy", "--seed", "3", "--baseline-arm", "b", "--randomised"]
    assert main(["analyse", "trials.csv", "--out", "out", *options]) == 0
    said, results = capsys.readouterr(), Results.model_validate_json(Path("out/results.json").read_bytes())
    assert said.out == "" and "Building the report" in said.err and "Predicted gain in accuracy" in said.err
    assert (results.settings.seed, results.comparison.baseline_arm, results.comparison.randomised) == (3, "b", True)
    assert results.data_hash == trials.digest and results.model.networks_fitted > 0
    assert parse_policy(Path("out/policy.json").read_bytes()) == results.recommended_policy
    assert parse_policy(Path("out/candidate.json").read_bytes()) == results.fitted_policy
    assert main(["describe", "trials.csv", "--baseline-arm", "b", "--randomised"]) == 0
    described = Results.model_validate_json(capsys.readouterr().out).comparison
    assert [each.estimate for each in described.effects] == [each.estimate for each in results.comparison.effects]
    predictions = pl.read_csv("out/predictions.csv")
    assert predictions.columns == ["participant", "position", "fold", "p_activation", "predicted_change"]
    assert predictions["participant"].equals(trials.table["participant"])
    assert Path("out/figures/policy-curves.pdf").exists()

    Path("out/figures/mine.svg").write_text("kept")
    assert main(["analyse", "small.csv", "--out", "out"]) == 0
    assert "No model was trained" in capsys.readouterr().err
    results = json.loads(Path("out/results.json").read_text())
    assert results["not_trained"] and {results[key] for key in ("model", "gain", "fitted_policy", "verdict")} == {None}
    assert {path.name for path in Path("out").iterdir()} == {"report.html", "results.json", "figures", "tables"}
    assert Path("out/figures/mine.svg").exists() and not Path("out/figures/policy-curves.pdf").exists()


def test_evaluate_predicts_the_gain_of_a_policy_made_elsewhere(capsys):
    arm("a", people=40, trials=32, explores=True).write_csv("trials.csv")
    Path("timid.json").write_text('{"version": 1, "kind": "sigmoid", "alpha": 0.35, "beta": 0}')
    assert main(["evaluate", "timid.json", "trials.csv"]) == 0
    found = json.loads(capsys.readouterr().out)
    truth = true_gain(POPULATIONS["under-use"], parse_policy(found["policy"]), people=2000)
    assert found["gain"]["low"] < truth < found["gain"]["high"] < 0
    assert (found["verdict"], found["evidence"]["randomised"]) == ("no_evidence", "between_people")


def test_apply_explores_and_what_it_logs_reads_back_as_randomised(capsys):
    arm("a", people=30).write_csv("log.csv")
    Path("identity.json").write_text('{"version": 1, "kind": "identity"}')
    assert main(["apply", "identity.json", "log.csv", "--explore", "--seed", "4"]) == 0
    logged = read_trials(capsys.readouterr().out.encode(), "log.csv")
    assert logged.table.select("participant", "person_draw").n_unique() == 30
    assert (logged["advice_shown"] == explore(logged["advice"], logged["person_draw"] + logged["trial_draw"])).all()
    assert what_was_randomised(logged, stated=False) == "between_people"


def test_theory_writes_its_grid_and_heat_map():
    assert main(["theory", "--epsilon", "0.1", "--human-exponent", "1", "--out", "new/folder"]) == 0
    grid = pl.read_csv("new/folder/grid.csv")
    assert (grid.columns, grid.height) == (["advice", "response_1", "best_advice"], 199**2)
    assert grid.filter(advice=0.75, response_1=0.7)["best_advice"].item() == 0.805
    assert Path("new/folder/heat-map.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("describe absent.csv", "Cannot read absent.csv"),
        ("describe .", "Cannot read ."),
        ("describe policy.json", "no column named"),
        ("describe small.csv --column arm=a --column arm=b", "maps arm twice"),
        ("apply small.csv small.csv", "must be JSON"),
        ("apply policy.json small.csv --explore", "--explore and --seed go together"),
        ("evaluate policy.json small.csv", "Too little data"),
        ("analyse small.csv --out out --seed -1", "--seed"),
        ("analyse small.csv --out out --max-distortion nan", "--max-distortion"),
        ("analyse small.csv --out out --baseline-arm z", "No trial is in the arm 'z'"),
        ("analyse small.csv --out out --budget 5", "--budget needs --cost"),
        ("analyse small.csv --out small.csv", "Cannot write small.csv"),
        ("theory --epsilon 0 --human-exponent 0 --out out", "exponent"),
    ],
)
def test_an_error_is_one_message_and_leaves_nothing(arguments, message, capsys):
    assert main(arguments.split()) == 1
    said = capsys.readouterr()
    assert said.out == "" and said.err.count("\n") == 1 and message in said.err
    assert not Path("out").exists()
