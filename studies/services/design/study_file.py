"""A study's design and stimuli as one zip. It holds no participants, staff, completion codes or other studies."""

import json
import shutil
import zipfile
from collections.abc import Sequence
from typing import IO, Any, Literal

from django import forms
from django.core.files.storage import default_storage
from django.db import transaction
from pydantic import BaseModel, ConfigDict, ValidationError

from analysis.errors import InputError
from analysis.settings import Settings
from studies.models import Arm, Item, Study
from studies.models.design import ItemRole, StimulusKind
from studies.models.study import default_protocol
from studies.protocol.wording.texts import TEXTS
from studies.services.access import Visitor
from studies.services.changes import refuse_conflicts, values_of
from studies.services.design.arms import save_arm
from studies.services.design.editing import new_study, validate_study
from studies.services.design.study_settings import ARM_FIELDS, COPIED_FIELDS, ITEM_FIELDS, READ_FROM_FILE
from studies.services.items.editing import MAX_ITEMS, UploadedItem, save_items, stored_images
from studies.services.items.item_rules import check_item
from studies.services.items.kept_back import choose_kept_back, spare_items
from studies.services.items.stimuli import check_stimulus, explanation_images
from studies.services.items.stimulus_zip import StimulusZip

DESIGN = "study.json"
VERSION = 2


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ArmRecord(Record):
    name: str
    policy: dict[str, Any]
    weight: int = 1
    noise: float = 0
    explores: bool = False
    is_baseline: bool = False
    levels: dict[str, str] = {}
    timing: str = "after"
    wait_seconds: int = 10
    withhold: str = "none"
    withhold_at: int = 70
    display: str = "marker"
    word_bands: list[tuple[int, str]] = []
    options_shown: int = 1
    explanation: str = "none"
    explanation_column: str = ""
    advice_source: str = ""
    states_accuracy: bool = True
    stated_accuracy: int | None = None
    note: str = ""
    advice_column: str = ""
    item_group: str = ""
    feedback: str = "none"


class ChoiceAdvice(Record):
    option: int
    confidence: float | None = None
    probabilities: list[float] | None = None


class EstimateAdvice(Record):
    estimate: float
    low: float | None = None
    high: float | None = None


class ItemRecord(Record):
    name: str
    kind: StimulusKind
    question: str = ""
    text: str = ""
    fields: list[tuple[str, str]] = []
    image: str = ""
    option_0: str = ""
    option_1: str = ""
    label: int | None = None
    advice: float | None = None
    # Version 1 has this in place of `role`.
    is_practice: bool = False
    role: ItemRole = ItemRole.TEST
    group: str = ""
    options: list[str] = []
    truth: float | None = None
    other_advice: dict[str, float | ChoiceAdvice | EstimateAdvice] = {}
    explanations: dict[str, str | list[str] | list[tuple[str, float]]] = {}
    extra: dict[str, str] = {}
    is_kept_back: bool = False


class StudyRecord(Record):
    """Any other key is a field of `Study`, and the model validates it."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | int | float]

    trials_per_participant: int | None = None
    retrain_every: int | None = None
    protocol: dict[str, Any] = {}
    texts: dict[str, str] = {}
    analysis_plan: dict[str, Any] = {}
    analysis_settings: Settings = Settings()


class StudyFile(Record):
    # Version 1 lacks only keys that have defaults.
    version: Literal[1, 2]
    study: StudyRecord
    arms: list[ArmRecord]
    items: list[ItemRecord]


def export_study(study: Study, file: IO[bytes], items: Sequence[Item] | None = None) -> None:
    """`items` stand in for the study's own."""
    arms = list(study.arms.values(*ARM_FIELDS))
    if any(arm["policy"] is None for arm in arms):
        raise InputError("This study's trials were imported, so it has no design to export.")
    with zipfile.ZipFile(file, "w") as archive:
        paths: dict[str, str] = {}
        records = [_item_record(item, archive, paths) for item in (study.items.all() if items is None else items)]
        fields = values_of(study, ["slug", *COPIED_FIELDS])
        design = {"version": VERSION, "study": fields, "arms": arms, "items": records}
        archive.writestr(DESIGN, json.dumps(design, indent=2, ensure_ascii=False, default=str), zipfile.ZIP_DEFLATED)


def _item_record(item: Item, archive: zipfile.ZipFile, paths: dict[str, str]) -> dict[str, Any]:
    """Adds the item's images to the archive. `paths` gives the place there of each image so far, by its stored name."""
    images = explanation_images(item.explanations)
    for name in filter(None, [item.image.name, *images.values()]):
        if name not in paths:
            paths[name] = f"stimuli/{len(paths) + 1}.{name.rpartition('.')[2]}"
            with default_storage.open(name) as image, archive.open(paths[name], "w") as member:
                shutil.copyfileobj(image, member)
    explanations = item.explanations | {column: paths[name] for column, name in images.items()}
    return values_of(item, ITEM_FIELDS) | {"image": paths.get(item.image.name or "", ""), "explanations": explanations}


