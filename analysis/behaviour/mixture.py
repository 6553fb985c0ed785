"""Where an activated answer lands: on a landmark of the slider, or in one of two logistic humps.

The landmarks are the advice, either end and the midpoint. Network outputs have shape (members, OUTPUTS, trials), and
answers are in the direction of the first answer.
"""

import torch
from torch import Tensor

HUMPS, LANDMARKS = 2, 4
OUTPUTS = LANDMARKS + 4 * HUMPS
NARROWEST = 0.02
# A hump is stood for by the means of eight equally likely slices of the standard logistic.
_EDGES = torch.linspace(0, 1, 9)
_SLICES = 8 * (torch.xlogy(_EDGES, _EDGES) + torch.xlogy(1 - _EDGES, 1 - _EDGES)).diff()


def points(outputs: Tensor, first: Tensor, advice: Tensor) -> tuple[Tensor, Tensor]:
    """The answers and their chances, each of shape (members, points, trials)."""
    chances, landmarks, centres, widths = _parts(outputs, first, advice)
    spread = (centres[:, :, None] + widths[:, :, None] * _SLICES[:, None]).flatten(1, 2).clamp(-1, 1)
    shares = (chances[:, LANDMARKS:] / len(_SLICES)).repeat_interleave(len(_SLICES), 1)
    return torch.cat([landmarks, spread], 1), torch.cat([chances[:, :LANDMARKS], shares], 1)


def likelihood(outputs: Tensor, first: Tensor, advice: Tensor, second: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
    """The chance of the slider's notch at `second`, and the mean answer, each of shape (members, trials)."""
    chances, landmarks, centres, widths = _parts(outputs, first, advice)
    # What would fall beyond an end of the slider stops there.
    low, high = (torch.where(edge.abs() > 1, 1000 * edge, edge) for edge in (second - step / 2, second + step / 2))
    in_hump = ((high - centres) / widths).sigmoid() - ((low - centres) / widths).sigmoid()
    on_landmark = (low < landmarks) & (landmarks <= high)
    softplus = torch.nn.functional.softplus
    hump_means = widths * (softplus((centres + 1) / widths) - softplus((centres - 1) / widths)) - 1
    chance = (chances * torch.cat([on_landmark, in_hump], 1)).sum(1)
    return chance, (chances * torch.cat([landmarks, hump_means], 1)).sum(1)


def _parts(outputs: Tensor, first: Tensor, advice: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    on_landmark, in_hump, offset, weight, width = outputs.split([LANDMARKS, HUMPS, HUMPS, HUMPS, HUMPS], 1)
    # Landmarks start rare, so that the data has to speak for them.
    chances = torch.cat([on_landmark - 4, in_hump], 1).softmax(1)
    advice = advice.expand(len(outputs), 1, -1)
    end = torch.ones_like(advice)
    landmarks = torch.cat([advice, end, -end, 0 * end], 1)
    centres = first + 0.3 * offset + (0.5 + 0.5 * weight) * (advice - first)
    return chances, landmarks, centres, NARROWEST + (width - 2).sigmoid()
