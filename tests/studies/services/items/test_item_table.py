import io
import zipfile

import polars as pl
import pytest
from django.core.files.storage import default_storage

from analysis.errors import InputError
from studies.services.design.editing import clone_study
from studies.services.items import stimulus_zip
from studies.services.items.editing import replace_items
from studies.services.items.stimulus_zip import StimulusZip
from studies.services.items.table.reader import read_items
from studies.services.items.table.starter import starter_table
from tests.support.factories import make_participant
from tests.support.uploads import digest_in, image_file, send, zip_file

HEADER = "text,option_0,option_1,label,advice\n"
FILES = "file,option_0,option_1,label\n"


def read(table, files=None, scale=None, toward="option_1"):
    return read_items(table.encode(), "items.csv", StimulusZip(zip_file(files)) if files else None, scale, toward)


def items_of(*arguments, **options):
    upload = read(*arguments, **options)
    assert upload.table.problems == []
    return [uploaded.item for uploaded in upload.items]


def stored_files():
    return set(default_storage.listdir("stimuli")[1]) if default_storage.exists("stimuli") else set()


@pytest.mark.parametrize(
    ("scale", "toward", "cells"),
    [
        ("signed", "option_1", ("-0.6", "0.2")),
        ("probability", "option_1", ("0.2", "0.6")),
        ("percent", "option_1", ("20%", "60")),
        ("percent", "option_0", ("80", "40")),
        ("probability", "right", ("0.8", "0.6")),
    ],
)
def test_advice_on_any_stated_scale_ends_up_signed(scale, toward, cells):
    items = items_of(HEADER + "a,No,Yes,0,{}\nb,No,Yes,1,{}".format(*cells), scale=scale, toward=toward)
    assert [item.advice for item in items] == [-0.6, 0.2]


@pytest.mark.parametrize(("scale", "message"), [(None, "Choose the scale"), ("percent", "No advice is above 1%")])
def test_the_scale_is_never_guessed(scale, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + "a,No,Yes,0,0.2\nb,No,Yes,1,0.9", scale=scale)


@pytest.mark.parametrize("labels", [("0", "1"), ("0.0", "1.0"), ("no", " YES"), ("Option 0", "option_1"), ("No", "1")])
def test_a_label_is_an_options_number_or_its_text(labels):
    assert [item.label for item in items_of(HEADER + "a,No,Yes,{},\nb,No,Yes,{},".format(*labels))] == [0, 1]


def test_options_that_are_numbers_are_read_by_text_or_refused_where_that_is_ambiguous():
    assert [item.right_answer for item in items_of(HEADER + "a,1,2,1,\nb,1,2,2,")] == ["1", "2"]
    assert "could be an option's text or its number" in read(HEADER + "a,1,0,1,\nb,1,0,0,").table.problems[0].cause


def test_right_answers_that_are_all_in_one_column_do_not_give_the_label_away():
    table = HEADER + "".join(f"t{n},wrong {n},right {n},1,{0.9 if n % 4 else 0.3}\n" for n in range(20))
    upload = read(table, scale="probability")
    items = [uploaded.item for uploaded in upload.items]
    assert sum(item.label for item in items) == 10 and "give it away" in upload.notes[0]
    assert all(item.right_answer.startswith("right") for item in items)
    assert [item.advice * (2 * item.label - 1) for item in items] == [0.8 if n % 4 else -0.4 for n in range(20)]


def test_one_pair_of_options_gets_one_order_and_keeps_its_base_rate():
    items = items_of(HEADER + "a,Mole,Melanoma,0,\n" * 8 + "b,Melanoma,Mole,0,\n" * 2)
    assert {(item.option_0, item.option_1) for item in items} == {("Mole", "Melanoma")}
    assert [item.label for item in items] == [0] * 8 + [1] * 2


def test_text_and_fields_come_from_files_or_from_the_table():
    files = {"a.txt": "\ufeffCafé\r\nnoir\r\n", "b.json": '{"Price": 1.50, "Age": 49, "Job": null}'}
    table = "file,field: Age,Field: State,option_0,option_1,label\na.txt,,,N,Y,0\nb.json,,,N,Y,1\n,30,Ohio,N,Y,1"
    assert [(item.kind, item.text, item.fields) for item in items_of(table, files)] == [
        ("text", "Café\nnoir", []),
        ("fields", "", [["Price", "1.50"], ["Age", "49"], ["Job", ""]]),
        ("fields", "", [["Age", "30"], ["State", "Ohio"]]),
    ]


def test_every_problem_is_listed_with_its_row():
    files = {"a/1.png": image_file(), "b/1.png": image_file(), "bad.jpg": "text", "e.txt": "", "l.json": "[1]"}
    files |= {"u.txt": "é".encode("utf-16"), "x.pdf": "x"}
    rows = {
        "1.png,N,Y,0": "could be a/1.png or b/1.png",
        "gone.png,N,Y,0": "is not in the zip",
        "bad.jpg,N,Y,0": "not an image",
        "e.txt,N,Y,0": "nothing to show",
        "l.json,N,Y,0": "one flat record",
        "u.txt,N,Y,0": "UTF-8",
        "x.pdf,N,Y,0": "nor a .txt",
        "a/1.png,N,Y,maybe": "is not 0, 1",
        "b/1.png,Y,y,0": "the same as option_0",
        "b/1.png,N,Y,1": "used twice",
        ",N,Y,1": "nothing to show",
    }
    problems = read(FILES + "\n".join(rows), files).table.problems
    assert [problem.row for problem in problems] == list(range(2, 13))
    assert all(cause in problem.cause for problem, cause in zip(problems, rows.values(), strict=True))


