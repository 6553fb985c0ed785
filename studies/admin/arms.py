from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.data.scale import probability
from analysis.policies.exploration import PERSON_SPREAD, TRIAL_SPREAD, explore
from analysis.policies.kinds import Policy, parse_policy
from studies.admin.forms.arm import ArmForm
from studies.admin.page import EditPage, StudyPage
from studies.models import Arm, Role
from studies.services.design.arms import add_arm, choose_baseline, remove_arm, update_arm
from studies.services.participation.links import private_path, start_preview

EXAMPLES = (0.1, 0.3, 0.5, 0.8)


class ArmsPage(StudyPage):
    title = "Arms"
    template_name = "admin/lab/arms.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        rows = []
        for arm in self.study.arms.all():
            policy = parse_policy(arm.policy) if arm.policy else None
            explores = arm.explores and self.study.gives_advice
            rows.append((arm, policy, explores, [_shown(policy, explores, advice) for advice in EXAMPLES]))
        return super().get_context_data(
            rows=rows,
            examples=probability(EXAMPLES).tolist(),
            has_baseline=any(arm.is_baseline for arm, *_ in rows),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        choose_baseline(self.study, request.POST.get("baseline", ""), request.user)
        return self.done("The baseline is changed. Run the analysis to compare the other arms with it.")


def _shown(policy: Policy | None, explores: bool, advice: float) -> list[float]:
    """The probability that the advice is shown as. With exploration, the lowest and the highest."""
    if policy is None:
        return []
    shown, widest = policy.show(advice, 0.0), PERSON_SPREAD + TRIAL_SPREAD
    return probability([explore(shown, -widest), explore(shown, widest)] if explores else [shown]).tolist()


class ArmPage(EditPage):
    title = "Arm"
    template_name = "admin/lab/arm.html"
    role_to_read = Role.EDITOR

    @cached_property
    def arm(self) -> Arm:
        return get_object_or_404(self.study.arms, pk=self.kwargs["pk"]) if "pk" in self.kwargs else Arm()

    def make_form(self, *sent: Any) -> ArmForm:
        return ArmForm(*sent, arm=self.arm)

    def post(self, request: HttpRequest, **kwargs: Any) -> Any:
        if "remove" in request.POST and self.arm.pk:
            remove_arm(self.arm, request.user)
            return self.done("The arm is removed.", "lab:arms")
        return super().post(request)

    def submit(self, form: ArmForm) -> HttpResponse:
        if self.arm.pk:
            update_arm(self.arm, self.request.user, **form.values(changed_only=True))
        else:
            add_arm(self.study, user=self.request.user, **form.values(changed_only=False))
        return self.done("The arm is saved.", "lab:arms")


class Preview(StudyPage):
    role_to_change = Role.VIEWER

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("lab:arms", self.study.slug)

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        return redirect(private_path(start_preview(self.study, get_object_or_404(self.study.arms, pk=pk))))
