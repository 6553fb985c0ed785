from copy import copy
from typing import Any

from django.db import transaction
from django.http import HttpResponse

from studies.admin.design.screens import Draft, ScreensPage
from studies.admin.forms.answer_format import AnswerFormatForm
from studies.models.conditions import Explanation
from studies.protocol.spec import parse_protocol
from studies.services.design.editing import stop_exploring
from studies.services.design.procedure import Procedure, editing_procedure
from studies.services.items.editing import has_generated_items
from studies.services.items.generated.pool import PREVIEW_ITEMS, add_generated_items, generated_items
from studies.services.items.item_rules import format_of


class AnswerFormatPage(ScreensPage):
    title = "Answers"
    save = "Save the format"

    def make_form(self, *sent: Any) -> AnswerFormatForm:
        return AnswerFormatForm(*sent, study=self.study)

    def draft(self, draft: Draft, form: AnswerFormatForm) -> None:
        procedure = Procedure(self.study.protocol)
        if form.is_bound:
            form.apply_to(procedure.protocol)
            for arm in draft.arms if form.cleaned_data.get("stop_exploring") else []:
                arm.explores = False
        draft.study.protocol = procedure.finished()
        draft.pages = (parse_protocol(draft.study.protocol).blocks[-1].name,)
        if all(item.is_generated or format_of(item) != draft.study.answer_format for item in draft.items):
            # Generating an explanation's image would store a file, which a mere look must not do.
            arms = [copy(arm) for arm in draft.arms]
            for arm in (arm for arm in arms if arm.explanation == Explanation.IMAGE):
                arm.explanation = Explanation.NONE
            draft.items = list(generated_items(draft.study, arms, PREVIEW_ITEMS))

    @transaction.atomic
    def submit(self, form: AnswerFormatForm) -> HttpResponse:
        before = self.study.protocol
        with editing_procedure(self.study, self.request.user) as procedure:
            if form.cleaned_data.get("stop_exploring"):
                stop_exploring(self.study, self.request.user)
            form.apply_to(procedure.protocol)
        if self.study.protocol != before and has_generated_items(self.study):
            add_generated_items(self.study, self.request.user)
        if any(format_of(item) != self.study.answer_format for item in self.study.items.all()[:1]):
            return self.done(
                "The answer format is saved. The present items do not suit it, so upload new ones.", "lab:upload"
            )
        return self.done("The answer format is saved.")
