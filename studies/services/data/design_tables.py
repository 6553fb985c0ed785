"""The exported tables that describe a study's design: its arms, its items and its questions."""

import json
from typing import Any

import polars as pl

from studies.models import Arm, Item
from studies.models.design import ItemRole
from studies.protocol.conditions.condition import Condition
from studies.services.data import codebook
from studies.services.data.codebook import Column
from studies.services.data.trial_frames import TrialFrames

SEPARATOR = " | "


def design_columns(frames: TrialFrames) -> dict[str, list[Column]]:
    added = {column.name: column for column in frames.added_columns(restricted=False)}
    items = [column for column in codebook.ITEM_COLUMNS if column.is_in(frames.format)]
    tables = {
        "items": [*items, *(added[name] for name in frames.item_columns.values())],
        "arms": [*codebook.ARM_COLUMNS, *(added[name] for name in frames.factors.values())],
    }
    return tables | {"questions": codebook.QUESTION_COLUMNS} if frames.questionnaires.pages else tables


def design_tables(frames: TrialFrames) -> dict[str, pl.DataFrame]:
    rows = {
        "items": [_item(item, frames) for item in frames.study.items.exclude(role=ItemRole.PRACTICE)],
        "arms": [_arm(arm, frames) for arm in frames.arms],
        "questions": [
            dict(question)
            | {"page": page, "question": name, "options": SEPARATOR.join(question.options)}
            | dict(zip(("low", "high"), question.range or (None, None), strict=True))
            for page, questions in frames.questionnaires.pages.items()
            for name, question in questions.items()
        ],
    }
    return {
        name: pl.DataFrame(
            {column.name: [row.get(column.name) for row in rows[name]] for column in columns},
            schema={column.name: column.dtype for column in columns},
        )
        for name, columns in design_columns(frames).items()
    }


def _item(item: Item, frames: TrialFrames) -> dict[str, Any]:
    return {
        "item": item.name,
        "option_0": item.option_0,
        "option_1": item.option_1,
        "options": SEPARATOR.join(item.options),
        "kept_back": item.is_kept_back,
        "role": item.role,
        "item_group": item.group,
    } | {column: item.extra.get(name) for name, column in frames.item_columns.items()}


def _arm(arm: Arm, frames: TrialFrames) -> dict[str, Any]:
    """Of an imported arm, only the name is known."""
    row = {"arm": arm.name, "is_baseline": arm.is_baseline}
    if arm.policy is None:
        return row
    condition = Condition.of(arm, frames.study)
    settings = {column.name: getattr(condition, column.source) for column in codebook.ARM_COLUMNS if column.source}
    return (
        row
        | settings
        | {
            "policy": json.dumps(condition.policy.as_dict()),
            "word_bands": SEPARATOR.join(f"{start}%: {words}" for start, words in condition.word_bands),
            **{column: arm.levels.get(name) for name, column in frames.factors.items()},
        }
    )
