"""What someone who stopped early has been told and shown. Their last page and a debrief by message both follow it."""

from itertools import takewhile

from studies.protocol.disclosures import Exposure
from studies.protocol.questions.typed_numbers import percentage
from studies.protocol.run import Run
from studies.protocol.sequence import compile_steps


def exposure_of(run: Run) -> Exposure:
    if not run.design.can_run:
        return Exposure()
    steps, cursor = compile_steps(run.design, run.assignment), (run.page, run.page_step)
    met = [steps[each] for each in takewhile(lambda each: each != cursor, steps)]
    met += [steps[cursor]] if cursor in steps else []
    # A wrong answer to the check moves the cursor back.
    before_check = takewhile(lambda placed: placed.page.kind != "check", steps.values())
    was_told = any(placed.page.kind == "advice" for placed in [*met, *(before_check if run.check_attempts else [])])
    advised = dict.fromkeys(arm for placed in met if (arm := placed.step.advised_in))
    shown_accuracy = "" if run.shown_accuracy is None else percentage(run.shown_accuracy)
    return Exposure(run.arms if was_told else (), tuple(advised), shown_accuracy)
