from studies.models import AuditEntry, Study
from studies.services.access import Visitor


def log_action(study: Study, user: Visitor | None, action: str) -> None:
    """Record who did what. Name a participant by pseudonym, never by platform id."""
    AuditEntry.objects.create(study=study, username=user.get_username() if user else "", action=action)
