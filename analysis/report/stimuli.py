"""The example item is the only stimulus in a report, and it can be taken out of a page that is already built."""

import re

# Users' text is escaped in the page, so it can never spell these.
EXAMPLE = re.compile(rb"<!-- stimuli -->.*?<!-- end of stimuli -->", re.DOTALL)
LEFT_OUT = b"<p>The example item is left out of this copy, because the stimuli are not shared.</p>"


def without_stimuli(page: bytes) -> bytes:
    """report.html without the example item's question, text, picture, options and explanation."""
    return EXAMPLE.sub(LEFT_OUT, page)
