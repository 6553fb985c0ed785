"""Where an activated answer lands: on a landmark of the slider, or in one of three logistic humps.

The landmarks are the advice, the end on the first answer's side, the end on the advice's side, and the midpoint. Two
humps lie on the slider's own scale, for people who average. The last lies in log odds, for people who add up evidence.
Network outputs have shape (members, OUTPUTS, trials), and answers are in the direction of the first answer.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

LANDMARKS, HUMPS = 4, 3
OUTPUTS = LANDMARKS + 4 * HUMPS
NARROWEST = 0.02
SHRINK = 0.98  # keeps the ends of the slider at finite log odds
_HUMP_SHARES = torch.tensor([0.47, 0.47, 0.06])[:, None]  # before training
# A hump is stood for by the means of eight equally likely slices of the standard logistic.
_EDGES = torch.linspace(0, 1, 9)
_SLICES = 8 * (torch.xlogy(_EDGES, _EDGES) + torch.xlogy(1 - _EDGES, 1 - _EDGES)).diff()[:, None]


def to_evidence(answers: Tensor) -> Tensor:
    return (SHRINK * answers).atanh()


def landmark_odds(advice: Tensor, second: Tensor) -> Tensor:
    """How often these answers landed on each landmark, in log odds against the humps. The networks start from it."""
    landed = (_landmarks(advice[None, None]) - second)[0].abs() < 0.005
    return ((landed.sum(1) + 1) / ((~landed.any(0)).sum() + 1)).log()


def _landmarks(advice: Tensor) -> Tensor:
    end = torch.ones_like(advice)
    return torch.cat([advice, end, advice.sign(), 0 * end], 1)


@dataclass(frozen=True)
class Mixture:
    chances: Tensor  # of each landmark, then of each hump
    landmarks: Tensor
    centres: Tensor
    widths: Tensor

    @classmethod
    def of(cls, outputs: Tensor, first: Tensor, advice: Tensor, odds: Tensor) -> Self:
        on_landmark, in_hump, offset, weight, width = outputs.split([LANDMARKS, HUMPS, HUMPS, HUMPS, HUMPS], 1)
        first, advice = first.expand(len(outputs), 1, -1), advice.expand(len(outputs), 1, -1)
        start, pull = (
            torch.cat([first, first, to_evidence(first)], 1),
            torch.cat([advice - first, advice - first, to_evidence(advice)], 1),
        )
        return cls(
            chances=torch.cat([on_landmark + odds, in_hump + _HUMP_SHARES.log()], 1).softmax(1),
            landmarks=_landmarks(advice),
            centres=start + 0.5 * offset + (0.5 + 0.5 * weight) * pull,
            widths=NARROWEST + (width - 2).sigmoid(),
        )

    def points(self) -> tuple[Tensor, Tensor]:
        """The answers and their chances, each of shape (members, points, trials)."""
        averaged, added = (self.centres[:, :, None] + self.widths[:, :, None] * _SLICES).split([2, 1], 1)
        shares = (self.chances[:, LANDMARKS:, None] / len(_SLICES)).expand(-1, -1, len(_SLICES), -1).flatten(1, 2)
        answers = torch.cat([self.landmarks, averaged.flatten(1, 2), added[:, 0].tanh() / SHRINK], 1).clamp(-1, 1)
        return answers, torch.cat([self.chances[:, :LANDMARKS], shares], 1)

    def likelihood(self, second: Tensor, step: Tensor) -> Tensor:
        """The chance of the slider's notch at `second`, shape (members, trials)."""
        return (self.chances * (self._below(second + step / 2) - self._below(second - step / 2))).sum(1)

    def _below(self, edge: Tensor) -> Tensor:
        edge = edge.expand(len(self.chances), 1, -1)
        # What would fall beyond an end of the slider stops there.
        in_scales = torch.where(edge.abs() > 1, 1000 * edge, torch.cat([edge, edge, to_evidence(edge.clamp(-1, 1))], 1))
        return torch.cat([self.landmarks <= edge, ((in_scales - self.centres) / self.widths).sigmoid()], 1)
