from typing import Any

from django.http import HttpRequest, HttpResponse

from studies.admin.page import StudyPage
from studies.models import Role, Study
from studies.models.design import ItemRole
from studies.models.study import Status
from studies.services.access import has_role, studies_for
from studies.services.checklist import checklist
from studies.services.design.status import NEXT_STATUSES, set_status
from studies.services.monitoring.next_step import next_step, with_progress
from studies.services.monitoring.progress import Census
from studies.services.participation.links import entry_path
from workers.admin.finding import finding
from workers.services.validation import count_reused_items, validation_plan


class HomePage(StudyPage):
    template_name = "admin/lab/home.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        study = self.study
        checks = checklist(study)
        return super().get_context_data(
            step=next_step(with_progress(Study.objects.all()).get(pk=study.pk)),
            checks=checks,
            blocked=any(check.blocks for check in checks),
            next_statuses=NEXT_STATUSES[Status(study.status)],
            link=self.request.build_absolute_uri("/").removesuffix("/") + entry_path(study),
            census=Census(study),
            item_count=study.items.filter(role=ItemRole.TEST, is_kept_back=False).count(),
            arms=study.arms.all(),
            validations=studies_for(self.request.user).filter(prediction__source=study).order_by("pk"),
            reused_items=count_reused_items(study) if study.status == Status.DRAFT and validation_plan(study) else 0,
            can_delete=not self.frozen and has_role(self.request.user, study, Role.OWNER),
            **finding(study),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        was_draft = self.study.status == Status.DRAFT
        set_status(self.study, request.POST.get("status", ""), request.user)
        frozen = " Its preregistration is frozen." if was_draft and self.study.registration else ""
        return self.done(f"The study is {self.study.status}.{frozen}")
