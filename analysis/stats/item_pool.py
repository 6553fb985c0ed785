"""What the size of an item pool allows. A gain varies far more between items than between people."""

import math

# The share of a new study's items that is kept back for its validation study.
KEPT_BACK_SHARE = 0.33
# A gain in log loss of the size that re-shaping a calibrated AI's confidence can bring.
TYPICAL_GAIN = 0.01
# In the simulated populations, the variance between items of a good policy's gain is about this multiple of the gain.
VARIANCE_PER_GAIN = 0.6
# An effect must be this many standard errors for a two-sided test at the 5% level to find it with 80% power.
STANDARD_ERRORS = 2.8


def smallest_gain(items: int) -> float:
    """The smallest gain in log loss that this many items are likely to show, however many people take part."""
    return STANDARD_ERRORS**2 * VARIANCE_PER_GAIN / items


def items_needed(gain: float = TYPICAL_GAIN) -> int:
    """How many items it takes to show this gain, rounded up to the next fifty."""
    return 50 * math.ceil(smallest_gain(1) / gain / 50)


def what_items_allow(items: int) -> str:
    """Two sentences for staff, about a study that shows this many items. There must be at least one."""
    return (
        f"However many people take part, {items:,} {'item' if items == 1 else 'items'} can show a gain on new items "
        f"only if it is about {smallest_gain(items):+.4f} or more in log loss. "
        f"A typical gain is {TYPICAL_GAIN:+.4f}, which takes about {items_needed():,} items."
    )
