"""How a person has behaved so far, from their strictly earlier trials.

Two summaries, both measured from the population's norm and shrunk towards it while trials are few: running means of
their habits, and their own ridge regression of how they respond on the situation.
"""

from collections.abc import Iterator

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
    terms, (responses, counted) = _terms(seen.situation)[training], _responses(seen)
    weighted = counted[training].T[:, None] * terms.T
    moments = weighted @ terms + PRIOR_TRIALS * torch.eye(TERMS)
    coefficients = torch.linalg.solve(moments, (weighted * responses[training].T[:, None]).sum(2))
    return {"habits": _habits(seen)[training].mean(0), "responses": coefficients.contiguous()}


def summarise(seen: Observations, norms: Norms) -> Tensor:
    """Shape (trials, columns): the person's regression coefficients, then the running means and the count so far."""
    coefficients = _own_regressions(seen, norms["responses"])
    habits = _habits(seen) - norms["habits"]
    # One pass gives the sums of all the habits, the fading sums of the first two, and the count.
    summed = torch.column_stack([habits, *[habits[:, :2]] * len(MEMORIES), torch.ones(len(habits))])
    memory = np.array([1] * habits.shape[1] + [*np.repeat(MEMORIES, 2), 1], dtype=np.float32)
    sums, recent, count = _earlier(summed, seen, memory).split([habits.shape[1], 2 * len(MEMORIES), 1], 1)
    means = sums / (count + PRIOR_TRIALS)
    return torch.column_stack([coefficients.flatten(1), means, recent, count.log1p(), 1 / (1 + count)])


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


def _own_regressions(seen: Observations, usual: Tensor) -> Tensor:
    """Each person's ridge regression on their earlier trials, less the usual one. Shape (trials, responses, terms).

    Recursive least squares updates the solution trial by trial, which is far quicker than solving afresh each time.
    """
    terms, (responses, counted) = _terms(seen.situation), _responses(seen)
    # People come last, so that every step is a few long vector operations.
    x, y, counts = (values.numpy().T for values in (terms, responses - terms @ usual.T, counted))
    found = np.zeros((len(terms), RESPONSES, TERMS), dtype=np.float32)
    people = int((seen.previous < 0).sum())
    own = np.zeros((RESPONSES, TERMS, people), dtype=np.float32)
    inverse = np.tile(np.eye(TERMS, dtype=np.float32)[..., None] / PRIOR_TRIALS, (RESPONSES, 1, 1, people))
    for going_on, rows, next_rows in _in_step(seen):
        if not going_on.all():
            own, inverse = own.compress(going_on, -1), inverse.compress(going_on, -1)
        now = np.ascontiguousarray(x[:, rows])
        spread = np.einsum("rtup,up->rtp", inverse, now)
        gain = spread * (counts[:, rows] / (1 + (spread * now).sum(1)))[:, None]
        own += gain * (y[:, rows] - (own * now).sum(1))[:, None]
        inverse -= gain[:, :, None] * spread[:, None]
        found[next_rows] = own.transpose(2, 0, 1)
    return torch.from_numpy(found)


def _earlier(values: Tensor, seen: Observations, memory: np.ndarray) -> Tensor:
    """For each trial, the fading sum of the values on the person's earlier trials."""
    source = values.numpy()
    total = np.zeros_like(source)
    for _, rows, next_rows in _in_step(seen):
        total[next_rows] = memory * total[rows] + source[rows]
    return torch.from_numpy(total)


def _in_step(seen: Observations) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Everyone's first trial, then everyone's second, and so on. Gives who has another, their rows, and those next."""
    previous = seen.previous
    following = np.full(len(previous), -1)
    following[previous[previous >= 0]] = np.flatnonzero(previous >= 0)
    rows = np.flatnonzero(previous < 0)
    while (going_on := following[rows] >= 0).any():
        rows = rows[going_on]
        yield going_on, rows, following[rows]
        rows = following[rows]
