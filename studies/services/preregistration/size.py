"""A study's planned size, in words."""

from studies.models import Study
from studies.protocol.analysis_plan import parse_plan


def size_reasons(study: Study) -> list[str]:
    size = parse_plan(study.analysis_plan).size
    return [f"The smallest effect of interest is {size.smallest_effect:g}."] if size else []