@pytest.mark.parametrize("cell", ["art/café.PNG", "My stimuli/art/Café.png", ".\\art\\café.png", "café.png"])
@pytest.mark.parametrize("stored", ["My stimuli/art/cafe\u0301.png", "My stimuli\\art\\café.png"])
def test_zips_from_macos_and_windows_are_read_through_their_wrapping_folder(stored, cell):
    files = {stored: image_file(), "__MACOSX/My stimuli/art/._café.png": "x", "My stimuli/art/Thumbs.db": "x"}
    assert items_of(f"{FILES}{cell},N,Y,1", files)[0].kind == "image"


def test_names_that_macos_writes_without_the_utf8_flag_are_read():
    archive = zip_file({"cafXX.txt": "noir"}).read().replace(b"cafXX", "café".encode())
    assert list(StimulusZip(io.BytesIO(archive)).files) == ["café.txt"]


@pytest.mark.parametrize("limit", ["MAX_ZIP_BYTES", "MAX_UNPACKED_BYTES", "MAX_FILES", "MAX_FILE_BYTES"])
def test_a_zip_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(stimulus_zip, limit, 1)
    with pytest.raises(InputError, match="the limit of"):
        StimulusZip(zip_file({"a.txt": "one", "b.txt": "two"})).read("a.txt")


def test_faults_of_a_whole_table_or_zip_are_refused_at_once():
    with pytest.raises(InputError, match="can have 5,000 items"):
        read(HEADER + "a,N,Y,0,\n" * 5001)
    with pytest.raises(InputError, match="has no stimuli"):
        read("picture,option_0,option_1,label\na.png,N,Y,0")
    with pytest.raises(InputError, match="needs the zip"):
        read(FILES + "a.png,N,Y,0")
    with pytest.raises(InputError, match="not a zip"):
        StimulusZip(io.BytesIO(zip_file({"a.txt": "one"}).read()[:-30]))
    damaged = io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        archive.writestr("a.txt", "one")
    with pytest.raises(InputError, match="damaged"):
        StimulusZip(io.BytesIO(damaged.getvalue().replace(b"one", b"two"))).read("a.txt")


def test_the_starter_table_takes_folders_for_right_answers(study):
    files = {f"task/{answer}/{n}.txt": "text" for answer in ("cat", "dog", "fox") for n in (10, 2)}
    table = starter_table(study, StimulusZip(zip_file(files)))
    assert pl.read_csv(table)["file"].to_list()[:2] == ["cat/2.txt", "cat/10.txt"]
    assert all(item.name.startswith(item.right_answer) for item in items_of(table.decode(), files))


def test_the_dry_run_stores_nothing_and_only_its_own_files_can_be_confirmed(client, owner, study, at):
    table = b"file,option_0,option_1,label,advice,notes\na.png,N,Y,0,20\nb.png,N,Y,1,30"
    files = {"table": table, "stimuli": zip_file({"a.png": image_file(), "b.png": image_file()}).read()}
    form, before = {"scale": "percent", "toward": "option_1"}, stored_files()
    dry_run = send(client, at("upload"), files, **form)
    assert "right only 50% of the time" in dry_run.text and "never shown: &#x27;notes" in dry_run.text
    form["confirm"] = digest_in(dry_run)
    assert send(client, at("upload"), files | {"table": table.replace(b"20", b"25")}, **form).status_code == 200
    assert (study.items.count(), stored_files()) == (4, before)
    assert send(client, at("upload"), files, **form).url == at("items")
    assert (study.items.count(), len(stored_files() - before)) == (2, 2)


def test_files_go_when_no_item_names_them_and_a_refused_upload_leaves_none(study, django_capture_on_commit_callbacks):
    def upload(study, stimuli):
        uploads = read(FILES + "a.png,N,Y,0\nb.png,N,Y,1", {"a.png": image_file(), "b.png": image_file()}).items
        with django_capture_on_commit_callbacks(execute=True):
            replace_items(study, uploads, StimulusZip(zip_file(stimuli)), None)

    before, sound = stored_files(), {"a.png": image_file(), "b.png": image_file()}
    with pytest.raises(InputError, match=r"b\.png is not an image"):
        upload(study, sound | {"b.png": "broken"})
    assert (stored_files(), study.items.count()) == (before, 4)
    upload(study, sound)
    first, clone = stored_files() - before, clone_study(study, "clone", None)
    upload(study, sound)
    assert first < stored_files()
    upload(clone, sound)
    assert first.isdisjoint(stored_files())
    make_participant(study)
    with pytest.raises(InputError, match="frozen"):
        upload(study, sound)
    assert len(stored_files() - before) == 4


def test_slips_that_are_not_errors_are_pointed_out():
    upload = read(HEADER + "a,No,Yes,0,0.2\nb,No,Yes,0,0.2\nc,No,Yes,0,n/a\nd,No,yes.,Yes,0.9", scale="probability")
    assert [uploaded.item.label for uploaded in upload.items] == [0, 0, 0, 1]
    assert "both 'Yes' and 'yes.'" in upload.notes[0] and "missing for 1 of the items, first item-3" in upload.notes[1]
