from typing import Any

from django import forms
from django.http import HttpResponse

from studies.admin.forms.study import study_fields
from studies.admin.page import FormPage
from studies.models import Study
from studies.models.study import BonusRule, Recruitment
from studies.services.changes import values_of
from studies.services.design.editing import update_study
from studies.services.participation.links import entry_path
from studies.services.recruiters import other

FIELDS = ("id_parameter", "return_url", "course_credits")
PRESETS = {"sona": "SONA", "connect": "CloudResearch Connect", "custom": "Another"}


def preset_of(study: Study) -> str:
    return "sona" if other.is_sona(study) else "connect" if other.is_connect(study) else "custom"


class RecruiterForm(forms.Form):
    preset = forms.ChoiceField(label="Recruiter", choices=PRESETS, widget=forms.RadioSelect)

    def __init__(self, *sent: Any, study: Study) -> None:
        super().__init__(*sent)
        self.initial = values_of(study, FIELDS) | {"preset": preset_of(study)}
        self.fields |= study_fields(*FIELDS)
        self.fields["id_parameter"].widget.attrs["data-when"] = "preset=custom"
        self.fields["id_parameter"].required = False
        self.fields["return_url"].help_text = (
            "From SONA, paste the client-side completion URL as it is. From Connect, paste the redirect URL. "
            "In any other, {id} stands for the person's id. If empty, finishers get the code for Completed."
        )

    def clean(self) -> None:
        chosen = self.cleaned_data
        match chosen.pop("preset", ""):
            case "sona":
                address = other.sona_return_url(chosen.get("return_url", ""))
                chosen |= {"id_parameter": other.SONA_PARAMETER, "return_url": address}
                if other.SONA_CREDIT_PAGE not in address.lower() or "{id}" not in address:
                    self.add_error("return_url", f"SONA's address has {other.SONA_CREDIT_PAGE} and survey_code= in it.")
            case "connect":
                chosen["id_parameter"] = other.CONNECT_PARAMETERS[0]


class RecruiterPage(FormPage):
    title = "Recruiter"
    template_name = "admin/lab/recruiter.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        link = self.request.build_absolute_uri("/").removesuffix("/") + entry_path(self.study)
        return super().get_context_data(link=link, preset=preset_of(self.study), **kwargs)

    def make_form(self, *sent: Any) -> RecruiterForm:
        return RecruiterForm(*sent, study=self.study)

    def submit(self, form: RecruiterForm) -> HttpResponse:
        changes = form.cleaned_data | {"recruitment": Recruitment.OTHER}
        # The default bonus must not be promised by accident to people who come for credit.
        if to_credit := changes["course_credits"] and not self.study.course_credits:
            changes |= {"base_pay_cents": 0, "bonus_rule": BonusRule.NONE}
        update_study(self.study, self.request.user, **changes)
        return self.done("Saved. The study now gives credit, and no pay or bonus." if to_credit else "Saved.")
