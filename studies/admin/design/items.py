from collections import Counter
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from analysis.errors import InputError
from studies.admin.design.screens import Draft, ScreensPage
from studies.admin.dry_run import LISTED, DryRunPage
from studies.admin.forms.item import ItemForm
from studies.admin.forms.items import NormingForm, RewordForm, UploadForm
from studies.admin.page import FormPage, StudyPage
from studies.models import Arm, Item, Role
from studies.models.conditions import ADVICE_COLUMN, Timing
from studies.models.design import ItemRole
from studies.models.study import default_protocol
from studies.protocol.checks.shortfalls import item_shortfalls
from studies.protocol.item_summary import summarise_items
from studies.services.changes import refuse_if_frozen
from studies.services.design.allocation import study_allocation
from studies.services.items.editing import remove_item, replace_items, reword_option, update_item
from studies.services.items.generated.pool import add_generated_items
from studies.services.items.item_rules import check_item
from studies.services.items.norming import apply_norms, norming_studies, read_norms
from studies.services.items.stimuli import explanation_images
from studies.services.items.stimulus_zip import StimulusZip
from studies.services.items.table.reader import read_items
from studies.services.items.table.starter import starter_table


class ItemsPage(StudyPage):
    title = "Items"
    template_name = "admin/lab/items.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        allocation = study_allocation(self.study)
        return super().get_context_data(
            rows=self.page_of(self.study.items.all()),
            trials=sum(allocation.trials_in(block) for block in allocation.plan.blocks if not block.is_training),
            shortfalls=item_shortfalls(allocation),
            **_summaries(allocation.items),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        add_generated_items(self.study, request.user)
        return self.done("Items were generated to suit the design.")


def _summaries(items: Sequence[Item]) -> dict[str, Any]:
    columns = sorted({column for item in items for column in item.other_advice} - {ADVICE_COLUMN})
    roles = Counter(item.role for item in items if item.role != ItemRole.TEST)
    return {
        "summary": summarise_items(items),
        "other_advice": {column: summarise_items(items, column) for column in columns},
        "roles": dict(roles),
        "groups": sorted(Counter(item.group for item in items if item.group).items()),
    }


class ItemPage(ScreensPage):
    title = "Item"
    template_name = "admin/lab/item.html"
    save = "Save the item"

    @cached_property
    def item(self) -> Item:
        return get_object_or_404(self.study.items, pk=self.kwargs["pk"])

    @property
    def explanation_images(self) -> list[str]:
        return list(explanation_images(self.item.explanations))

    def make_form(self, *sent: Any) -> ItemForm:
        return ItemForm(*sent, item=self.item)

    def draft(self, draft: Draft, form: ItemForm) -> None:
        """The item alone, as a trial in a plain block, under the arm that shows the most of it."""
        item = form.edited() if form.is_bound else copy(self.item)
        if item.is_kept_back and (item.image or self.explanation_images):
            raise InputError("This item is kept back, so the survey does not serve its images.")
        item.role, item.is_kept_back = ItemRole.TEST, False
        check_item(item)
        arm = max(
            draft.arms,
            key=lambda arm: (arm.explained_by in item.explanations, arm.timing != Timing.NEVER),
            default=Arm(),
        )
        arm.item_group = ""
        usual = {key: value for key, value in default_protocol().items() if key != "answer_format"}
        draft.study.protocol = self.study.protocol | usual | {"conditions_vary": "between"}
        draft.arms, draft.items, draft.pages = [arm], [item], ("trials",)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "remove" in request.POST:
            if item := self.study.items.filter(pk=kwargs["pk"]).first():
                remove_item(item, request.user)
            return self.done("The item is removed.", "lab:items")
        return super().post(request)

    def submit(self, form: ItemForm) -> HttpResponse:
        update_item(self.item, self.request.user, **form.settings())
        return self.done("The item is saved.", "lab:items")


class RewordPage(FormPage):
    title = "Reword an option"
    template_name = "admin/lab/reword.html"
    role_to_read = Role.EDITOR

    def make_form(self, *sent: Any) -> RewordForm:
        return RewordForm(*sent, study=self.study)

    def submit(self, form: RewordForm) -> HttpResponse:
        count = reword_option(self.study, user=self.request.user, **form.cleaned_data)
        return self.done(f"Reworded on {count:,} of the items.")


class ItemImage(StudyPage):
    """The stimulus or, with ?column=, an explanation."""

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        item = get_object_or_404(self.study.items, pk=kwargs["pk"])
        images = explanation_images(item.explanations) | {"": item.image.name}
        if not (name := images.get(request.GET.get("column", ""))):
            raise Http404
        return FileResponse(default_storage.open(name))


class UploadPage(DryRunPage):
    title = "Upload items"
    template_name = "admin/lab/upload.html"

    def make_form(self, *sent: Any) -> UploadForm:
        form = UploadForm(*sent, study=self.study)
        form.fields["table"].required = "starter" not in self.request.POST
        return form

    def submit(self, form: UploadForm) -> HttpResponseBase:
        refuse_if_frozen(self.study)
        given = form.cleaned_data
        stimuli = StimulusZip(given["stimuli"]) if given["stimuli"] else None
        if "starter" in self.request.POST:
            disposition = content_disposition_header(True, f"{self.study.slug}-items.csv")
            return HttpResponse(
                starter_table(self.study, stimuli), "text/csv", headers={"Content-Disposition": disposition}
            )
        table, scale, toward = given["table"], given.get("scale") or None, given.get("toward", "option_1")
        upload = read_items(table.read(), table.name, stimuli, scale, toward, self.study)
        if upload.table.problems:
            return self.show_dry_run(form, upload.table.problems, upload.table.problem_count)
        if self.is_confirmed(form):
            replace_items(self.study, upload.items, stimuli, self.request.user)
            return self.done(f"Items saved: {len(upload.items):,}.", "lab:items")
        return self.show_dry_run(
            form,
            notes=upload.notes,
            shortfalls=upload.shortfalls,
            item_count=len(upload.items),
            uploads=upload.items[:LISTED],
            replaced=self.study.items.count(),
            **_summaries([uploaded.item for uploaded in upload.items]),
        )


class NormingPage(DryRunPage):
    title = "Advice from a norming study"
    template_name = "admin/lab/norming.html"

    def make_form(self, *sent: Any) -> NormingForm:
        form = NormingForm(*sent)
        form.fields["source"].queryset = norming_studies(self.study, self.request.user)  # type: ignore[attr-defined]
        return form

    def submit(self, form: NormingForm) -> HttpResponseBase:
        refuse_if_frozen(self.study)
        source = form.cleaned_data["source"]
        if self.is_confirmed(form):
            apply_norms(self.study, source, self.request.user)
            return self.done(f"The advice now comes from {source}.", "lab:items")
        norms = read_norms(self.study, source, self.request.user)
        rows = norms.items[:LISTED]
        return self.show_dry_run(form, norms.problems, notes=norms.notes, rows=rows, **_summaries(norms.items))
