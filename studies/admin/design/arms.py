from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.data.scale import probability
from analysis.errors import InputError
from analysis.policies.exploration import PERSON_SPREAD, TRIAL_SPREAD, explore
from studies.admin.design.screens import Draft, ScreensPage
from studies.admin.forms.arm import ArmForm, VariationForm, bonus_changes
from studies.admin.forms.factors import LevelsForm, OutlineForm
from studies.admin.page import EditPage, StudyPage
from studies.models import Arm, Role
from studies.protocol.checks.conflicts import MAX_ARMS
from studies.protocol.checks.shortfalls import arm_shortfalls, item_shortfalls
from studies.protocol.conditions.condition import Condition
from studies.services.changes import values_of
from studies.services.design.allocation import study_allocation
from studies.services.design.arms import add_arm, check_arm, choose_baseline, remove_arm, update_arm
from studies.services.design.editing import stop_exploring, update_study
from studies.services.design.factors import factors_of, replace_arms
from studies.services.design.procedure import editing_procedure
from studies.services.design.study_settings import ARM_FIELDS
from studies.services.participation.links import private_path, start_preview

EXAMPLES = (0.1, 0.3, 0.5, 0.8)


class ArmRow(NamedTuple):
    arm: Arm
    # None for an arm of imported trials.
    condition: Condition | None
    # The settings that not every arm shares, in words.
    differences: dict[str, str]


class ArmsPage(StudyPage):
    title = "Arms"
    template_name = "admin/lab/arms.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        arms = list(self.study.arms.all())
        conditions = {arm: Condition.of(arm, self.study) for arm in arms if arm.policy}
        shared = shared_settings(list(conditions.values()))
        rows = [ArmRow(arm, conditions.get(arm), _differences(conditions.get(arm), shared)) for arm in arms]
        reshaping = [each for each in conditions.values() if each.alters_confidence]
        allocation = study_allocation(self.study)
        return super().get_context_data(
            rows=rows,
            shared={name: value for name, value in shared.items() if (name, value) != ("Options shown", "1")},
            reshaping=[(each, [_shown(each, advice) for advice in EXAMPLES]) for each in reshaping],
            examples=probability(EXAMPLES).tolist(),
            has_baseline=any(arm.is_baseline for arm in arms),
            # As pairs, since a template would take a factor called "items" for the method of a dict.
            factors=list(factors_of(arms).items()),
            vary=allocation.vary,
            between_factors=allocation.plan.between_factors,
            shortfalls=arm_shortfalls(allocation) if conditions else [],
            item_shortfalls=item_shortfalls(allocation) if conditions and allocation.items else [],
            max_arms=MAX_ARMS,
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        choose_baseline(self.study, request.POST.get("baseline", ""), request.user)
        return self.done("The baseline is changed. Run the analysis to compare the other arms with it.")


def shared_settings(conditions: list[Condition]) -> dict[str, str]:
    """The settings, in words, on which all the arms that have them agree."""
    values: dict[str, set[str]] = {}
    for condition in conditions:
        for name, value in condition.describe().items():
            values.setdefault(name, set()).add(value)
    return {name: min(words) for name, words in values.items() if len(words) == 1}


def _differences(condition: Condition | None, shared: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in condition.describe().items() if name not in shared} if condition else {}


def _shown(condition: Condition, advice: float) -> list[float]:
    """The probability that the advice is shown as. With exploration, the lowest and the highest."""
    shown, widest = condition.policy.show(advice, 0.0), PERSON_SPREAD + TRIAL_SPREAD
    return probability([explore(shown, -widest), explore(shown, widest)] if condition.explores else [shown]).tolist()


class ArmPage(ScreensPage):
    """Edits an arm, or adds one. With ?like=KEY, the new arm starts as a copy of that one."""

    title = "Arm"
    template_name = "admin/lab/arm.html"
    role_to_read = Role.EDITOR
    save = "Save the arm"

    @cached_property
    def arm(self) -> Arm:
        if "pk" in self.kwargs:
            return get_object_or_404(self.study.arms, pk=self.kwargs["pk"])
        arms = {str(arm.pk): arm for arm in self.study.arms.all()}
        like = arms.get(self.request.GET.get("like", ""), Arm())
        name = next(
            f"arm {n}" for n in range(len(arms) + 1, 2 * len(arms) + 2) if f"arm {n}" not in map(str, arms.values())
        )
        return Arm(study=self.study, **values_of(like, ARM_FIELDS) | {"name": name, "is_baseline": False})

    def make_form(self, *sent: Any) -> ArmForm:
        return ArmForm(*sent, study=self.study, arm=self.arm)

    def draft(self, draft: Draft, form: ArmForm) -> None:
        if self.arm.policy is None:
            raise InputError("This arm came with imported trials, so HACAL does not know what its people saw.")
        draft.arm = copy(self.arm)
        draft.arms = [draft.arm if arm == self.arm else arm for arm in draft.arms] + [draft.arm] * (not self.arm.pk)
        if form.is_bound:
            for row, changes in ((draft.arm, form.settings()), (draft.study, bonus_changes(form))):
                for name, value in changes.items():
                    setattr(row, name, value)
            check_arm(draft.arm, exclude=["is_baseline"])

    def post(self, request: HttpRequest, **kwargs: Any) -> Any:
        if "remove" in request.POST:
            if arm := self.study.arms.filter(pk=kwargs.get("pk", 0)).first():
                remove_arm(arm, request.user)
            return self.done("The arm is removed.", "lab:arms")
        return super().post(request)

    @transaction.atomic
    def submit(self, form: ArmForm) -> HttpResponse:
        update_study(self.study, self.request.user, **bonus_changes(form))
        settings = form.settings()
        if self.arm.pk:
            update_arm(self.arm, self.request.user, **settings)
        elif not any(values_of(arm, settings) == settings for arm in self.study.arms.all()):
            add_arm(self.study, user=self.request.user, **settings)
        return self.done("The arm is saved.", "lab:arms")


class FactorsPage(EditPage):
    """Asks what the factors vary. Once the address says so, asks for their levels."""

    title = "Factors"
    template_name = "admin/lab/factors.html"
    role_to_read = Role.EDITOR
    extra_context = {"max_arms": MAX_ARMS}

    def make_form(self, *sent: Any) -> Any:
        outline = OutlineForm(self.request.GET or ({} if sent else None), study=self.study)
        return LevelsForm(*sent, study=self.study, outlines=outline.outlines()) if outline.is_valid() else outline

    @transaction.atomic
    def submit(self, form: LevelsForm) -> HttpResponse:
        arms = form.arms()
        form.refuse_unseen_changes(arms)
        update_study(self.study, self.request.user, **bonus_changes(form))
        replace_arms(self.study, arms, self.request.user)
        return self.done(f"The factors made {len(arms)} arms.", "lab:arms")


class VariationPage(EditPage):
    title = "Between or within people"
    template_name = "admin/lab/variation.html"
    role_to_read = Role.EDITOR

    def make_form(self, *sent: Any) -> VariationForm:
        return VariationForm(*sent, study=self.study)

    def submit(self, form: VariationForm) -> HttpResponse:
        with editing_procedure(self.study, self.request.user) as procedure:
            if form.cleaned_data.get("stop_exploring"):
                stop_exploring(self.study, self.request.user)
            procedure.protocol |= form.settings()
        return self.done("The way that conditions vary is saved.", "lab:arms")


class Preview(StudyPage):
    role_to_change = Role.VIEWER

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("lab:arms", self.study.slug)

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        return redirect(private_path(start_preview(self.study, get_object_or_404(self.study.arms, pk=pk))))
