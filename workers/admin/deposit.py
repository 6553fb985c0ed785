"""The page that makes a study's public package."""

from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.http import FileResponse

from analysis.errors import InputError
from studies.admin.forms.base import lines
from studies.admin.page import FormPage
from studies.services.data.trial_frames import TrialFrames
from workers.services.deposit.materials import has_design
from workers.services.deposit.package import write_deposit
from workers.services.deposit.readiness import result_to_deposit
from workers.services.deposit.statement import LICENCES, LONGEST_DESCRIPTION, Statement


class DepositForm(forms.Form):
    authors = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}), help_text="One on each line.")
    description = forms.CharField(
        required=False,
        max_length=LONGEST_DESCRIPTION,
        widget=forms.Textarea({"rows": 4}),
        help_text="What the study asked and found, in a few sentences.",
    )
    licence = forms.ChoiceField(
        required=False,
        choices=[("", "None stated"), *((key, licence.name) for key, licence in LICENCES.items())],
        help_text="Without one, others may not be free to reuse the data.",
    )
    shares_stimuli = forms.BooleanField(
        required=False,
        label="The stimuli may be shared",
        help_text="The items' texts, pictures, explanations, questions and other columns. Their names, options, right "
        "answers and advice are always included. Items that were kept back never are.",
    )

    def statement(self) -> Statement:
        given = self.cleaned_data
        authors = tuple(lines(given["authors"]))
        description = given["description"].replace("\r\n", "\n")
        return Statement(authors, description, given["licence"], given.get("shares_stimuli", False))


class DepositPage(FormPage):
    """Viewers may read it. Making a deposit speaks for the lab, so that takes an editor."""

    title = "Deposit"
    template_name = "admin/results/deposit.html"

    def make_form(self, *sent: Any) -> DepositForm:
        form = DepositForm(*sent)
        if not has_design(self.study):
            del form.fields["shares_stimuli"]
        return form

    def submit(self, form: DepositForm) -> FileResponse:
        file = TemporaryFile()  # noqa: SIM115
        write_deposit(self.study, form.statement(), self.request.user, file)
        file.seek(0)
        name = f"{self.study.slug}{'-simulated' * self.study.is_simulated}-deposit.zip"
        return FileResponse(file, as_attachment=True, filename=name)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        try:
            result_to_deposit(self.study)
            obstacle = ""
        except InputError as error:
            obstacle = str(error)
        has_own_questions = bool(TrialFrames(self.study).questionnaires.pages)
        return super().get_context_data(obstacle=obstacle, has_own_questions=has_own_questions, **kwargs)
