"""The scales that people give answers and advice on. Applying a policy needs these, so they load no table library."""

from typing import Any, Literal

Scale = Literal["signed", "probability", "percent"]

RANGES: dict[Scale, tuple[int, int]] = {"signed": (-1, 1), "probability": (0, 1), "percent": (0, 100)}


def signed(values: Any, scale: Scale) -> Any:
    """From that scale to ours, of -1 to 1. Takes numpy or polars values."""
    low, high = RANGES[scale]
    return ((values - (high + low) / 2) / ((high - low) / 2)).round(12)


def on_scale(values: Any, scale: Scale) -> Any:
    """The inverse of `signed`."""
    low, high = RANGES[scale]
    return (values * ((high - low) / 2) + (high + low) / 2).round(12)
