"""Where one thing has to be named in several places, these tests hold the places together."""

from dataclasses import fields

import pytest

from analysis.data.formats import DEMOGRAPHIC_SCHEMA, DRAW_SCHEMA, SCHEMAS
from analysis.data.interpretation import DISPLAYS
from analysis.tables.demographics import DEMOGRAPHICS
from analysis.tables.trial_rows.gaps import TIMINGS
from analysis.tables.trial_rows.layout import LONGEST
from studies.api.uploads import TrialRow
from studies.models import Demographics, Study, Trial
from studies.models.conditions import Display, Timing
from studies.protocol.conditions.condition import Condition
from studies.protocol.steps.questionnaire import question_sets
from studies.services.data import codebook
from studies.services.design.study_file import ArmRecord, ItemRecord
from studies.services.design.study_settings import ARM_FIELDS, ITEM_FIELDS, SETTINGS


def fields_of(model):
    return {field.name for field in [*model._meta.fields, *model._meta.many_to_many] if not field.primary_key}


def test_every_field_of_a_study_is_declared_as_a_setting():
    names = [setting.name for setting in SETTINGS]
    assert sorted(names) == sorted(fields_of(Study) - {"status", "created_at", "revision", "deck_seed", "staged_at"})


def test_the_study_file_has_every_field_of_an_arm_and_an_item():
    assert set(ArmRecord.model_fields) == set(ARM_FIELDS)
    assert set(ItemRecord.model_fields) == {*ITEM_FIELDS, "image", "is_practice"}


def test_every_demographic_is_asked_stored_read_and_exported():
    sets = question_sets("ai").values()
    asked = {question.name for each in sets if each.model is Demographics for question in each.questions}
    read, exported = ({column.name for column in columns} for columns in (DEMOGRAPHICS, codebook.DEMOGRAPHICS))
    assert set(DEMOGRAPHIC_SCHEMA) == asked == fields_of(Demographics) == read == exported


def test_every_column_of_a_trial_is_in_the_codebook():
    # Training trials have a table of their own, and each of an import's other columns has its own entry.
    exported = {column.source or column.name for column in codebook.TRIAL_COLUMNS}
    assert exported == fields_of(Trial) - {"participant", "is_training", "extra"}


@pytest.mark.parametrize("answer_format", SCHEMAS)
def test_every_column_that_the_analysis_takes_is_exported_and_can_be_uploaded(answer_format):
    columns = [*codebook.TRIAL_COLUMNS, *codebook.ADDED_COLUMNS, *codebook.DEMOGRAPHICS, codebook.PARTICIPANT]
    exported = {column.name: column.dtype for column in columns if column.is_in(answer_format)}
    draws = set(DRAW_SCHEMA) if answer_format == "estimate" else set()
    assert all(exported.get(name) == dtype for name, dtype in SCHEMAS[answer_format].items() if name not in draws)
    assert set(SCHEMAS[answer_format]) <= set(TrialRow.__annotations__)


def test_every_setting_of_a_condition_is_in_the_table_of_arms():
    exported = {column.source or column.name for column in codebook.ARM_COLUMNS}
    assert {field.name for field in fields(Condition)} - exported == {"name", "levels"}


def test_the_reader_knows_every_timing_and_display_and_what_a_trial_can_store():
    assert (set(TIMINGS), set(DISPLAYS)) == (set(Timing.values), set(Display.values))
    assert {name: Trial._meta.get_field(name).max_length for name in LONGEST} == LONGEST
