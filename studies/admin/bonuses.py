from functools import cached_property
from typing import Any

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from studies.admin.page import ROWS_PER_PAGE, StudyPage
from studies.models import BonusBatch, Role
from studies.services.payment import bonuses


class BonusesPage(StudyPage):
    title = "Bonuses"
    template_name = "admin/lab/bonuses.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        ready, held = bonuses.bonuses_due(self.study)
        batches = self.study.bonus_batches.annotate(people=Count("bonuses"), cents=Sum("bonuses__cents"))
        return super().get_context_data(
            ledger=bonuses.ledger(self.study),
            ready=len(ready),
            held=list(held.items())[:ROWS_PER_PAGE],
            held_count=len(held),
            restored=sum(owed.is_restored for owed in held),
            rows=self.page_of(batches.order_by("-pk")),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        if (verdict := request.POST.get("restored")) in ("paid", "unpaid"):
            bonuses.settle_restored_bonuses(self.study, request.user, paid=verdict == "paid")
            return self.done(f"The restored bonuses are recorded as {verdict}.")
        if pseudonym := request.POST.get("paid"):
            bonuses.release_bonus(self.study, pseudonym, request.user, paid=True)
            return self.done("The bonus is recorded as paid.")
        if pseudonym := request.POST.get("release"):
            batches = [bonuses.release_bonus(self.study, pseudonym, request.user)]
        else:
            batches = bonuses.list_bonuses(self.study, request.user)
        if len(batches) == 1:
            return redirect("lab:bonus_list", self.study.slug, batches[0].pk)
        return self.done(f"There are {len(batches)} new lists below, one for each Prolific study.")


class BonusListPage(StudyPage):
    title = "Bonus list"
    template_name = "admin/lab/bonus_list.html"
    role_to_read = Role.EDITOR

    @cached_property
    def batch(self) -> BonusBatch:
        return get_object_or_404(self.study.bonus_batches, pk=self.kwargs["pk"])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        totals = self.batch.bonuses.aggregate(people=Count("pk"), cents=Sum("cents"))
        lines = "" if self.batch.paid_at else bonuses.paste_text(self.batch)
        return super().get_context_data(batch=self.batch, lines=lines, **totals)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        paid = "paid" in request.POST
        bonuses.mark_paid(self.batch, paid, request.user)
        return self.done("The list is marked as paid.", "lab:bonuses") if paid else redirect(request.path)
