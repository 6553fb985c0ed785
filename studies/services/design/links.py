"""Links between studies: pooling another study's trials, and keeping out its participants.

A link lets one team learn about another's data, so the other study's owners can see it and end it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from analysis.errors import InputError
from studies.models import Role, Study
from studies.services.access import Visitor, has_role, related_studies
from studies.services.audit import log_action
from studies.services.changes import record_change

# What a study does with another, by the field that links them.
USES = {"pooled_with": "pools the trials", "keeps_out": "keeps out the participants"}


class Link(NamedTuple):
    study: Study
    # A key of `USES`.
    field: str
    source: Study

    def __str__(self) -> str:
        return f"{self.study} {USES[self.field]} of {self.source}"

    @property
    def key(self) -> str:
        return f"{self.field}:{self.study.pk}"

    @property
    def outsiders(self) -> QuerySet[User]:
        """Those on the linking study's team who cannot open the source."""
        team = User.objects.filter(memberships__study=self.study, is_superuser=False)
        return team.exclude(memberships__study=self.source).order_by("username")


def links_to(source: Study) -> list[Link]:
    return [
        Link(study, field, source)
        for field in USES
        for study in Study.objects.filter(**{field: source}).order_by("slug")
    ]


def set_links(study: Study, field: str, chosen: Iterable[Study], user: Visitor | None) -> None:
    """Call this inside `changing`. Any link to a study that this user cannot see is kept."""
    offered, wanted = set(related_studies(study, user)), set(chosen)
    links = getattr(study, field)
    before = set(links.all())
    if wanted - offered - before:
        raise InputError(f"A {study.kind} study can be linked only to other {study.kind} studies that you belong to.")
    links.remove(*offered - wanted)
    links.add(*wanted)
    for source in wanted - before:
        log_action(source, user, f"Made a link: {Link(study, field, source)}")


@transaction.atomic
def end_link(link: Link, user: Visitor | None) -> None:
    getattr(link.study, link.field).remove(link.source)
    record_change(link.study, user, f"Ended a link: {link}")
    log_action(link.source, user, f"Ended a link: {link}")


def end_links_of(member: User, sources: Iterable[Study], user: Visitor | None) -> list[Link]:
    """End the links that would let someone go on learning about studies that they can no longer open."""
    theirs = set(Study.objects.filter(memberships__user=member))
    lost = [source for source in sources if not has_role(member, source, Role.VIEWER)]
    ended = [link for source in lost for link in links_to(source) if link.study in theirs and not _may_stay(link)]
    for link in ended:
        end_link(link, user)
    return ended


def _may_stay(link: Link) -> bool:
    """Keeping out shows no answers, and a validation study depends on it, so it lasts while the teams overlap."""
    team = User.objects.filter(memberships__study=link.study)
    return link.field == "keeps_out" and any(has_role(member, link.source, Role.VIEWER) for member in team)
