import base64
import html
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe

from analysis.pipeline import Analysis
from analysis.records.context import Flow, StudyContext
from analysis.report.build import POSSIBLE_FILES, build_report
from analysis.settings import Settings
from analysis.simulation import Items
from analysis.summary import results_of
from tests.analysis.arm_studies import arm, study

NASTY = ["<script>alert(1)</script>", r"$\frac{$ 5% & #_~^", "=1+1", "[x]\x1b\nnext", "*_a"]


def untrained(*arms, **context):
    return build_report(Analysis(study(*arms), Settings(), not_trained="Too few people."), StudyContext(**context))


def text_of(report):
    return html.unescape(re.sub(r"<[^>]*>", "", report["report.html"].decode()))


def table(report, name):
    return pl.read_csv(report[f"tables/{name}.csv"])


@pytest.fixture(scope="module")
def nasty():
    return untrained(*(arm(name, seed=seed, task=NASTY[seed % 2]) for seed, name in enumerate(NASTY)), title=NASTY[0])


def test_the_page_holds_its_own_downloads_and_loads_nothing(report):
    page = report["report.html"].decode()
    held = {name: base64.b64decode(data) for name, data in re.findall(r'download="(.*?)".*?base64,(.*?)"', page)}
    assert held == {path.split("/")[1]: content for path, content in report.items() if path != "report.html"}
    assert set(report) - {"report.html"} <= set(POSSIBLE_FILES)
    assert {address[0] for address in re.findall(r'(?:href|src)="(?!data:)(.*?)"', page)} == {"#"}
    assert "<script" not in page


def test_the_tables_give_the_numbers_of_results_json(report, trained, context):
    results = results_of(trained, context)
    outcomes = table(report, "arm-outcomes")
    expected = [each.observed.accuracy_after for each in (*results.arms, results)]
    assert outcomes["Accuracy after"].to_list() == pytest.approx(expected)
    assert table(report, "reliance")["Synergy"][-1] == pytest.approx(results.observed.synergy)
    effect = results.comparison.of("log-loss")[0]
    assert table(report, "arm-effects").row(0)[2:7] == pytest.approx(
        (-effect.estimate, -effect.high, -effect.low, effect.p_value, effect.p_holm)
    )
    gains = table(report, "predicted-gains").row(0)
    assert gains[:4] == pytest.approx(("Fitted", results.gain.estimate, results.gain.low, results.gain.high))
    assert table(report, "model-quality")["Model"][:2].to_list() == ["Adaptive model", "The paper's model"]
    assert table(report, "participant-flow").row(0)[:9] == ("baseline", 50, 36, 9, 0.18, 4, 1, 40, 960)


def test_a_predicted_gain_in_log_loss_has_the_sign_of_the_observed_one(trained, validation):
    report = build_report(Analysis(trained.trials, trained.settings), validation)
    assert text_of(report).index("Predicted beside observed") < text_of(report).index("Participants in each arm")
    gains, rows = validation.validation.predictions["bold"].gains, table(report, "predicted-and-observed")
    assert rows.row(0)[2:5] == pytest.approx((gains.log_loss.estimate, gains.log_loss.low, gains.log_loss.high))
    assert rows["Predicted"][1] == pytest.approx(gains.accuracy.estimate)
    assert rows["Predicted (points)"][:2].to_list() == [None, pytest.approx(100 * gains.accuracy.estimate)]
    measured = results_of(Analysis(trained.trials, trained.settings), validation).gain
    assert rows["Observed"][0] == table(report, "primary-effects")["Gain"][1] == pytest.approx(measured.estimate)
    assert rows["Observed"].equals(table(report, "arm-effects")["Effect"][:4])


def test_every_file_says_that_its_people_are_simulated(report):
    assert [path for path, data in report.items() if b"simulated" not in data.lower() and path[-3:] != "pdf"] == []


def test_figures_embed_no_type_3_font(report):
    assert {b"/Type3" in data for path, data in report.items() if path.endswith(".pdf")} == {False}


def test_the_same_analysis_gives_the_same_files(report, trained, context):
    assert build_report(trained, context) == report


def test_ece_and_the_models_scores_have_intervals(report):
    for name, column in (("baseline-accuracy", "ECE of advice"), ("model-quality", "Activation AUC")):
        value, low, high = table(report, name).select(column, f"{column}, low", f"{column}, high").row(0)
        assert low < value < high


