import io
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from analysis.errors import InputError
from analysis.policies.kinds import PRESETS
from studies.models import Study
from studies.services.changes import values_of
from studies.services.design import editing as design
from studies.services.design.arms import add_arm
from studies.services.design.study_file import export_study, import_study
from studies.services.design.study_settings import ARM_FIELDS, COPIED_FIELDS, ITEM_FIELDS
from studies.services.items.stimuli import store_image
from tests.support.factories import make_participant
from tests.support.uploads import image_file, send, zip_file


@pytest.fixture
def study(study):
    add_arm(study, "bolder", PRESETS["paper"], weight=2, noise=0.4)
    changes = {"texts": {"welcome": "Grüß dich 👋"}, "bonus_threshold": Decimal("0.25"), "places": 7}
    design.update_study(study, analysis_settings={"model": "paper"}, **changes)
    study.items.filter(name="item-0").update(kind="image", image=store_image(image_file()), role="practice")
    study.items.filter(name="item-1").update(kind="fields", text="", fields=[["Z", "1"], ["A", "2"]])
    return study


def contents(study):
    return (
        values_of(Study.objects.get(pk=study.pk), COPIED_FIELDS),
        list(study.arms.values(*ARM_FIELDS)),
        list(study.items.values(*ITEM_FIELDS)),
        [item.image.read() for item in study.items.exclude(image="")],
    )


def files_of(study):
    export_study(study, file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_commands_carry_a_design_over_exactly(study, tmp_path):
    call_command("export_study", study.slug, tmp_path / "study.zip")
    call_command("import_study", tmp_path / "study.zip", "--slug", "copy")
    assert contents(Study.objects.get(slug="copy", status="draft")) == contents(study)
    with pytest.raises(CommandError, match="already exists"):
        call_command("import_study", tmp_path / "study.zip")
    with pytest.raises(CommandError, match="no study"):
        call_command("export_study", "unknown", tmp_path / "study.zip")


def test_the_admin_does_the_same_and_the_importer_owns_the_copy(client, owner, study, at):
    file = client.get(at("study_file")).getvalue()
    assert send(client, reverse("admin:studies_study_import"), {"file": file}, slug="copy").status_code == 302
    assert contents(owner.memberships.get(study__slug="copy").study) == contents(study)
    assert "not a zip" in send(client, reverse("admin:studies_study_import"), {"file": b"{}"}).text


def test_the_file_holds_no_participant_or_completion_code(study):
    person, text = make_participant(study), files_of(study)["study.json"].decode()
    assert person.platform_id not in text and study.code_completed not in text


def test_a_file_that_was_unzipped_and_zipped_again_still_imports(study):
    files = {f"my study/{name}": data for name, data in files_of(study).items()}
    assert contents(import_study(zip_file(files), None, "copy")) == contents(study)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(version=3), "newer HACAL"),
        (lambda file: file["study"].update(status="open"), "not known: status"),
        (lambda file: file["study"].update(stated_accuracy=10), "Stated accuracy"),
        (lambda file: file["study"].update(places="many"), "Places"),
        (lambda file: file["study"].update(places=0), "Places must be at least 1"),
        (lambda file: file["study"].update(base_pay_cents=2.5), "whole number"),
        (lambda file: file["study"].update(title=" "), "Title"),
        (lambda file: file["study"].update(bonus_max_cents=3_000_000), "Largest bonus can be at most 1,000"),
        (lambda file: file["study"].update(texts={"consent": "You get {payy}."}), "{payy} is not one of"),
        (lambda file: file["study"].update(texts={"consent": "a" * 20_001}), "at most 20,000"),
        (lambda file: file["study"].update(title="a\x00b"), "NUL"),
        (lambda file: file["study"].update(contact=None), "study.contact"),
        (lambda file: file["study"].update(texts={"consent": 3}), "study.texts.consent"),
        (lambda file: file["study"].update(texts={"consnet": "Terms"}), "consnet"),
        (lambda file: file["study"].update(analysis_settings={"model": "x"}), "analysis_settings"),
        (lambda file: file["arms"][1].update(policy={"kind": "magic"}), "not a valid policy"),
        (lambda file: file["arms"][1].update(name="baseline"), "already exists"),
        (lambda file: file["items"][0].update(image="../../secret_key"), "not in the zip"),
        (lambda file: file["items"][2].update(advice=80), "Item item-2: Advice must be from -1 to 1"),
        (lambda file: file["items"][2].update(name="item-1"), "a name of its own"),
    ],
)
def test_an_unsound_file_is_explained_and_stores_nothing(study, damage, message):
    files = files_of(study)
    damage(content := json.loads(files["study.json"]))
    with pytest.raises(InputError, match=message):
        import_study(zip_file(files | {"study.json": json.dumps(content)}), None, "copy")
    assert Study.objects.count() == 1


def test_the_example_in_the_docs_imports(db):
    example = (Path(__file__).parents[4] / "docs/studies.md").read_text().split("```json")[1].split("```")[0]
    study = import_study(zip_file({"study.json": example, "stimuli/1.jpg": image_file()}), None)
    assert (study.slug, study.items.get().right_answer) == ("art", "Baroque")
