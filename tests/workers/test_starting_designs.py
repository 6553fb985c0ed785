"""Simulated people take each starting design, and its analysis finds the effect that was planted in them."""

from random import Random
from types import SimpleNamespace

import pytest

from analysis.settings import Settings
from analysis.summary import describe
from studies.demo.build import create_demo_study
from studies.services.data.dataset import load_trials
from studies.services.design.starting_designs import STARTING_DESIGNS
from studies.services.participation import assignment
from tests.support.designs import take
from tests.support.survey import edit
from workers.services.reports import as_randomised, study_context

PEOPLE_PER_ARM = 20
# An arm, and the sign of its effect on the design's primary outcome.
PLANTED = {
    "source": ("expert, stated", 1),
    "confidence-displays": ("no confidence", -1),
    "explanations": ("text", 1),
    "timing": ("no advice", -1),
    "feedback": ("each trial", 1),
    "within-person": ("explained", 1),
    "multiple-choice": ("explained", 1),
    "estimates": ("other people", 1),
}


def test_every_design_that_compares_arms_has_a_planted_effect():
    assert PLANTED.keys() == {name for name, design in STARTING_DESIGNS.items() if len(design.arms) > 1}


@pytest.mark.slow
@pytest.mark.parametrize("design", PLANTED)
def test_the_planted_effect_is_found(db, monkeypatch, design):
    seeded = Random(0)
    monkeypatch.setattr(assignment, "secrets", SimpleNamespace(choice=seeded.choice, randbelow=seeded.randrange))
    planted, sign = PLANTED[design]
    study = create_demo_study(design, design)
    # Other arms would only take time, and the people who count in a real study need no signed header.
    study.arms.filter(is_baseline=False).exclude(name=planted).delete()
    edit(study, kind="real", recruitment="prolific", deck_seed=0)
    for person in range(2 * PEOPLE_PER_ARM):
        take(study, person)
    comparison = describe(load_trials(study), as_randomised(study, Settings()), study_context(study)).comparison
    [effect] = comparison.of(study.primary_outcome)
    assert (effect.arm, comparison.primary_outcome, comparison.randomised) == (planted, study.primary_outcome, True)
    assert effect.estimate * sign > 0 and effect.on_these_items.p_value < 0.05
