"""Simulated studies with several arms."""

import polars as pl

from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS
from analysis.simulation import POPULATIONS, simulate_trials


def arm(name, preset="identity", people=12, seed=0, task="", trials=16, **options):
    table = simulate_trials(POPULATIONS["under-use"], people, trials, seed, PRESETS[preset], **options).table
    return table.with_columns(arm=pl.lit(name), task=pl.lit(task), participant=f"{seed}-" + pl.col("participant"))


def study(*arms):
    return Trials(pl.concat(arms))
