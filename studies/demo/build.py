"""The demo studies: real questions, a simulated AI, and simulated people."""

from random import Random

from django.db import transaction

from analysis.errors import InputError
from studies.models import Item, Study
from studies.models.design import ItemRole
from studies.models.study import Kind, Recruitment, Status
from studies.services.changes import changing
from studies.services.design.editing import create_study
from studies.services.design.starting_designs import DEFAULT_DESIGN, starting_design
from studies.services.design.status import set_status
from studies.services.items.generated.pool import PREVIEW_ITEMS, add_generated_items
from studies.services.items.generated.puzzles import Puzzle, as_item, puzzles, shapes
from studies.services.items.generated.simulated_ai import advice_toward_truth
from studies.services.items.kept_back import choose_kept_back

# The demo's AI states this share of the log odds that it should, which makes for a gain that a small study can show.
MODESTY = 0.45
# Enough for a comparison of arms to hold for new items too.
COMPARED_ITEMS = 120
EXPLORING_PEOPLE = 200
PEOPLE_PER_ARM, FEWEST_PEOPLE = 50, 120


@transaction.atomic
def create_demo_study(slug: str = "demo", design: str = DEFAULT_DESIGN) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        if not study.is_simulated:
            raise InputError(f"A real study is already called {slug!r}, so the demo cannot use that name.")
        return study
    explores, arms = design == DEFAULT_DESIGN, starting_design(design).arms
    study = create_study(
        slug,
        "Quick judgements",
        design=design,
        kind=Kind.SIMULATED,
        recruitment=Recruitment.OPEN_LINK,
        places=planned_people(design),
        expected_minutes=8,
        base_pay_cents=0,
        contact="whoever runs this demonstration",
        true_source=f"a simulation: numbers chosen to act like an AI{' that understates its confidence' * explores}",
    )
    if explores:
        _add_large_pool(study)
    else:
        add_generated_items(study, None, COMPARED_ITEMS if len(arms) > 1 else PREVIEW_ITEMS)
    set_status(study, Status.OPEN, None)
    return study


def planned_people(design: str) -> int:
    if design == DEFAULT_DESIGN:
        return EXPLORING_PEOPLE
    return max(PEOPLE_PER_ARM * len(starting_design(design).arms), FEWEST_PEOPLE)


def _add_large_pool(study: Study) -> None:
    questions = puzzles()
    advice = advice_toward_truth(len(questions), MODESTY)
    items = [_item(study, f"puzzle-{n + 1}", puzzle, n % 2, advice[n]) for n, puzzle in enumerate(questions)]
    practice = _item(study, "practice", shapes(12, Random(0), more_circles=True), 1, 0.6)
    practice.role = ItemRole.PRACTICE
    with changing(study, None, "Added the demo's items") as current:
        Item.objects.bulk_create([*items, practice])
        choose_kept_back(current)


def _item(study: Study, name: str, puzzle: Puzzle, label: int, toward_truth: float) -> Item:
    item = as_item(puzzle, label)
    item.study, item.name, item.advice = study, name, toward_truth if label else -toward_truth
    return item
