import io

import polars as pl
import pytest

from analysis.data.trials import Trials
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.report.exhibits import csv_of
from analysis.report.methods.whole import methods
from analysis.report.sources import Sources
from analysis.report.trials import collected
from analysis.settings import Settings
from benchmarks.designs import Layout, simulate


def sources_of(trials):
    return Sources(Analysis(trials, Settings()), StudyContext())


def frame(table):
    return pl.read_csv(io.BytesIO(csv_of(table, simulated=False)), schema_overrides={"Item": pl.String})


def test_the_page_has_the_worst_items_and_the_file_has_all_but_no_lone_answer():
    trials = simulate(Layout(), people=30, trials=20, items=200)
    table = collected.items(sources_of(trials))
    rows = frame(table)
    assert (len(table.rows), rows.height, rows["Trials"].sum()) == (100, trials.items, len(trials))
    assert rows["Accuracy after"].is_null().equals(rows["People"] < 3, check_names=False)
    worst = trials.table.filter(item=rows["Item"][0])
    right = (worst["response_2"].sign() * (2 * worst["label"] - 1) + 1) / 2
    assert table.rows[0][0] == rows["Item"][0] and rows["Accuracy after"].min() == pytest.approx(right.mean())


def test_times_and_ratings_are_given_by_arm():
    table = simulate(Layout(), people=12).table
    people = table.select("participant", "arm").unique(maintain_order=True)
    trust = (pl.col("arm") == pl.col("arm").max()) * 0.5 + pl.int_range(pl.len()) / 1000
    ratings = people.with_columns(scale=pl.lit("trust"), question=pl.lit("trust"), value=trust)
    sources = sources_of(Trials.of(table, ratings))
    by_arm = ratings.group_by("arm").agg(pl.col("value").mean()).sort("arm")["value"]
    assert frame(collected.advice_ratings(sources))["Trust"].to_list() == pytest.approx(
        [*by_arm, ratings["value"].mean()]
    )
    seconds = table.group_by("arm").agg(pl.col("response_2_ms").median() / 1000).sort("arm")["response_2_ms"]
    assert frame(collected.times(sources))["Final answer (s)"][:2].to_list() == pytest.approx(seconds.to_list())


def test_the_methods_of_a_file_say_what_it_cannot_tell():
    sections = {each.heading: each for each in methods(sources_of(simulate(Layout(), people=4)))}
    for heading in ("Recruitment", "Pay and bonus", "What participants were told"):
        assert sections[heading].to_add and not sections[heading].paragraphs
    assert "age" in sections["Participants"].to_add and "age was" not in sections["Participants"].paragraphs[0]
