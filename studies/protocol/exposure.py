"""What someone who stopped early has been told and shown. Their last page and a debrief by message both follow it."""

from studies.protocol.disclosures import Exposure
from studies.protocol.run import Run
from studies.protocol.sequence import has_seen_advice, was_told_of_advice


def exposure_of(run: Run) -> Exposure:
    return Exposure(was_told_of_advice(run), run.assignment.arm if has_seen_advice(run) else None)
