"""`import hacal`, from the examples in docs/python.md onwards."""

import json
import re
import subprocess
import sys
from contextlib import chdir
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import polars as pl
import pytest
import torch

import hacal
from analysis.api.arguments import AnalyseOptions
from analysis.cli.commands import main
from analysis.settings import Settings
from analysis.simulation import Population, simulate_trials

ROOT = Path(__file__).parents[3]
SMALL = simulate_trials(Population(), 3, 16)


def global_state():
    torch_state = torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()
    return torch_state, np.random.get_state()[1].tolist(), matplotlib.rcParams.copy()


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    """What the examples leave behind."""
    names = {"folder": tmp_path_factory.mktemp("docs"), "state_before": global_state()}
    with chdir(names["folder"]):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
            exec(example, names)
    return SimpleNamespace(**names, state_after=global_state())


def test_the_examples_run_and_leave_global_state_alone(docs):
    assert docs.state_after[:2] == docs.state_before[:2]
    assert dict.items(docs.state_after[2]) == dict.items(docs.state_before[2])
    assert json.loads((docs.folder / "results/results.json").read_text()) == docs.analysis.results
    assert docs.policy == docs.analysis.candidate


def test_a_notebook_shows_the_report_and_its_figures(docs):
    (page,) = re.findall('srcdoc="([^"]*)"', docs.analysis._repr_html_())
    assert 'href="#' not in unescape(page)
    assert unescape(page).replace("about:srcdoc", "") == (docs.folder / "results/report.html").read_text()
    assert "<svg" in docs.analysis.figures["policy-curves"]._repr_svg_()
    assert (docs.folder / "curves.pdf").read_bytes().startswith(b"%PDF")


def test_a_saved_model_predicts_as_before_and_is_reused_only_as_it_was_trained(docs):
    loaded = hacal.load_model(docs.folder / "results").predict(docs.trials)
    assert loaded.equals(docs.analysis.predict(docs.trials))
    assert np.corrcoef(loaded["p_activation"], docs.analysis.predict()["p_activation"])[0, 1] > 0.9
    assert docs.gentle.results["settings"]["randomised"]
    with pytest.raises(hacal.InputError, match="a model of other trials"):
        hacal.analyse(SMALL, reuse=docs.model)
    with pytest.raises(hacal.InputError, match="trained with seed=0"):
        hacal.analyse(docs.trials, reuse=docs.model, seed=1)


def test_a_file_that_is_no_current_model_is_refused(docs, tmp_path):
    whole = (docs.folder / "model.safetensors").read_bytes()
    older = re.sub(rb'(weights\\": \\")\d', rb"\g<1>0", whole)
    for content, cause in ((b"{}", "not a model"), (whole[:-9], "damaged"), (older, "models differ")):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(hacal.InputError, match=cause):
            hacal.load_model(tmp_path / "model")


def test_the_candidate_is_never_scored_on_its_own_trials(docs):
    analysis = docs.analysis
    assert analysis.evaluate()["gain"] == analysis.evaluate(analysis.candidate)["gain"] == analysis.results["gain"]


def test_a_frame_a_path_and_the_command_agree(tmp_path, capsys):
    SMALL.table.write_csv(tmp_path / "trials.csv")
    assert main(["describe", str(tmp_path / "trials.csv"), "--midpoint", "wrong"]) == 0
    printed = json.loads(capsys.readouterr().out)
    for source in (tmp_path / "trials.csv", pl.read_csv(tmp_path / "trials.csv")):
        assert hacal.describe(source, midpoint="wrong") == printed


def test_without_a_model_there_are_results_and_asking_for_the_policy_gives_the_reason():
    analysis = hacal.analyse(SMALL, progress=False)
    assert (analysis.verdict, analysis.results["trials"]) == (None, 48)
    for name in ("policy", "candidate", "model"):
        with pytest.raises(hacal.InputError, match="at least 20 participants"):
            getattr(analysis, name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_distortion": -1}, "`max_distortion`: Input should be"),
        ({"primary_scope": "all"}, "`primary_scope`: Input should be"),
        ({"budget": 5}, "`budget` needs `cost`"),
        ({"baseline_arm": "z"}, "No trial is in the arm 'z'"),
        ({"objectve": "accuracy"}, "Did you mean `objective`"),
        ({"scale": "percent"}, "Give it to `read_trials`"),
    ],
)
def test_errors_name_arguments(options, message):
    with pytest.raises((hacal.InputError, TypeError), match=message) as error:
        hacal.analyse(SMALL, **options)
    assert "--" not in str(error.value)


def test_every_setting_is_an_argument_and_every_public_name_loads():
    for name, field in Settings.model_fields.items():
        assert AnalyseOptions.__annotations__[name] == field.annotation
    typed = {}
    exec((ROOT / "analysis/api/public.pyi").read_text(), typed)
    assert all(getattr(hacal, name) is typed[name] for name in dir(hacal))


def test_applying_a_policy_loads_no_heavy_library(docs):
    script = """
import sys, hacal
assert hacal.load_policy(sys.argv[1]).show([0.5], scale="probability") == [0.5]
assert not {"django", "celery", "torch", "polars", "scipy", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, docs.folder / "policy.json"], check=True, cwd=ROOT)
