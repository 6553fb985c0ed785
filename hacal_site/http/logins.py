"""Login throttling. One person's mistakes lock out that name at that address, and not the classroom around them."""

from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.db.models import Sum

# A whole address is locked after this many times the failures that lock one name.
CLASS_SIZE = 40


class LoginThrottle(AxesDatabaseHandler):
    def get_failures(self, request: Any, credentials: dict[str, Any] | None = None) -> int:
        recent = AccessAttempt.objects.filter(
            ip_address=request.axes_ip_address, attempt_time__gte=get_cool_off_threshold(request)
        )
        from_address = recent.aggregate(failures=Sum("failures_since_start", default=0))["failures"]
        return max(super().get_failures(request, credentials), from_address // CLASS_SIZE)
