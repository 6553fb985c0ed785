"""Plan the study that tests an optimised policy, and create it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.report.text.verdicts import policy_verdict
from analysis.stats.power import Terms, plan_study
from studies.admin.page import FormPage
from studies.protocol.wording.money import units
from studies.services.items.editing import MAX_ITEMS
from workers.models import Optimisation
from workers.services.current_results import why_out_of_date
from workers.services.reports import study_context
from workers.services.validation import ARM_NAMES, EXTRA_ARMS, ItemSource, create_validation


class PlanForm(forms.Form):
    items = forms.ChoiceField(widget=forms.RadioSelect)
    new_items = forms.IntegerField(
        label="How many new items", min_value=1, max_value=MAX_ITEMS, required=False, help_text="Empty to be advised."
    )
    extra_arms = forms.MultipleChoiceField(
        choices=EXTRA_ARMS.items(),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Each further arm needs its own people, and makes the test of every arm stricter.",
    )
    dropout = forms.IntegerField(min_value=0, max_value=95, help_text="The percentage of recruits who do not finish.")
    cost = forms.DecimalField(
        label="Cost of each recruit", min_value=0, max_digits=8, decimal_places=2, help_text="Add the platform's fee."
    )
    budget = forms.DecimalField(
        min_value=0, max_digits=12, decimal_places=2, required=False, help_text="Empty for no limit."
    )

    def __init__(self, sent: Any, usual: Terms, has_items: bool) -> None:
        start = {
            "items": ItemSource.KEPT_BACK if usual.items else ItemSource.NEW,
            "dropout": round(100 * usual.dropout),
            "cost": units(usual.cost_cents),
        }
        super().__init__(sent or start)
        self.kept_back = usual.items
        choices = dict(ItemSource.choices) | {ItemSource.KEPT_BACK: f"The {usual.items:,} that this study kept back"}
        offered = {ItemSource.KEPT_BACK: usual.items, ItemSource.NEW: True, ItemSource.REUSED: has_items}
        self.fields["items"].choices = [(name, choices[name]) for name in offered if offered[name]]  # type: ignore[attr-defined]
        self.fields["new_items"].widget.attrs["data-when"] = f"items={ItemSource.NEW}"

    def terms(self) -> Terms:
        given = self.cleaned_data
        return Terms(
            dropout=given["dropout"] / 100,
            cost_cents=int(given["cost"] * 100),
            budget_cents=None if given["budget"] is None else int(given["budget"] * 100),
            arms=2 + len(given["extra_arms"]),
            items=self.kept_back if given["items"] == ItemSource.KEPT_BACK else given["new_items"] or 0,
            reuse_items=given["items"] == ItemSource.REUSED,
        )


class ValidationForm(forms.Form):
    slug = forms.SlugField(label="Short name", max_length=50, help_text="It goes in the new study's link.")
    people_per_arm = forms.IntegerField(min_value=2, max_value=10_000, help_text="How many should finish in each arm.")


class ValidationPage(FormPage):
    """The plan is in the page's address, and the draft is made from that, so the two cannot disagree."""

    title = "Plan a validation study"
    template_name = "admin/results/validation.html"

    def make_form(self, *sent: Any) -> forms.Form:
        fitted_here = Optimisation.objects.filter(behaviour_model__study=self.study)
        self.optimisation = get_object_or_404(fitted_here, pk=self.kwargs["pk"])
        self.plan_form = PlanForm(self.request.GET, Terms.of(study_context(self.study)), self.study.items.exists())
        self.terms = self.plan_form.terms() if self.plan_form.is_valid() else None
        self.plan = self.terms and plan_study(self.optimisation.found, self.terms)
        form, earlier = ValidationForm(*sent), self.study.validations.count()
        form.initial = {
            "slug": f"{self.study.slug[:36]}-validation{f'-{earlier + 1}' if earlier else ''}",
            "people_per_arm": self.plan and self.plan.people_at_hand,
        }
        return form

    def submit(self, form: ValidationForm) -> HttpResponse:
        if not self.plan_form.is_valid():
            return self.show(form)
        chosen = {name: self.plan_form.cleaned_data[name] for name in ("extra_arms", "items")}
        study = create_validation(self.optimisation, user=self.request.user, **chosen, **form.cleaned_data)
        messages.success(self.request, "Here is the draft of the validation study. Its prediction is on record.")
        return redirect(study)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        names = ["identity", "fitted", *self.plan_form.cleaned_data.get("extra_arms", [])]
        return super().get_context_data(
            found=self.optimisation.found,
            verdict=policy_verdict(self.optimisation.found),
            plan_form=self.plan_form,
            plan=self.plan,
            out_of_date=why_out_of_date(self.optimisation.result),
            arm_names=[ARM_NAMES.get(name, name) for name in names],
            **kwargs,
        )
