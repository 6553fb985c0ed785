"""The part of the Prolific page that works through its API. It only records what the worker is to do."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from analysis.errors import InputError
from studies.admin.dry_run import LISTED
from studies.models import Study
from studies.models.prolific import MessageState
from studies.services.participation.storage.design_cache import design_of
from studies.services.prolific import debriefs, drafts, sync
from studies.services.prolific.differences import setting_differences, strangers

PATIENCE = timedelta(seconds=45)


class DraftForm(forms.Form):
    description = forms.CharField(
        max_length=5000, widget=forms.Textarea({"rows": 4, "dir": "auto"}), help_text="People read this on Prolific."
    )
    places = forms.IntegerField(min_value=1, max_value=100_000, help_text="Start with a small pilot.")
    known = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, *sent: Any, study: Study) -> None:
        self.study = study
        super().__init__(*sent)
        self.initial = {
            "description": lambda: debriefs.plain_text(design_of(study).texts["welcome"]),
            "places": study.places,
            "known": drafts.made_or_coming(study).count,
        }

    def save(self, request: HttpRequest) -> bool:
        if not self.is_valid():
            return False
        site = f"https://{settings.DOMAIN}" if settings.DOMAIN else request.build_absolute_uri("/").removesuffix("/")
        try:
            drafts.ask_for_draft(self.study, site, user=request.user, **self.cleaned_data)
        except InputError as error:
            self.add_error(None, str(error))
        return not self.errors


def is_overdue(due_at: datetime | None) -> bool:
    return due_at is not None and due_at < timezone.now() - PATIENCE


def number_sent(request: HttpRequest, name: str) -> int:
    try:
        return forms.IntegerField(min_value=0, max_value=2**31).clean(request.POST.get(name))
    except forms.ValidationError:
        raise Http404 from None


def api_context(study: Study) -> dict[str, Any]:
    linked, sound = list(study.prolific_studies.all()), set(drafts.made_or_coming(study))
    counts = (
        sync.submissions_of(study).values("prolific_study", "status").annotate(count=Count("pk")).order_by("status")
    )
    owed, messages = debriefs.debriefs_owed(study), debriefs.messages_of(study)
    unconfirmed = messages.filter(state=MessageState.UNCONFIRMED)
    return {
        "studies": [
            {
                "there": there,
                "counts": [row for row in counts if row["prolific_study"] == there.pk],
                "differences": list(setting_differences(study, there)),
                "is_lost": there not in sound,
            }
            for there in linked
        ],
        "is_stalled": any(is_overdue(there.next_sync_at) for there in linked if there.prolific_id or there.draft),
        "is_public": bool(settings.DOMAIN),
        "approvable": sync.approvable(study).filter(to_approve=False).count(),
        "approving": sync.submissions_of(study).filter(to_approve=True).count(),
        "debriefs_owed": len(owed),
        "debrief_texts": list(dict.fromkeys(owed.values())),
        "debriefs_waiting": messages.filter(state=MessageState.WAITING).count(),
        "debriefs_sent": messages.filter(state=MessageState.SENT).count(),
        "debriefs_unconfirmed": unconfirmed.values_list("participant__pseudonym", flat=True)[:LISTED],
        "strangers": strangers(study)[:LISTED],
        "stranger_count": strangers(study).count(),
    }


def act(request: HttpRequest, study: Study) -> str:
    """Do what a button asks, and say what happens next."""
    match request.POST["action"]:
        case "sync":
            sync.ask_to_sync(study)
            return "HACAL is reading from Prolific."
        case "approve":
            return f"Finishers to be approved: {sync.ask_to_approve(study, request.user):,}."
        case "debrief":
            count = debriefs.ask_to_debrief(study, request.user)
            sync.ask_to_sync(study)
            return f"Debriefs to be sent: {count:,}."
        case "link":
            drafts.link_study(study, request.POST.get("address", ""), request.user)
            return "The Prolific study is linked."
        case "unlink":
            drafts.unlink_study(get_object_or_404(study.prolific_studies, pk=number_sent(request, "key")), request.user)
            return "The Prolific study is no longer linked. Nothing was changed on Prolific."
    raise Http404
