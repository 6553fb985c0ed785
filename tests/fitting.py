"""Shorthands for the tests of the behaviour models."""

from analysis.behaviour import runs
from analysis.behaviour.fitting.ensemble import dump
from analysis.behaviour.fitting.policy_data import PolicyData
from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.fitting.threads import own_arithmetic
from analysis.behaviour.fitting.training import cross_validate
from analysis.data.trials import Trials
from analysis.settings import Settings, quietly


@own_arithmetic()
def trained(trials, **options):
    settings = Settings(**options)
    return cross_validate(Selection.of(trials, settings), settings, quietly)


@own_arithmetic()
def policy_weights(trials, **options):
    settings = Settings(**options)
    return dump(PolicyData.of(Selection.of(trials, settings), settings).fit(settings, quietly).ensembles)


def optimised(trials, weights=None, progress=quietly, **options):
    settings, weights = Settings(**options), weights or policy_weights(trials, **options)
    return runs.optimise_again(Selection.of(trials, settings), weights, settings, progress)


def altered(trials, **columns):
    return Trials.of(trials.table.with_columns(**columns))
