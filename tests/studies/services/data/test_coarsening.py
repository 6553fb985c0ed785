import io
import zipfile
from collections import Counter

import openpyxl
import polars as pl
import pytest
from django.contrib.auth.models import Permission
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.tables.trial_table import read_trials
from studies.models import Demographics, Role
from studies.services.data import exports
from studies.services.data.coarsening import IDENTIFYING, coarsened
from studies.services.data.trial_import import store_trials
from tests.support import api
from tests.support.factories import make_member, make_participant, make_study

TYPES = {name: pl.String if name in ("sex", "programming") else pl.Float64 for name in IDENTIFYING}


def shared(*kinds):
    """Takes how many people there are of each kind, and their traits. Returns the rows that would be shared."""
    people = pl.DataFrame([dict.fromkeys(TYPES) | traits for count, traits in kinds for _ in range(count)], TYPES)
    return coarsened(people, IDENTIFYING)


def counted(people, *columns):
    return Counter(people.select(columns).rows())


def test_one_very_old_person_is_neither_named_nor_the_only_one_withheld():
    people = shared((40, {"age": 22, "sex": "male"}), (1, {"age": 87, "sex": "male"}))
    assert counted(people, "sex", "age") == {("male", 25): 36, ("male", None): 5}


def test_a_unique_combination_of_common_values_is_hidden():
    young_men, older_women = {"sex": "male", "age": 24}, {"sex": "female", "age": 55}
    people = shared((20, young_men), (20, older_women), (1, {"sex": "male", "age": 55}))
    assert counted(people, "sex", "age") == {("male", 25): 16, ("male", None): 5, ("female", 55): 20}


def test_a_tiny_study_shares_nothing():
    assert shared((4, {"sex": "male", "age": 30, "education": 6})).unique().rows() == [(None,) * 5]


def test_one_person_who_gave_no_answer_costs_only_four_others_theirs():
    people = shared((50, {"sex": "female"}), (49, {"sex": "male"}), (1, {}))
    assert counted(people, "sex") == {("female",): 46, ("male",): 49, (None,): 5}


def test_a_group_that_can_spare_nobody_goes_whole():
    people = shared((6, {"age": 20}), (5, {"age": 30}), (1, {"age": 87}))
    assert counted(people, "age") == {(25,): 6, (None,): 6}


def test_common_values_are_only_banded():
    traits = {"sex": "male", "age": 39.5, "education": 8, "programming": "no", "socioeconomic_status": 4}
    assert shared((5, traits)).unique().rows() == [("male", 35, 6, "no", 3)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(1, 12),
            st.fixed_dictionaries(
                {
                    "sex": st.sampled_from(["male", "female", None]),
                    "age": st.sampled_from([25, 35, 75, None]),
                    "education": st.sampled_from([4, 6, None]),
                    "programming": st.sampled_from(["yes", "no"]),
                }
            ),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_every_combination_is_shared_and_nothing_is_made_up(kinds):
    people, given = shared(*kinds), [traits for count, traits in kinds for _ in range(count)]
    assert min(Counter(people.rows()).values()) >= min(5, len(given))
    for row, traits in zip(people.to_dicts(), given, strict=True):
        assert all(value in (None, traits.get(name)) for name, value in row.items())


@pytest.fixture
def unusual(study):
    """Twelve young women, one of 87, and someone excluded who would otherwise keep her company."""
    for age in (*range(18, 30), 87):
        Demographics.objects.create(participant=make_participant(study, trials=2), age=age, sex="female")
    Demographics.objects.create(participant=make_participant(study, trials=2, exclusion_reason="Fast"), age=86)
    return study


def csv_tables(study, user, **options):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(exports.csv_archive(study, user, **options))))
    return {name.removesuffix(".csv"): pl.read_csv(archive.read(name)) for name in archive.namelist()}


def test_csv_and_excel_withhold_the_same_ages(unusual):
    viewer = make_member(unusual, Role.VIEWER)
    files = csv_tables(unusual, viewer)
    book = openpyxl.load_workbook(exports.workbook(unusual, viewer))
    sheet = {column[0]: column[1:] for column in book["participants"].iter_cols(values_only=True)}
    assert Counter(files["participants"]["age"]) == Counter(sheet["age"]) == {25: 8, None: 5}
    assert Counter(files["trials"]["age"]) == {25: 16, None: 10}
    assert "25 is 18 to 29" in files["codebook"].filter(table="trials", column="age")["meaning"].item()


def test_the_restricted_export_and_the_api_are_exact(unusual):
    editor = make_member(unusual, Role.EDITOR)
    editor.user_permissions.add(Permission.objects.get(codename="export_restricted"))
    routes = ("participants/", "trials/", "trials/?format=csv")
    assert all(b"87.0" in api.client_of(editor).get(api.at(unusual, route)).getvalue() for route in routes)
    assert 87.0 in csv_tables(unusual, editor, restricted=True)["participants"]["age"]


def test_an_imported_column_about_people_is_coarsened_and_one_about_trials_is_not(db):
    countries = ["UK"] * 10 + ["US"] * 5 + ["FR"] * 5 + ["Tuvalu"]
    rows = [
        f"w{person},{position},{'ab'[person < 3]},{'xy'[person < 3]},1,-0.2,0.5,0.4,{country},{position % 2}"
        for person, country in enumerate(countries)
        for position in (1, 2)
    ]
    header = "participant,position,arm,version,label,response_1,advice,response_2,country,is_hard"
    study = make_study(arms=())
    store_trials(study, read_trials("\n".join([header, *rows]).encode(), "log.csv", scale="signed"))
    trials = csv_tables(study, make_member(study))["trials"]
    assert Counter(trials["country"]) == {"UK": 12, "US": 10, "FR": 10, None: 10}
    assert trials.select("is_hard", "version").null_count().row(0) == (0, 0)
