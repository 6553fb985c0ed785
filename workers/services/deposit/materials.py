"""The study file and the printout, less any stimuli that are not shared."""

import copy
import re
import shutil
from pathlib import Path

from django.core.files.storage import default_storage
from django.urls import reverse

from analysis.errors import InputError
from studies.models import Item, Study
from studies.models.conditions import Explanation, explanation_kind
from studies.models.design import StimulusKind
from studies.protocol.compiled import Design
from studies.services.design.study_file import export_study
from studies.services.participation.storage.design_cache import design_from
from studies.survey.printout import render_portable_printout

STUDY_FILE, PRINTOUT = "materials/study-file.zip", "materials/printout.html"
NOT_SHARED = "[not shared]"


def has_design(study: Study) -> bool:
    """An imported study has only trials."""
    return study.items.exists() and not study.arms.filter(policy__isnull=True).exists()


def write_materials(study: Study, folder: Path, *, shares_stimuli: bool) -> None:
    # Nobody saw the items that were kept back, and a later study can use them only while that stays so.
    items = [item if shares_stimuli else _without_stimulus(item) for item in study.items.filter(is_kept_back=False)]
    public = copy.copy(study)
    public.kept_back_share = 0
    (folder / "materials").mkdir()
    try:
        with (folder / STUDY_FILE).open("wb") as file:
            export_study(public, file, items)
    except FileNotFoundError:
        raise InputError("An item's picture is missing from storage. Restore it, or leave the stimuli out.") from None
    design = design_from(
        public, {arm.pk: arm for arm in study.arms.all()}, items, [e.pk for e in study.keeps_out.all()]
    )
    page = render_portable_printout(design, every_item=shares_stimuli)
    (folder / PRINTOUT).write_text(_with_copied_images(page, design, folder / "materials"), encoding="utf-8")


def _without_stimulus(item: Item) -> Item:
    """Its name, options, right answer and advice stay, since the trials hold them."""
    item.kind, item.text, item.fields, item.image, item.extra = StimulusKind.TEXT, NOT_SHARED, [], "", {}
    item.question = item.question and NOT_SHARED
    item.explanations = {name: NOT_SHARED for name in item.explanations if explanation_kind(name) == Explanation.TEXT}
    return item


def _with_copied_images(page: str, design: Design, folder: Path) -> str:
    """The printout links to images on the server, by addresses that are for participants alone."""
    paths: dict[str, str] = {}
    for name in dict.fromkeys(design.images.values()):
        paths[name] = f"stimuli/{len(paths) + 1}{Path(name).suffix}"
        (folder / "stimuli").mkdir(exist_ok=True)
        with default_storage.open(name) as image, (folder / paths[name]).open("wb") as file:
            shutil.copyfileobj(image, file)
    links = {reverse("survey:image", args=[design.study.slug, key]): paths[name] for key, name in design.images.items()}
    return re.sub(r'(?<=")/[^"<>\s]+(?=")', lambda address: links.get(address[0], address[0]), page)
