"""How far shown advice departs from the AI's own, on a scale that suits exploration, noise and fixed policies alike."""

import numpy as np

from analysis.data.scale import Floats
from analysis.policies.kinds import evidence

# Below about this much evidence the scale turns from logarithmic to linear, so that it can pass the midpoint.
SOFTENING = 0.1


def toward_advice(advice: Floats, values: Floats) -> Floats:
    """The values, signed so that positive is on the advice's side."""
    return np.where(advice < 0, -values, values)


def departure(advice: Floats, shown: Floats) -> Floats:
    """About the log of the factor on the advice's log odds. Positive is bolder, and 0 is unchanged."""
    return _log_scale(toward_advice(advice, shown)) - _log_scale(abs(advice))


def confidence_at(advice: Floats, departures: Floats) -> Floats:
    """The inverse of `departure`: what is shown, signed so that positive is on the advice's side."""
    return np.tanh(SOFTENING * np.sinh(_log_scale(abs(advice)) + departures))


def _log_scale(values: Floats) -> Floats:
    return np.arcsinh(evidence(values) / SOFTENING)
