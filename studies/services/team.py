from django.contrib.auth.models import User
from django.db import transaction

from analysis.errors import InputError
from studies.models import Role, Study
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.design.links import Link, end_links_of


@transaction.atomic
def set_role(study: Study, member: User, role: Role | None, user: Visitor | None) -> list[Link]:
    """Add a member or change their role. With no role, remove them, and return the links that end with that."""
    lock_study(study)
    owners = study.memberships.filter(role=Role.OWNER).values_list("user", flat=True)
    if role != Role.OWNER and list(owners) == [member.pk]:
        raise InputError("A study needs an owner. Make someone else an owner first.")
    if role is None:
        study.memberships.filter(user=member).delete()
        log_action(study, user, f"Removed {member} from the team")
        return end_links_of(member, [study], user)
    study.memberships.update_or_create(user=member, defaults={"role": role})
    log_action(study, user, f"Gave {member} the role of {role.label.lower()}")
    return []