def test_a_policy_from_the_other_tasks_is_scored_on_each(report):
    assert table(report, "across-tasks")["Task"].to_list() == ["A", "B"]


def test_people_are_compared_with_the_noisy_advice_that_they_saw():
    flipped = pl.col("position") % 4 == 0
    noisy = arm("a").with_columns(
        advice_shown=pl.when(flipped).then(-pl.col("advice")).otherwise("advice"),
        advice_noise=pl.when(flipped).then(0.4).otherwise(0),
    )
    right = (noisy["advice_shown"] > 0) == (noisy["label"] == 1)
    report = untrained(noisy)
    reliance = table(report, "reliance").row(0, named=True)
    assert reliance["Advice as shown"] == pytest.approx(right.mean())
    assert reliance["Synergy"] == pytest.approx(
        reliance["People with advice"] - max(right.mean(), reliance["People alone"])
    )
    assert table(report, "right-and-wrong-advice")["Trials"][0] == right.sum()
    assert "noise of up to 0.4 was added to the advice on 25% of trials" in text_of(report)


def test_methods_describe_exploration():
    assert "Confidence was explored" in text_of(untrained(arm("a", explores=True)))


def test_a_rare_label_is_reported_and_calibration_is_judged_on_its_probability():
    trials = arm("a", people=60, pool=Items.draw(500, np.random.default_rng(0), base_rate=0.1))
    report = untrained(trials)
    rates = table(report, "base-rates").row(0, named=True)
    assert rates["Base rate"] == pytest.approx(trials["label"].mean()) == 1 - rates["Always the commoner option"]
    positives = trials.filter(label=1)["response_2"]
    assert rates["Sensitivity after"] == pytest.approx((positives.sign() / 2 + 0.5).mean())
    assert table(report, "baseline-accuracy")["ECE of advice, low"][0] > 0.1
    assert "always choosing the commoner option would score" in text_of(report)


def test_a_bin_that_one_arm_lacks_is_left_out_of_all():
    def rows(name, first, second):
        return arm(name, people=1, trials=len(first)).with_columns(
            label=1, response_1=pl.Series(first), response_2=pl.Series(second)
        )

    report = untrained(rows("a", [-0.5, -0.5, 0.5, 0.9], [0.5, -0.5, 0.5, -0.9]), rows("b", [-0.5, 0.5], [0.5, 0.5]))
    assert table(report, "binned-outcomes")["Change in accuracy"].to_list() == [0.25, 0.5]


def test_users_text_stays_text(nasty):
    assert b"<script" not in nasty["report.html"]
    assert all(name in text_of(nasty) for name in NASTY)
    drawn = set(ElementTree.fromstring(nasty["figures/advice-distribution.svg"]).itertext())
    assert set(NASTY[:2]) <= drawn
    assert "[x] next" in ElementTree.fromstring(nasty["figures/primary-outcome.svg"]).itertext()
    assert "'=1+1" in table(nasty, "reliance")["Arm"]
    assert rb"\$\textbackslash{}frac\{\$ 5\% \& \#\_\textasciitilde{}\textasciicircum{}" in nasty["tables/reliance.tex"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("trials", "explanation"),
    [
        (arm("", people=1, trials=1), "One person gives no intervals."),
        (arm("a").with_columns(response_2=pl.col("response_1")), "No answer moved"),
        (arm("a").clear(), "Nobody has finished a trial yet."),
    ],
    ids=["one trial", "no activated trial", "no trial"],
)
def test_a_degenerate_study_explains_itself(trials, explanation):
    text = text_of(untrained(trials, flow={"b": Flow(assigned=0)}))
    assert explanation in text
    assert ("only one arm" in text and "Too few people." in text) or trials.is_empty()
    assert not re.search(r"\b(nan|None|inf)\b", text) and "The policy" not in text


@pytest.mark.browser
def test_the_page_works_in_a_browser_at_a_phones_width(report, page, tmp_path):
    (tmp_path / "report.html").write_bytes(report["report.html"])
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    with page.expect_download() as download:
        page.get_by_label("Download table 2 as CSV").click()
    assert download.value.path().read_bytes() == report["tables/primary-effects.csv"]
    page.get_by_text("Every outcome: each arm").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    checked = Axe().run(page)
    assert checked.violations_count == 0, checked.generate_report()
