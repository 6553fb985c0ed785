"""One file gives the same trials through the command, the admin and the API, and by reading it directly."""

import io
import json

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from analysis.errors import InputError
from analysis.tables.trial_table import read_trials, read_trials_from
from studies.models import Study
from studies.services.data.dataset import load_trials
from studies.services.data.export_tables import Export, exported_trials
from studies.services.data.trial_import import store_trials, study_for_import
from tests.support.api import at, member_client

pytestmark = pytest.mark.django_db

LOGS = {
    "slider": ("label,response_1,AI,response_2", ["1,-0.2,0.7,0.4", "0,0.1,,", ",0.1,0.2,0.3"], {"advice": "AI"}, {}),
    "choice": (
        "label,choice_1,confidence_1,AI,choice_2,confidence_2",
        ["A,B,25,C,A,70", "B,B,40,,,", ",A,50,A,A,50"],
        {"advice_choice": "AI"},
        {"confidence_range": "25:100"},
    ),
    "estimate": (
        "truth,estimate_1,AI,estimate_2",
        ["9,1 500,12.5,10", "7,3,,", ",1,2,3"],
        {"advice_estimate": "AI"},
        {},
    ),
}


@pytest.fixture(params=LOGS)
def log(request, tmp_path):
    """An advised trial, one of a hold-out group, one with no label yet, and one of a pilot."""
    header, (advised, held_out, unlabelled), columns, options = LOGS[request.param]
    rows = [f"a,ai,UK,{advised}", f"b,alone,UK,{held_out}", f"a,ai,UK,{unlabelled}", f"c,pilot,UK,{advised}"]
    (path := tmp_path / "log.csv").write_text("\n".join([f"participant,arm,country,{header}", *rows]))
    return request.param, path, columns, options


def by_command(answer_format, path, columns, options, client):
    flags = [f"--column={ours}={theirs}" for ours, theirs in columns.items()]
    flags += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    call_command(
        "import_trials",
        path,
        *flags,
        "--where=arm!=pilot",
        "--drop-incomplete",
        study="log",
        stdout=(said := io.StringIO()),
    )
    return said.getvalue()


def by_admin(answer_format, path, columns, options, client):
    def send(**form):
        table = SimpleUploadedFile(path.name, path.read_bytes())
        return client.post(reverse("admin:import_trials"), form | {"table": table}, follow=True)

    listed = send(list_columns="").context["form"]
    assert not listed.errors and listed["answer_format"].value() == answer_format
    form = {field.name: field.value() or "" for field in listed if field.name != "table"}
    form |= {f"column_{ours}": theirs for ours, theirs in columns.items()} | options
    form |= {"title": "Log", "slug": "log", "kind": "real", "where": "arm!=pilot\r\n"}
    assert "tick “Leave out rows with gaps”" in send(**form).text
    return send(**form | {"drop_incomplete": "on"}).text


def by_api(answer_format, path, columns, options, client):
    study = study_for_import("log")
    form = {"file": SimpleUploadedFile(path.name, path.read_bytes()), "columns": json.dumps(columns)}
    form |= options | {"where": ["arm!=pilot"], "drop_incomplete": "true"}
    receipt = member_client(study).post(at(study, "trials/"), form, format="multipart").json()
    assert (receipt["received"], receipt["added"], sum(receipt["left_out"].values())) == (4, 2, 2)
    return str(receipt)


@pytest.mark.parametrize("route", [by_command, by_admin, by_api])
def test_every_route_stores_what_the_reader_gives_and_counts_the_rest(log, route, admin_client):
    answer_format, path, columns, options = log
    assert "did not meet arm!=pilot" in route(*log, admin_client)
    study = Study.objects.get(slug="log")
    read = read_trials_from(path, columns=columns, where="arm!=pilot", drop_incomplete=True, **options)
    stored = load_trials(study)
    assert study.answer_format == stored.format == answer_format and stored.digest == read.digest
    assert study.primary_outcome == {"choice": "accuracy", "estimate": "error"}.get(answer_format, "log-loss")
    assert stored.left_out == read.left_out
    assert stored.table["country"].to_list() == ["UK", "UK"] and store_trials(study, read) == 0


def test_json_rows_take_any_format_and_columns_of_their_own():
    study = study_for_import("log")
    client = member_client(study)
    row = {"participant": 7, "position": 1, "label": "A", "choice_1": None, "advice_choice": "B", "choice_2": "A"}
    other = {"country": "UK", "label": 3}
    assert (
        client.post(
            at(study, "trials/"), {"trials": [row | {"other": other, "participant": name} for name in (6, 7)]}
        ).json()["added"]
        == 2
    )
    assert load_trials(study).table.select("label", "choice_1", "country", "label (other)").row(0) == (
        "A",
        None,
        "UK",
        "3",
    )
    estimate = {"participant": 8, "position": 1, "truth": 1, "estimate_1": 2, "advice_estimate": 3, "estimate_2": 4}
    assert "holds choices, not estimates" in client.post(at(study, "trials/"), {"trials": [estimate]}).text


def test_a_batch_that_looks_like_another_format_is_stored_as_it_was_given():
    study = study_for_import("log")
    row = {"participant": "a", "label": 1, "response_1": -1, "advice": 0.5, "response_2": 1}
    for rows in ([row | {"position": n} for n in range(4)], [row | {"position": 4, "response_2": 0.3}]):
        assert member_client(study).post(at(study, "trials/"), {"trials": rows}).json()["added"] == len(rows)
        assert load_trials(study).format == ("choice" if len(rows) == 4 else "slider")


def test_other_columns_are_shareable_only_while_they_name_groups_of_people():
    def add(people, **others):
        answers = {"participant": people, "label": 1, "response_1": -0.2, "advice": 0.5, "response_2": 0.3}
        store_trials(study, read_trials(pl.DataFrame(answers | others).write_csv().encode(), "log.csv"))
        return [
            {column.name for column in Export(study, exported_trials(study), restricted).tables["trials"]} & set(others)
            for restricted in (False, True)
        ]

    study, people = study_for_import("log"), list("abcd")
    others = {"country": ["UK", "UK", "US", "US"], "email": [f"{name}@example.org" for name in people], "key": "none"}
    assert add(people, **others) == [{"country"}, {"country", "email"}]
    assert set(load_trials(study).table["email"]) == {"(held by one person)"}
    assert add(["e"], country="I live above the bakery in Marker Street, in the UK") == [set(), {"country"}]


def test_a_choice_that_contradicts_a_stored_one_is_refused():
    header = b"participant,label,choice_1,advice_choice,choice_2\n"
    store_trials(study := study_for_import("log"), read_trials(header + b"a,A,B,C,A", "log.csv"))
    with pytest.raises(InputError, match="different trial"):
        store_trials(study, read_trials(header + b"a,A,B,C,C", "log.csv"))


def test_rows_that_were_left_out_are_counted_once_as_a_log_grows_and_summed_over_other_files():
    def left_out_after(*labels, person="a"):
        rows = "".join(f"\n{person},{label},-0.1,0.2,0.3" for label in labels)
        text = f"participant,label,response_1,advice,response_2{rows}"
        store_trials(study, read_trials(text.encode(), "log.csv", drop_incomplete=True))
        return load_trials(study).left_out.get("no value in label")

    study = study_for_import("log")
    assert [left_out_after(1, "", ""), left_out_after(1, "", ""), left_out_after(1, 0, "")] == [2, 2, 1]
    assert left_out_after(1, "", person="b") == 2
