"""Sending the debrief, as a message on Prolific, to people who saw altered advice and left before it."""

import re
from collections import defaultdict
from html import unescape

from django.db import transaction
from django.db.models import QuerySet
from django.utils.html import strip_tags

from analysis.errors import InputError
from studies.models import DebriefMessage, ProlificStudy, Study
from studies.models.participant import State
from studies.models.prolific import MessageState
from studies.protocol.exposure import exposure_of
from studies.protocol.run import Run
from studies.protocol.sequence import protocol_of
from studies.protocol.steps.debrief import debrief_of
from studies.protocol.wording.language import speaking
from studies.protocol.wording.language import translate as _
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.participation.places import idle_since
from studies.services.participation.storage.runs import find_run
from studies.services.prolific import client
from studies.services.recruiters.prolific import IN_PROGRESS

LINK = re.compile(r'<a href="([^"]*)"[^>]*>(.*?)</a>')


def messages_of(study: Study) -> QuerySet[DebriefMessage]:
    return DebriefMessage.objects.filter(participant__study=study)


def debriefs_owed(study: Study) -> dict[int, str]:
    """The text for each participant. Nobody is told while Prolific still expects them to finish."""
    left = study.participants.counted().filter(
        state=State.ACTIVE,
        last_seen_at__lt=idle_since(study),
        arm__isnull=False,
        submission__isnull=False,
        debrief_message=None,
    )
    tokens = left.exclude(submission__status__in=IN_PROGRESS).order_by("pk").values_list("token", flat=True)
    with speaking(study.language):
        return {run.id: text for run in map(find_run, tokens) if run and (text := _debrief_text(run))}


def _debrief_text(run: Run) -> str:
    """Empty if the person reached the debrief, saw no advice, or met nothing that it has to put right."""
    exposure = exposure_of(run)
    is_reading_it = any(page.kind == "debrief" and page.name == run.page for page in protocol_of(run.design).pages)
    debrief = debrief_of(run.design, exposure)
    if is_reading_it or not exposure.advised or not debrief["disclosures"]:
        return ""
    opening = _("You began our study “{}”, and left before the page that explains it. Here is what that page says.")
    paragraphs = [
        opening.format(run.design.study.title),
        plain_text(debrief["debrief"]),
        *debrief["disclosures"],
        debrief["contact"],
    ]
    return "\n\n".join(filter(None, paragraphs))


def plain_text(html: str) -> str:
    """A link keeps its address, since a debrief may point to help or to further reading."""
    with_addresses = LINK.sub(r"\2 (\1)", html)
    return "\n\n".join(filter(None, unescape(strip_tags(with_addresses)).splitlines()))


@transaction.atomic
def ask_to_debrief(study: Study, user: Visitor | None) -> int:
    owed = debriefs_owed(lock_study(study))
    if not owed:
        raise InputError("Nobody is owed a debrief.")
    DebriefMessage.objects.bulk_create(DebriefMessage(participant_id=key, text=text) for key, text in owed.items())
    log_action(study, user, f"Asked Prolific to send the debrief to {len(owed):,} of the participants")
    return len(owed)


def send_debriefs(there: ProlificStudy) -> None:
    """A message is marked before the call, and waits again only if it certainly did not go."""
    waiting = DebriefMessage.objects.filter(state=MessageState.WAITING, participant__submission__prolific_study=there)
    by_text = defaultdict(list)
    for key, text in waiting.values_list("pk", "text"):
        by_text[text].append(key)
    for text, keys in by_text.items():
        for start in range(0, len(keys), client.MOST_MESSAGES):
            part = DebriefMessage.objects.filter(pk__in=keys[start : start + client.MOST_MESSAGES])
            if ours := _claim(part):
                _send(there, DebriefMessage.objects.filter(pk__in=ours), text)


@transaction.atomic(durable=True)
def _claim(messages: QuerySet[DebriefMessage]) -> list[int]:
    keys = list(messages.select_for_update().filter(state=MessageState.WAITING).values_list("pk", flat=True))
    messages.filter(pk__in=keys).update(state=MessageState.UNCONFIRMED)
    return keys


def _send(there: ProlificStudy, messages: QuerySet[DebriefMessage], text: str) -> None:
    try:
        client.send_message(there.prolific_id, list(messages.values_list("participant__platform_id", flat=True)), text)
    except client.NotDone:
        messages.update(state=MessageState.WAITING)
        raise
    messages.update(state=MessageState.SENT)


def doubt_restored_debriefs() -> None:
    """Messages that were waiting when a backup was made have probably gone since."""
    DebriefMessage.objects.filter(state=MessageState.WAITING).update(state=MessageState.UNCONFIRMED)
