from functools import cached_property
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from studies.admin.dry_run import LISTED, DryRunPage
from studies.admin.forms.items import ItemForm, NormingForm, RewordForm, UploadForm
from studies.admin.page import EditPage, FormPage, StudyPage
from studies.models import Item, Role
from studies.protocol.compiled import trials_each
from studies.protocol.item_summary import summarise_items
from studies.services.changes import refuse_if_frozen
from studies.services.checklist import summarised_items
from studies.services.items.editing import remove_item, replace_items, reword_option, update_item
from studies.services.items.item_table import read_items
from studies.services.items.norming import apply_norms, norming_studies, read_norms
from studies.services.items.starter_table import starter_table
from studies.services.items.stimulus_zip import StimulusZip


class ItemsPage(StudyPage):
    title = "Items"
    template_name = "admin/lab/items.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        summary = summarise_items(summarised_items(self.study))
        rows, trials = self.page_of(self.study.items.all()), trials_each(self.study, summary.count)
        return super().get_context_data(rows=rows, summary=summary, trials=trials)


class ItemPage(EditPage):
    title = "Item"
    template_name = "admin/lab/item.html"

    @cached_property
    def item(self) -> Item:
        return get_object_or_404(self.study.items, pk=self.kwargs["pk"])

    def make_form(self, *sent: Any) -> ItemForm:
        form = ItemForm(*sent, item=self.item)
        form.lock([] if self.can_design else form.fields)
        return form

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "remove" in request.POST:
            remove_item(self.item, request.user)
            return self.done("The item is removed.", "lab:items")
        return super().post(request)

    def submit(self, form: ItemForm) -> HttpResponse:
        update_item(self.item, self.request.user, **form.changes)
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
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return FileResponse(get_object_or_404(self.study.items.exclude(image=""), pk=kwargs["pk"]).image.open("rb"))


class UploadPage(DryRunPage):
    title = "Upload items"
    template_name = "admin/lab/upload.html"

    def make_form(self, *sent: Any) -> UploadForm:
        form = UploadForm(*sent)
        form.fields["table"].required = "starter" not in self.request.POST
        return form

    def submit(self, form: UploadForm) -> HttpResponseBase:
        refuse_if_frozen(self.study)
        given = form.cleaned_data
        stimuli = StimulusZip(given["stimuli"]) if given["stimuli"] else None
        if "starter" in self.request.POST:
            disposition = content_disposition_header(True, f"{self.study.slug}-items.csv")
            return HttpResponse(starter_table(stimuli), "text/csv", headers={"Content-Disposition": disposition})
        upload = read_items(
            given["table"].read(), given["table"].name, stimuli, given["scale"] or None, given["toward"]
        )
        if upload.table.problems:
            return self.show_dry_run(form, upload.table.problems, upload.table.problem_count)
        if self.is_confirmed(form):
            replace_items(self.study, upload.items, stimuli, self.request.user)
            return self.done(f"Items saved: {len(upload.items):,}.", "lab:items")
        return self.show_dry_run(
            form,
            notes=upload.notes,
            summary=summarise_items(uploaded.item for uploaded in upload.items),
            uploads=upload.items[:LISTED],
            replaced=self.study.items.count(),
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
        summary = summarise_items(norms.items)
        return self.show_dry_run(form, norms.problems, notes=norms.notes, summary=summary, rows=norms.items[:LISTED])
