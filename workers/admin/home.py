from typing import Any

from django.http import HttpRequest, HttpResponse

from studies.admin.page import StudyPage
from studies.models import Role, Study
from studies.models.study import Status
from studies.services.access import has_role
from studies.services.checklist import checklist
from studies.services.design.status import NEXT_STATUSES, set_status
from studies.services.monitoring.next_step import next_step, with_progress
from studies.services.monitoring.progress import Census
from studies.services.participation.links import entry_path
from workers.services.current_results import is_out_of_date, latest_result


class HomePage(StudyPage):
    template_name = "admin/lab/home.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        study, result = self.study, latest_result(self.study)
        checks = checklist(study)
        return super().get_context_data(
            step=next_step(with_progress(Study.objects.all()).get(pk=study.pk)),
            checks=checks,
            blocked=any(check.blocks for check in checks),
            next_statuses=NEXT_STATUSES[Status(study.status)],
            link=self.request.build_absolute_uri("/").removesuffix("/") + entry_path(study),
            totals=Census(study).totals,
            item_count=study.items.filter(is_practice=False).count(),
            arms=study.arms.all(),
            result=result,
            out_of_date=result and is_out_of_date(result),
            can_delete=not self.frozen and has_role(self.request.user, study, Role.OWNER),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        set_status(self.study, request.POST.get("status", ""), request.user)
        return self.done(f"The study is {self.study.status}.")
