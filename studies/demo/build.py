"""The demo study: real questions, a simulated AI, and simulated people."""

import math
from random import Random
from statistics import NormalDist

from django.db import transaction

from analysis.errors import InputError
from analysis.simulation import AI_SEPARATION
from studies.demo.puzzles import Puzzle, puzzles, shapes
from studies.models import Item, Study
from studies.models.design import ItemRole
from studies.models.study import Kind, Recruitment, Status
from studies.services.changes import changing
from studies.services.design.editing import create_study
from studies.services.design.status import set_status
from studies.services.items.kept_back import choose_kept_back
from studies.services.items.stimuli import store_image

# The demo's AI states this share of the log odds that it should, which makes for a gain that a small study can show.
MODESTY = 0.45


@transaction.atomic
def create_demo_study(slug: str = "demo") -> Study:
    if study := Study.objects.filter(slug=slug).first():
        if not study.is_simulated:
            raise InputError(f"A real study is already called {slug!r}, so the demo cannot use that name.")
        return study
    study = create_study(
        slug,
        "Quick judgements",
        kind=Kind.SIMULATED,
        recruitment=Recruitment.OPEN_LINK,
        places=10_000,
        expected_minutes=8,
        base_pay_cents=0,
        contact="whoever runs this demonstration",
        true_source="a simulation: numbers chosen to act like an AI that understates its confidence",
    )
    questions = puzzles()
    advice = _advice_toward_truth(len(questions))
    items = [_item(study, f"puzzle-{n + 1}", puzzle, n % 2, advice[n]) for n, puzzle in enumerate(questions)]
    practice = _item(study, "practice", shapes(12, Random(0), more_circles=True), 1, 0.6)
    practice.role = ItemRole.PRACTICE
    with changing(study, None, "Added the demo's items") as current:
        Item.objects.bulk_create([*items, practice])
        choose_kept_back(current)
    set_status(study, Status.OPEN, None)
    return study


def _advice_toward_truth(count: int) -> list[float]:
    """Evenly spaced quantiles of the simulated AI's advice, from the surest to the most mistaken."""
    impression = NormalDist(AI_SEPARATION)
    quantiles = (impression.inv_cdf(1 - (n + 0.5) / count) for n in range(count))
    return [round(math.tanh(MODESTY * AI_SEPARATION * each), 2) for each in quantiles]


def _item(study: Study, name: str, puzzle: Puzzle, label: int, toward_truth: float) -> Item:
    return Item(
        study=study,
        name=name,
        kind=puzzle.kind,
        question=puzzle.question,
        text=puzzle.text,
        fields=puzzle.fields,
        image=store_image(puzzle.image) if puzzle.image else "",
        option_0=puzzle.wrong if label else puzzle.right,
        option_1=puzzle.right if label else puzzle.wrong,
        label=label,
        advice=toward_truth if label else -toward_truth,
    )
