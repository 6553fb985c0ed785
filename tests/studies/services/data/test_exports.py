import io
import logging
import zipfile
from itertools import islice

import openpyxl
import polars as pl
import psutil
import pytest
from django.contrib.auth.models import Permission
from django.db import DatabaseError

from analysis.errors import InputError
from analysis.settings import Settings
from analysis.stats.measures import observed
from analysis.tables.trial_table import read_trials
from studies.models import Demographics, Feedback, Study, Trial
from studies.services.data import export_tables, exports
from studies.services.data.dataset import load_trials
from studies.services.monitoring.review import exclude_participant
from studies.services.participation.erasure import erase_participant
from tests.support import api
from tests.support.crowd import add_crowd
from tests.support.factories import make_member, make_participant, make_study

pytestmark = pytest.mark.usefixtures("owner")


@pytest.fixture
def download(client, owner, at):
    def download(format="csv", contents="shareable"):
        if contents == "restricted":
            owner.user_permissions.add(Permission.objects.get(codename="export_restricted"))
        return client.post(at("export"), {"format": format, "contents": contents}).getvalue()

    return download


def unzipped(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return {name.removesuffix(".csv"): files.read(name) for name in files.namelist()}


def tables(archive):
    return {name: pl.read_csv(data, infer_schema=False) for name, data in unzipped(archive).items()}


@pytest.mark.parametrize("contents", ["shareable", "restricted"])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_exported_trial_table_gives_the_same_measures(study, download, format, contents):
    add_crowd(study, 30)
    exclude_participant(study.participants.first(), "Fast", None)
    make_participant(study, trials=3, is_preview=True)
    make_participant(study, trials=3, consent_revoked=True)
    Trial.objects.create(participant=study.participants.all()[1], position=999, label=0, response_1=5)
    file = download(format, contents)
    trials = read_trials(file if format == "xlsx" else unzipped(file)["trials"], f"trials.{format}")
    stored = load_trials(study)
    assert (trials.participants, len(trials), trials["ai_belief"].sum()) == (29, 116, stored["ai_belief"].sum())
    assert (set(trials.table["age"]) == set(stored.table["age"])) == (contents == "restricted")
    assert dict(observed(trials, Settings())) == pytest.approx(dict(observed(stored, Settings())), abs=1e-12)


def test_fresh_ids_join_the_tables_and_follow_no_order_of_arrival(study, download, monkeypatch):
    monkeypatch.setattr(export_tables, "TRIALS_AT_A_TIME", 8)
    for arrival in range(40):
        Demographics.objects.create(participant=make_participant(study, trials=4), ai_belief=arrival / 100)
    first, second = tables(download()), tables(download())
    people = first["participants"]
    assert first["trials"].join(people, on=["participant", "ai_belief"]).height == 160
    assert set(people["participant"]).isdisjoint(second["participants"]["participant"])
    for table in (people, people.sort("participant"), first["trials"]):
        assert abs(table.select(pl.corr(pl.col("ai_belief").cast(float), pl.int_range(pl.len()))).item()) < 0.85


def test_the_codebook_describes_exactly_the_columns_even_with_no_data(download):
    for contents in ("shareable", "restricted"):
        files = tables(download(contents=contents))
        described = files.pop("codebook").select("table", "column").rows()
        assert described == [(name, column) for name, table in files.items() for column in table.columns]


def test_planted_identifiers_are_in_no_shareable_export_api_reply_or_log(client, owner, study, download, at, caplog):
    caplog.set_level(logging.DEBUG)
    ids = {"platform_id": "a1" * 12, "platform_study_id": "b2" * 12, "submission_id": "c3" * 12}
    person = make_participant(study, trials=4, entered_at="2019-03-04T05:06:07Z", **ids)
    person.trials.update(started_at="2019-03-04T05:06:07Z")
    Feedback.objects.create(participant=person, problem="I am Ada Marker")
    other = make_participant(study, trials=4, platform_id="d4" * 12)
    client.post(at("participant", other.pseudonym), {"action": "exclude", "reason": "Brother of Ada Marker"})
    client.get(at("participants"), {"q": person.platform_id})
    client.post(at("participant", person.pseudonym), {"action": "reissue"})
    person.refresh_from_db()
    shared = b"".join([*unzipped(download()).values(), *unzipped(download("xlsx")).values()]).decode()
    replies = [api.client_of(owner).get(api.at(study, route)) for route in ("", "participants/", "trials/", "results/")]
    assert {reply.status_code for reply in replies} == {200}
    restricted = b"".join(unzipped(download(contents="restricted")).values()).decode()
    elsewhere = "".join([*(reply.text for reply in replies), caplog.text, client.get(at("log")).text])
    for marker in (*ids.values(), other.platform_id, "Ada Marker", "2019-03-04"):
        assert marker in restricted and marker not in shared + elsewhere
    assert person.pseudonym not in shared and person.token not in shared + elsewhere + restricted


def test_the_restricted_export_needs_its_permission_and_is_logged(client, owner, study, download, at):
    make_participant(study, trials=2, exclusion_reason="Fast")
    for format in ("csv", "xlsx"):
        assert client.post(at("export"), {"format": format, "contents": "restricted"}).status_code == 403
    files = tables(download(contents="restricted"))
    assert (files["trials"].height, files["excluded_trials"].height) == (0, 2)
    assert study.audit_entries.values_list("username", "action").get() == (
        owner.username,
        "Exported the restricted data as CSV",
    )


def test_text_stays_text_and_numbers_stay_numbers(study, download):
    texts = ["Zoë 😀\nline two", "{=1+1}", "<r>1 < 2</r>", '=HYPERLINK("http://example.org")', "+1", "@sum", "-ish"]
    for number, text in enumerate(texts):
        person = make_participant(study, trials=2, platform_id=f"0012e{number:019}")
        Feedback.objects.create(participant=person, problem=text)
    book = openpyxl.load_workbook(io.BytesIO(download("xlsx", "restricted")))
    people, trials = (
        {column[0].value: column[1:] for column in book[name].columns} for name in ("participants", "trials")
    )
    assert [(cell.value, cell.data_type) for cell in people["problem"]] == [(text, "s") for text in texts]
    assert (people["platform_id"][0].value, trials["response_1"][1].value) == ("0012e" + "0" * 19, -0.63)
    archive = download(contents="restricted")
    assert unzipped(archive)["participants"].startswith(b"\xef\xbb\xbf")
    assert tables(archive)["participants"]["problem"].to_list() == texts[:3] + [f"'{text}" for text in texts[3:]]
    assert tables(archive)["trials"]["response_1"][1] == "-0.63"


def test_an_interrupted_export_never_looks_complete(owner, study, monkeypatch):
    add_crowd(study, 60)
    monkeypatch.setattr(export_tables, "TRIALS_AT_A_TIME", 40)
    whole = export_tables.Export._batches

    def failing(export):
        yield from islice(whole(export), 3)
        raise DatabaseError

    def received(stream):
        blocks = []
        with pytest.raises(DatabaseError):
            blocks.extend(stream)
        return b"".join(blocks)

    monkeypatch.setattr(export_tables.Export, "_batches", failing)
    with pytest.raises(zipfile.BadZipFile):
        unzipped(received(exports.csv_archive(study, owner)))
    with pytest.raises(InputError):
        read_trials(received(exports.trial_csv(study, Trial.objects.all())), "trials.csv")
    with pytest.raises(DatabaseError):
        exports.workbook(study, owner)


def test_more_trials_than_excel_holds_is_a_refusal(client, study, at, monkeypatch):
    make_participant(study, trials=4)
    monkeypatch.setattr(exports, "EXCEL_ROWS", 3)
    assert "Export it as CSV" in client.post(at("export"), {"format": "xlsx"}, follow=True).text


def test_someone_erased_during_an_export_is_left_out_of_the_rest(study, monkeypatch):
    monkeypatch.setattr(export_tables, "TRIALS_AT_A_TIME", 1)
    people = [make_participant(study, trials=2) for _ in range(2)]
    stream = exports.trial_csv(study, Trial.objects.all())
    begun = next(stream) + next(stream)
    erase_participant(people[1])
    assert pl.read_csv(begun + b"".join(stream))["participant"].to_list() == [people[0].pseudonym] * 2


def test_a_norming_study_exports_its_first_answers(study, download):
    Study.objects.update(advice_source="none")
    Trial.objects.create(participant=make_participant(study), position=1, label=0, response_1=-40)
    assert tables(download())["trials"].select("response_1", "response_2").rows() == [("-0.4", None)]


@pytest.mark.slow
def test_a_million_trials_export_whole_in_bounded_memory(tmp_path):
    study, process = make_study(items=100), psutil.Process()
    add_crowd(study, 10_000)
    sizes = [process.memory_info().rss]
    with (tmp_path / "export.zip").open("wb") as file:
        for block in exports.csv_archive(study, make_member(study)):
            file.write(block)
            sizes.append(process.memory_info().rss)
    assert max(sizes) - sizes[0] < 100e6
    with zipfile.ZipFile(tmp_path / "export.zip") as archive, archive.open("trials.csv") as lines:
        assert sum(1 for _ in lines) == 1_000_001
