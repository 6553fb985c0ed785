from typing import Any

from studies.admin.page import StudyPage
from studies.models import Feedback
from studies.services.monitoring.progress import STANDINGS, Census, pace
from studies.services.screening.exclusions import is_excluded
from studies.services.screening.flags import flags
from workers.services.heartbeat import worker_alive

LATEST_PROBLEMS = 10


class MonitorPage(StudyPage):
    title = "Monitor"
    template_name = "admin/lab/monitor.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        people, excluded = self.study.participants.counted(), is_excluded(self.study)
        problems = Feedback.objects.filter(participant__in=people).exclude(problem="").select_related("participant")
        return super().get_context_data(
            census=Census(self.study),
            standings=STANDINGS.values(),
            pace=pace(self.study),
            flagged=len(flags(self.study, people.consenting().exclude(excluded))),
            excluded=people.filter(excluded).count(),
            problem_count=problems.count(),
            problems=problems.order_by("-pk")[:LATEST_PROBLEMS],
            worker_alive=worker_alive(),
        )
