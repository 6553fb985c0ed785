"""The distribution of an activated answer: a mixture of four point masses and three logistic components.

The point masses are at the advice, the end on the first answer's side, the end on the advice's side, and the midpoint.
Two components lie on the slider's own scale, for people who average. The last is in log odds, for adding evidence.
Network outputs have shape (members, OUTPUTS, trials), and answers are in the direction of the first answer.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

POINT_MASSES, COMPONENTS = 4, 3
OUTPUTS = POINT_MASSES + 4 * COMPONENTS
NARROWEST = 0.02
SHRINK = 0.98  # keeps the ends of the slider at finite log odds
_COMPONENT_SHARES = torch.tensor([0.47, 0.47, 0.06], dtype=torch.float32)[:, None]  # before training
# Each component is approximated by the means of eight equally likely slices of the standard logistic.
_EDGES = torch.linspace(0, 1, 9, dtype=torch.float32)
_SLICES = 8 * (torch.xlogy(_EDGES, _EDGES) + torch.xlogy(1 - _EDGES, 1 - _EDGES)).diff()[:, None]


def to_evidence(answers: Tensor) -> Tensor:
    return (SHRINK * answers).atanh()


def point_mass_odds(advice: Tensor, second: Tensor) -> Tensor:
    """The log odds of each point mass against the components, in these answers. The networks start from them."""
    landed = (_point_masses(advice[None, None]) - second)[0].abs() < 0.005
    return ((landed.sum(1) + 1) / ((~landed.any(0)).sum() + 1)).log()


def _point_masses(advice: Tensor) -> Tensor:
    end = torch.ones_like(advice)
    return torch.cat([advice, end, advice.sign(), 0 * end], 1)


@dataclass(frozen=True)
class Mixture:
    chances: Tensor  # of each point mass, then of each component
    point_masses: Tensor
    centres: Tensor
    widths: Tensor

    @classmethod
    def of(cls, outputs: Tensor, first: Tensor, advice: Tensor, odds: Tensor) -> Self:
        on_point_mass, in_component, offset, weight, width = outputs.split(
            [POINT_MASSES, COMPONENTS, COMPONENTS, COMPONENTS, COMPONENTS], 1
        )
        first, advice = first.expand(len(outputs), 1, -1), advice.expand(len(outputs), 1, -1)
        start, pull = (
            torch.cat([first, first, to_evidence(first)], 1),
            torch.cat([advice - first, advice - first, to_evidence(advice)], 1),
        )
        return cls(
            chances=torch.cat([on_point_mass + odds, in_component + _COMPONENT_SHARES.log()], 1).softmax(1),
            point_masses=_point_masses(advice),
            centres=start + 0.5 * offset + (0.5 + 0.5 * weight) * pull,
            widths=NARROWEST + (width - 2).sigmoid(),
        )

    def points(self) -> tuple[Tensor, Tensor]:
        """The answers and their chances, each of shape (members, points, trials)."""
        averaged, added = (self.centres[:, :, None] + self.widths[:, :, None] * _SLICES).split([2, 1], 1)
        shares = (self.chances[:, POINT_MASSES:, None] / len(_SLICES)).expand(-1, -1, len(_SLICES), -1).flatten(1, 2)
        answers = torch.cat([self.point_masses, averaged.flatten(1, 2), added[:, 0].tanh() / SHRINK], 1).clamp(-1, 1)
        return answers, torch.cat([self.chances[:, :POINT_MASSES], shares], 1)

    def likelihood(self, second: Tensor, step: Tensor) -> Tensor:
        """The chance of the slider's notch at `second`, shape (members, trials)."""
        return (self.chances * (self._below(second + step / 2) - self._below(second - step / 2))).sum(1)

    def _below(self, edge: Tensor) -> Tensor:
        edge = edge.expand(len(self.chances), 1, -1)
        # What would fall beyond an end of the slider stops there.
        in_scales = torch.where(edge.abs() > 1, 1000 * edge, torch.cat([edge, edge, to_evidence(edge.clamp(-1, 1))], 1))
        return torch.cat([self.point_masses <= edge, ((in_scales - self.centres) / self.widths).sigmoid()], 1)
