"""How a study's trials are shared out as it stands, from which follows what it still lacks."""

from studies.models import Study
from studies.protocol.allocation import Allocation
from studies.protocol.checks.shortfalls import allocation_of


def study_allocation(study: Study) -> Allocation:
    return allocation_of(study, list(study.arms.all()), list(study.items.defer("text", "fields", "extra")))
