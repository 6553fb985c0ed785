from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from studies.admin.page import ROWS_PER_PAGE, StudyPage
from studies.admin.prolific_api import is_overdue, number_sent
from studies.models import BonusBatch, Role
from studies.models.prolific import IN_DOUBT, UNSENT, PayoutState
from studies.services.payment import bonuses
from studies.services.payment.payment_list import has_payment_list, payment_list
from studies.services.prolific import payouts
from studies.services.prolific.drafts import uses_api


class BonusesPage(StudyPage):
    title = "Bonuses"
    template_name = "admin/lab/bonuses.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        ready, held = bonuses.bonuses_due(self.study)
        batches = bonuses.lists_of(self.study).annotate(people=Count("bonuses"), cents=Sum("bonuses__cents"))
        return super().get_context_data(
            ledger=bonuses.ledger(self.study),
            ready=len(ready),
            held=list(held.items())[:ROWS_PER_PAGE],
            held_count=len(held),
            restored=sum(owed.is_restored for owed in held),
            rows=self.page_of(batches.order_by("-pk")),
            has_payment_list=has_payment_list(self.study),
            **self.payout_context(ready),
        )

    def payout_context(self, ready: list[bonuses.Owed]) -> dict[str, Any]:
        shown = Count("batch__bonuses", filter=Q(batch__bonuses__is_on_prolific=True))
        payments = list(payouts.payouts_of(self.study).annotate(shown=shown).order_by("-pk"))
        in_hand = [each for each in payments if each.state in [*UNSENT, *IN_DOUBT] and each.state != PayoutState.PRICED]
        has_api = uses_api(self.study)
        return {
            "has_api": has_api,
            "payments": [(each, payouts.can_be_called_unpaid(each), payouts.missing_ids(each)) for each in payments],
            "payable": sum(map(len, payouts.payable(self.study, ready).values())) if has_api else 0,
            "person_cap": settings.PROLIFIC_PERSON_CAP_CENTS,
            "may_pay": payouts.may_pay(self.request.user, self.study),
            "is_busy": bool(in_hand),
            "is_stalled": any(is_overdue(each.due_at) for each in in_hand),
        }

    def act_on_payout(self, request: HttpRequest) -> HttpResponse:
        payout = get_object_or_404(payouts.payouts_of(self.study), pk=number_sent(request, "payout"))
        if "total" in request.POST:
            payouts.confirm(payout, number_sent(request, "total"), request.user)
            return self.done("The payment is confirmed.")
        if (found := request.POST.get("found")) in ("paid", "unpaid"):
            payouts.settle(payout, request.user, paid=found == "paid")
            return self.done("What you found is recorded.")
        payouts.cancel(payout, request.user)
        return self.done("The payment is cancelled, and its bonuses are due again.")

    def post(self, request: HttpRequest) -> HttpResponse:
        if "payout" in request.POST:
            return self.act_on_payout(request)
        if "payment_list" in request.POST:
            # The byte-order mark tells Excel that the file is UTF-8.
            content = payment_list(self.study, request.user).encode("utf-8-sig")
            download = {"Content-Disposition": f'attachment; filename="{self.study.slug}-payments.csv"'}
            return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=download)
        if "prepare" in request.POST:
            payouts.prepare(self.study, request.user)
            return self.done("HACAL is asking Prolific for its total. Nothing is paid until that is confirmed.")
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
        return self.done(f"There are {len(batches)} new lists below, one for each study or project at the recruiter.")


class BonusListPage(StudyPage):
    title = "Bonus list"
    template_name = "admin/lab/bonus_list.html"
    role_to_read = Role.EDITOR

    @cached_property
    def batch(self) -> BonusBatch:
        return get_object_or_404(bonuses.lists_of(self.study), pk=self.kwargs["pk"])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        totals = self.batch.bonuses.aggregate(people=Count("pk"), cents=Sum("cents"))
        lines = "" if self.batch.paid_at else bonuses.paste_text(self.batch)
        return super().get_context_data(batch=self.batch, lines=lines, **totals)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        paid = "paid" in request.POST
        bonuses.mark_paid(self.batch, paid, request.user)
        return self.done("The list is marked as paid.", "lab:bonuses") if paid else redirect(request.path)