def import_study(file: IO[bytes], user: Visitor | None, slug: str = "") -> Study:
    """A new draft. The file is checked like any other upload, and nothing is stored unless all of it is sound."""
    archive = StimulusZip(file)
    design = _read_design(archive)
    fields: dict[str, Any] = design.study.model_dump(exclude_unset=True) | ({"slug": slug} if slug else {})
    if design.version == 1:
        # That version could not keep items back, so its studies show them all.
        fields.setdefault("kept_back_share", 0)
        fields.setdefault("protocol", _protocol_of_version_1())
    if unknown := fields.keys() - {"slug", *READ_FROM_FILE} | design.study.texts.keys() - TEXTS.keys():
        raise InputError(f"{DESIGN} has settings or texts that are not known: {', '.join(sorted(unknown))}.")
    validate_study(Study(**fields), fields)
    fields |= _as_typed(design.study.model_extra or {})
    uploads = _uploaded_items(design.items, archive)
    with stored_images(uploads, archive), transaction.atomic():
        study = new_study(user, "Imported the study from a file", **fields)
        for arm in design.arms:
            save_arm(Arm(study=study, **arm.model_dump()))
        refuse_conflicts(study)
        save_items(study, uploads)
        _keep_back(study, design.items)
    return study


def _protocol_of_version_1() -> dict[str, Any]:
    """The usual pages, less the one question that was added later."""
    protocol: dict[str, Any] = default_protocol()
    next(page for page in protocol["pages"] if page["name"] == "ratings")["without"] = ["perceived_accuracy"]
    return protocol


def _as_typed(settings: dict[str, Any]) -> dict[str, Any]:
    """Read each setting as its form would. The model alone takes 2.5 places as 2, and a space as a title."""
    fields = forms.fields_for_model(Study, [name for name in settings if name != "slug"])
    typed = {}
    for name, field in fields.items():
        try:
            typed[name] = field.clean(settings[name])
        except forms.ValidationError as error:
            raise InputError(f"{field.label}: {' '.join(error.messages)}") from None
    return typed


def _keep_back(study: Study, records: list[ItemRecord]) -> None:
    """The file's own choice of items stands. If it makes none, they are chosen by the study's share."""
    kept = [record.group for record in records if record.is_kept_back]
    if not kept:
        choose_kept_back(study)
    for groups, most in spare_items(study).items():
        if (marked := sum(group in groups for group in kept)) > most:
            raise InputError(f"The file keeps back {marked:,} items, and its trials leave room to keep back {most:,}.")


def _read_design(archive: StimulusZip) -> StudyFile:
    if DESIGN not in archive.files:
        raise InputError(f"This is not a study file: it has no {DESIGN}.")
    try:
        content = archive.read(DESIGN)
        design = StudyFile.model_validate_json(content)
    except InputError as error:
        raise InputError(f"{DESIGN} {error}") from None
    except ValidationError as error:
        problems = {".".join(map(str, problem["loc"])): problem["msg"] for problem in error.errors()}
        if "version" in problems:
            raise InputError(
                f"The file is not in version 1 or {VERSION} of the format. It may need a newer HACAL."
            ) from None
        place, cause = next(iter(problems.items()))
        raise InputError(f"{DESIGN} is not valid{place and f' at {place}'}: {cause}.") from None
    if "\\u0000" in design.model_dump_json().replace("\\\\", ""):
        raise InputError(f"{DESIGN} holds a NUL character.")
    return design


def _uploaded_items(records: list[ItemRecord], archive: StimulusZip) -> list[UploadedItem]:
    if len(records) > MAX_ITEMS:
        raise InputError(f"A study can have {MAX_ITEMS:,} items.")
    if len({record.name for record in records}) < len(records) or sum(map(_is_practice, records)) > 1:
        raise InputError("Each item needs a name of its own, and only one can be the practice item.")
    return [_uploaded_item(record, archive) for record in records]


def _is_practice(record: ItemRecord) -> bool:
    return record.is_practice or record.role == ItemRole.PRACTICE


def _uploaded_item(record: ItemRecord, archive: StimulusZip) -> UploadedItem:
    item = Item(**record.model_dump(mode="json", exclude={"image", "is_practice"}, exclude_none=True))
    if _is_practice(record):
        item.role = ItemRole.PRACTICE
    try:
        check_stimulus(item)
        path = archive.find(record.image) if item.kind == StimulusKind.IMAGE else ""
    except InputError as error:
        raise InputError(f"The stimulus of the item {item} {error}") from None
    try:
        check_item(item)
    except InputError as error:
        raise InputError(f"Item {item}: {error}") from None
    try:
        paths = {column: archive.find(name) for column, name in explanation_images(item.explanations).items()}
    except InputError as error:
        raise InputError(f"An explanation image of the item {item} {error}") from None
    return UploadedItem(item, path, explanation_paths=paths)
