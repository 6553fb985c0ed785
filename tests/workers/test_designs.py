import html

import polars as pl
import pytest
from django.urls import reverse

from analysis.data.trials import Trials
from analysis.records.context import Flow
from analysis.settings import Settings
from benchmarks.designs import Layout, simulate
from studies.services.data.trial_import import store_trials
from tests.support.designs import block, make_design, short_protocol, take
from tests.support.factories import make_participant, make_study
from workers.services.current_results import current_results
from workers.services.reports import as_randomised, report_page, study_context

# A job's heartbeat has a connection of its own, which must see what the test has written.
pytestmark = pytest.mark.django_db(transaction=True)


def test_a_study_of_conditions_is_described_compared_and_shown_alike_on_its_page_and_in_its_report(run, admin_client):
    study = make_design(
        {"name": "alone", "timing": "never"},
        {"name": "words", "display": "words", "feedback": "trial", "advice_source": "expert"},
        protocol=short_protocol(block("one", trials=3), block("two", trials=3), conditions_vary="by_block"),
    )
    for seed in range(4):
        take(study, seed)
    result = run(study).result
    comparison, report = result.summary["comparison"], html.unescape(report_page(result).decode())
    assert (comparison["conditions_vary"], comparison["randomised"]) == ("by_block", True)
    assert [arm["observed"]["switch_rate"] is None for arm in result.summary["arms"]] == [True, False]
    assert "whose display gave no number" in result.summary["not_trained"]
    for words in ("Advice: never.", "Stated source: an expert.", "Feedback: after each trial.", "from block to block"):
        assert words in report
    page = admin_client.get(reverse("lab:results", args=[study.slug]))
    assert "within people with “alone”" in page.context["compared"] and all(
        each in report for each in page.context["in_detail"]
    )
    assert "right in final answers" in page.text and "right before advice" not in page.text


def test_someone_who_fails_the_check_after_assignment_has_that_fate():
    study = make_study()
    make_participant(study, state="failed_check")
    assert study_context(study).flow == {study.arms.get().name: Flow(assigned=1, failed_check=1)}


def test_an_arm_that_means_two_things_in_a_pool_is_not_randomised():
    study, other = make_study(), make_study()
    study.pooled_with.add(other)
    assert as_randomised(study, Settings()).randomised
    other.arms.update(display="words")
    assert not as_randomised(study, Settings()).randomised


def test_imported_estimates_get_their_own_figures_and_no_model_settings(run, admin_client):
    study = make_study(arms=())
    store_trials(study, simulate(Layout(answer_format="estimate"), people=6, trials=4))
    run(study)
    page = admin_client.get(reverse("lab:results", args=[study.slug]))
    assert "robust error after advice" in page.text and "fits no policy for numeric estimates" in page.text
    assert [field.name for field in page.context["form"].visible_fields()] == [
        "seed",
        "randomised",
        "by",
        "retrain_every",
    ]


def test_one_persons_value_in_a_restricted_column_never_names_a_subgroup():
    study = make_study(arms=(), analysis_settings=Settings(by="note").model_dump())
    table = simulate(Layout(), people=4, trials=4).table.with_columns(note="secret " + pl.col("participant"))
    store_trials(study, Trials.of(table))
    study.imported_columns.filter(name="note").update(is_shareable=False)
    results = current_results(study)
    assert "secret" not in str(results) and results["subgroups"][0]["groups"][0]["participants"] == 4
