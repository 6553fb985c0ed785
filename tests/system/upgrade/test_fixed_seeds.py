"""For a given seed, the default protocol gives the steps, items, sides and advice that release 0.1.0 gave."""

import json
from pathlib import Path

import pytest

from studies.models import Participant
from tests.support.factories import make_study
from tests.support.survey import edit
from tests.support.walk import enter
from tests.system.upgrade.page_trace import stored_trials, trace_to_end

RUNS = json.loads((Path(__file__).with_name("v0_1_0") / "fixed-seeds.json").read_text())


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run['design']}, {run['seed']}")
def test_a_seed_gives_the_same_run(db, run):
    study = make_study(**run["study"])
    edit(study, study.arms.all(), **{"weight": 1} | run["arm"])
    walker, steps = enter(study), []
    while not walker.participant.arm:
        steps.append(walker.participant.page)
        walker.submit(source=study.advice_source)
    # A run that 0.1.0 began has no hand. Neither has any run of a study that shows every item.
    assert (walker.participant.hand is None) == ("trials_per_participant" not in run["study"])
    Participant.objects.update(seed=run["seed"], hand=None)
    walker.reload()
    assert steps + trace_to_end(walker) == run["steps"]
    assert stored_trials(walker.participant) == run["trials"]
