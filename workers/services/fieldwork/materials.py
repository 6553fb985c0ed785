"""A study's items in numbers, and one of them as an example."""

from base64 import b64encode
from collections import Counter
from typing import Any

from django.core.files.storage import default_storage

from analysis.records.fieldwork import ExampleItem, Materials
from studies.models.conditions import Display, Explanation, Timing, explanation_kind
from studies.models.design import ItemRole
from studies.protocol.compiled import Design, ShownItem
from studies.protocol.conditions.condition import Condition
from studies.protocol.trials.answers import answer_steps
from studies.protocol.trials.examples import example_trial, walk
from studies.services.items.kept_back import count_kept_back
from studies.services.items.stimuli import encode_image

PICTURE_SIDE = 480


def materials_of(design: Design) -> Materials:
    allocation = design.allocation
    names = {item.name for arm in design.arms.values() for item in allocation.items_of(arm)}
    scored = [shown for name, shown in design.items.items() if name in names and shown.item.role == ItemRole.TEST]
    in_all = sum(map(allocation.trials_in, allocation.plan.blocks))
    training = sum(allocation.trials_in(block) for block in allocation.plan.blocks if block.is_training)
    return Materials(
        kinds=Counter(shown.item.kind for shown in scored),
        kept_back=count_kept_back(design.study),
        are_generated=any(shown.item.is_generated for shown in scored),
        trials_each=in_all - training,
        training_trials=training,
        attention_trials=design.trials - in_all,
        example=_example(design, scored[0]) if scored else None,
    )


def _example(design: Design, shown: ShownItem) -> ExampleItem:
    item = shown.item
    columns = dict.fromkeys(arm.explained_by for arm in design.arms.values())
    given = [(explanation_kind(name), item.explanations[name]) for name in columns if item.explanations.get(name)]
    return ExampleItem(
        question=shown.question,
        text=item.text,
        fields=item.fields,
        picture=_picture(item.image.name or ""),
        options=item.choices,
        right_answer=item.right_answer,
        advice=_advice(design, shown),
        explanations=[_in_words(kind, each) for kind, each in given if kind != Explanation.IMAGE],
        explanation_pictures=[_picture(each) for kind, each in given if kind == Explanation.IMAGE],
    )


def _advice(design: Design, shown: ShownItem) -> str:
    """As the AI gave it, before any arm altered it."""
    if (advising := next((arm for arm in design.arms.values() if arm.gives_advice), None)) is None:
        return ""
    plain = Condition("", timing=Timing.TOGETHER, display=Display.PERCENTAGE, advice_column=advising.advice_column)
    trial = example_trial(design, shown, plain, None)
    _, screen = next(walk(design, trial, answer_steps(trial)))
    return screen.context["advice"].lines[0].text


def _in_words(kind: str, explanation: Any) -> str:
    if kind == Explanation.HIGHLIGHTS:
        return f"Highlighted: {'; '.join(explanation)}"
    if kind == Explanation.IMPORTANCE:
        return f"Bars: {'; '.join(f'{name} {size:+.2f}' for name, size in explanation)}"
    return str(explanation)


def _picture(name: str) -> str:
    """A lost file must not keep a lab from its results."""
    if not (name and default_storage.exists(name)):
        return ""
    with default_storage.open(name) as file:
        return b64encode(encode_image(file.read(), PICTURE_SIDE)).decode()
