"""How a person has behaved so far, from their strictly earlier trials.

Two summaries, both measured from the population's norm and shrunk towards it while trials are few: running means of
their habits, and their own ridge regression of how they respond on the situation.
"""

import numpy as np
import torch
from torch import Tensor

from analysis.behaviour.models.interface import Norms
from analysis.behaviour.models.observations import Observations, Situation

# The norm counts for as much as this many of the person's own trials.
PRIOR_TRIALS = 1.0
# How much of the past each further trial keeps, for the summaries of recent behaviour.
MEMORIES = (0.0, 0.7)
TERMS, RESPONSES = 6, 4


def history_norms(seen: Observations, training: Tensor) -> Norms:
    terms, (responses, counted) = _terms(seen.situation), _responses(seen)
    moments, products = _normal_equations(terms[training], responses[training], counted[training])
    return {"habits": _habits(seen)[training].mean(0), "responses": _ridge(moments.sum(0), products.sum(0))}


def summarise(seen: Observations, norms: Norms) -> Tensor:
    """Shape (trials, columns): the person's regression coefficients, then the running means and the count so far."""
    terms, (responses, counted) = _terms(seen.situation), _responses(seen)
    moments, products = _normal_equations(terms, responses - terms @ norms["responses"].T, counted)
    coefficients = _ridge(_earlier(moments, seen), _earlier(products, seen))

    habits = _habits(seen) - norms["habits"]
    count = _earlier(torch.ones(len(habits), 1), seen)
    recent = [_earlier(habits[:, :2], seen, memory) for memory in MEMORIES]
    means = _earlier(habits, seen) / (count + PRIOR_TRIALS)
    return torch.column_stack([coefficients.flatten(1), means, *recent, count.log1p(), 1 / (1 + count)])


def history_features(situation: Situation, summary: Tensor) -> Tensor:
    """The summary, with the person's regression applied to the situation at hand."""
    coefficients = summary[:, : RESPONSES * TERMS].reshape(-1, RESPONSES, TERMS)
    return torch.column_stack([(coefficients * _terms(situation)[:, None]).sum(2), summary[:, RESPONSES * TERMS :]])


def _terms(situation: Situation) -> Tensor:
    first, advice = situation.first, situation.advice
    return torch.column_stack([torch.ones_like(first), first, advice, advice.abs(), advice < 0, (advice - first).abs()])


def _responses(seen: Observations) -> tuple[Tensor, Tensor]:
    """What the regression predicts, and whether each trial counts towards it. The last is change given activation."""
    always = torch.ones_like(seen.change)
    responses = torch.column_stack([seen.activated, seen.change != 0, seen.change, seen.change])
    return responses, torch.column_stack([always, always, always, seen.activated])


def _habits(seen: Observations) -> Tensor:
    first, advice, change = seen.situation.first, seen.situation.advice, seen.change
    gap = advice - first
    weight_on_advice = (change * gap / (gap.square() + 0.02)).clamp(-0.5, 1.5)
    to_end, onto_advice = (first + change).abs() > 0.995, (change - gap).abs() < 0.025
    ways_of_moving = [weight_on_advice, change.abs(), seen.activated & to_end, seen.activated & onto_advice]
    return torch.column_stack([seen.activated, change != 0, *ways_of_moving, first, first.square(), first * advice])


def _normal_equations(terms: Tensor, responses: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
    """Each trial's share of X'X and X'y, shapes (trials, responses, terms, terms) and (trials, responses, terms)."""
    weighted = counted[:, :, None] * terms[:, None]
    return weighted[..., None] * terms[:, None, None], weighted * responses[..., None]


def _ridge(moments: Tensor, products: Tensor) -> Tensor:
    return torch.linalg.solve(moments + PRIOR_TRIALS * torch.eye(TERMS), products).contiguous()


def _earlier(values: Tensor, seen: Observations, memory: float = 1.0) -> Tensor:
    """For each trial, the fading sum of the values on the person's earlier trials."""
    source, previous = values.numpy(), seen.previous
    total, following = np.zeros_like(source), np.full(len(source), -1)
    following[previous[previous >= 0]] = np.flatnonzero(previous >= 0)
    rows = np.flatnonzero(previous < 0)
    while len(rows := rows[following[rows] >= 0]):
        total[following[rows]] = memory * total[rows] + source[rows]
        rows = following[rows]
    return torch.from_numpy(total)
