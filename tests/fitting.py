"""Shorthands for the tests of the behaviour models."""

from analysis.behaviour.fitting.training import train
from analysis.behaviour.optimising.optimisation import optimise
from analysis.data.trials import Trials
from analysis.settings import Settings


def quietly(share, stage):
    pass


def trained(trials, **settings):
    return train(trials, Settings(**settings), quietly)


def optimised(trials, weights=None, **settings):
    return optimise(trials, weights or trained(trials, **settings).weights, Settings(**settings), quietly)


def altered(trials, **columns):
    return Trials.of(trials.table.with_columns(**columns))
