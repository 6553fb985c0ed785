"""Plan the study that tests an optimised policy, and create it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.stats.power import USUAL_DROPOUT, Plan, plan_study
from studies.admin.page import FormPage
from studies.protocol.money import units
from workers.models import Optimisation
from workers.services.validation import EXTRA_ARMS, create_validation, recruit_cents


class PlanForm(forms.Form):
    dropout = forms.IntegerField(min_value=0, max_value=95, help_text="The percentage of recruits who do not finish.")
    cost = forms.DecimalField(
        label="Cost of each recruit", min_value=0, max_digits=8, decimal_places=2, help_text="Add the platform's fee."
    )
    budget = forms.DecimalField(
        min_value=0, max_digits=12, decimal_places=2, required=False, help_text="Empty for no limit."
    )
    arms = forms.IntegerField(
        min_value=2,
        max_value=2 + len(EXTRA_ARMS),
        help_text="Power is for the optimised arm against the baseline, corrected for this many arms.",
    )

    def plan(self, optimisation: Optimisation) -> Plan:
        given = self.cleaned_data
        return plan_study(
            optimisation.found,
            dropout=given["dropout"] / 100,
            cost_cents=int(given["cost"] * 100),
            budget_cents=None if given["budget"] is None else int(given["budget"] * 100),
            arms=given["arms"],
        )


class ValidationForm(forms.Form):
    slug = forms.SlugField(max_length=50, help_text="The short name in the new study's link.")
    people_per_arm = forms.IntegerField(min_value=2, max_value=10_000, help_text="How many should finish in each arm.")
    extra_arms = forms.MultipleChoiceField(
        choices=EXTRA_ARMS.items(), widget=forms.CheckboxSelectMultiple, required=False
    )


class ValidationPage(FormPage):
    title = "Plan a validation study"
    template_name = "admin/results/validation.html"

    def make_form(self, *sent: Any) -> forms.Form:
        self.optimisation = get_object_or_404(Optimisation, behaviour_model__study=self.study, pk=self.kwargs["pk"])
        usual = {
            "dropout": round(100 * USUAL_DROPOUT),
            "arms": 2,
            "cost": units(recruit_cents(self.study)),
        }
        self.plan_form = PlanForm(self.request.GET or usual)
        self.plan = self.plan_form.plan(self.optimisation) if self.plan_form.is_valid() else None
        form = ValidationForm(*sent)
        form.initial = {
            "slug": f"{self.study.slug[:39]}-validation",
            "people_per_arm": self.plan and self.plan.advised and self.plan.advised.people_per_arm,
        }
        return form

    def submit(self, form: ValidationForm) -> HttpResponse:
        study = create_validation(self.optimisation, user=self.request.user, **form.cleaned_data)
        messages.success(self.request, "Here is the draft of the validation study. Its prediction is on record.")
        return redirect(study)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            found=self.optimisation.found, plan_form=self.plan_form, plan=self.plan, **kwargs
        )
