import re
from typing import get_args

import numpy as np
import polars as pl
import pytest

from analysis.data.trials import Trials
from analysis.pipeline import Analysis, analyse
from analysis.records.context import Outcome, StudyContext
from analysis.report.build import build_report
from analysis.settings import Settings
from analysis.summary import describe
from benchmarks.designs import Layout, simulate
from tests.analysis.report.test_build import table, text_of


def report_of(trials, **context):
    return build_report(Analysis(trials, Settings(randomised=True)), StudyContext(**context))


def test_crossed_factors_lead_the_report():
    trials = simulate(Layout((2, 2), "by_block", mixed=True), people=40, planted=np.array([0, 0, 0, 2]))
    report = report_of(trials, primary_outcome="time")
    text = text_of(report)
    assert text.index("There was an interaction of “x” and “y”") < text.index("What happened")
    assert "varied within participants, by block, and also between them" in text
    assert table(report, "factor-effects")["Factors"].to_list() == ["x", "y", "x × y"]
    assert table(report, "scale-reliability")["Cronbach's alpha"][0] > 0.7


def test_a_control_arm_stands_outside_the_crossing_even_as_the_baseline():
    crossed, control = simulate(Layout((2, 2)), people=24), simulate(Layout((1,)), seed=1, people=8)
    renamed = {"participant": "control " + pl.col("participant"), "arm": pl.lit("control")}
    whole = Trials.of(
        pl.concat([crossed.table, control.table.with_columns(**renamed)], how="diagonal"),
        pl.concat([crossed.ratings, control.ratings.with_columns(**renamed)]),
    )
    report, alone = report_of(whole), describe(crossed, Settings(randomised=True))
    expected = [-each.estimate for each in alone.comparison.of_factors("log-loss")]
    assert table(report, "factor-effects")["Gain"].to_list() == pytest.approx(expected)
    expected = [each.estimate for each in alone.scales[0].factor_effects]
    assert table(report, "scale-factor-effects")["Difference"].to_list() == pytest.approx(expected)
    assert "The arms were also compared with “control”" in text_of(report)


def test_choices_alone_get_their_switches_and_no_calibration_or_policy():
    trials = simulate(Layout(answer_format="choice"), people=12)
    report = build_report(analyse(trials, Settings(), lambda share, stage: None), StudyContext())
    text, switches = text_of(report), table(report, "switches").row(0, named=True)
    put_right = trials.table.filter(pl.col("choice_1") != pl.col("label"), pl.col("advice_choice") == pl.col("label"))
    assert switches["Trials"] == put_right.height
    assert switches["Switched to the advice"] == pytest.approx((put_right["choice_2"] == put_right["label"]).mean())
    assert "choices alone" in text and "fits no policy for choices among more than two" in text
    assert not re.search(r"ECE|[Ll]og loss|Brier|Calibration|Collect more", text)


def test_estimates_name_their_robust_measure_and_have_their_own_figures():
    report = report_of(simulate(Layout(answer_format="estimate"), people=12))
    assert "The primary measure is robust error" in text_of(report)
    assert {"figures/errors.svg", "figures/weight-of-advice.svg"} <= set(report)
    assert not re.search(r"[Aa]ccuracy|[Ll]og loss", text_of(report))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(15))
def test_gaps_in_any_design_leave_no_undefined_number_in_a_sentence(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    layout = Layout(
        pick((1,), (3,), (2, 2)),
        pick("between", "by_block", "by_trial"),
        answer_format=("slider", "choice", "estimate")[seed % 3],
    )
    trials = simulate(layout, seed=seed, people=pick(2, 5, 12), trials=12, items=20)

    def some():
        return pick(pl.col("arm") == pl.col("arm").first(), pl.Series(rng.random(len(trials)) < 0.5), pl.lit(True))

    gaps = {name: pl.when(~some()).then(name) for name in (trials.roles.first, "response_2_ms")}
    gaps |= {"advice_shown": pl.when(~some()).then("advice")} if seed % 3 == 0 else {"advice_seen": ~some()}
    thinned = Trials.of(trials.table.with_columns(**gaps), trials.ratings.gather_every(pick(1, 7)))
    report = report_of(thinned, primary_outcome=pick(*get_args(Outcome)))
    assert not re.search(r"\b(nan|None|inf)\b", text_of(report))
    assert "\N{EN DASH}" not in "".join(re.findall(r"<p>.*?</p>", report["report.html"].decode()))
