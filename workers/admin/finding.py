"""What the Overview and the Results say of a study's latest result. They share this, so that they agree."""

from typing import Any

from analysis.report.text.planned import primary_headline
from analysis.stats.findings import Findings
from studies.models import Study
from workers.models import Result
from workers.services.current_results import current_validation, latest_result, why_out_of_date
from workers.services.validation import validation_plan


def compared(result: Result | None) -> str:
    """The report's own sentences on the arms. A result of an earlier release, which names no format, has none."""
    if result is None or "format" not in result.summary:
        return ""
    findings = Findings.model_validate(result.summary)
    assert findings.comparison is not None
    return primary_headline(findings.comparison, findings.confirmatory)


def finding(study: Study) -> dict[str, Any]:
    """A validation study shows its own test, and never a fit that an earlier release made from its trials."""
    result, is_validation = latest_result(study), validation_plan(study) is not None
    optimisation = result.optimisation if result and not is_validation else None
    return {
        "result": result,
        "out_of_date": result and why_out_of_date(result),
        "compared": "" if is_validation else compared(result),
        "is_validation": is_validation,
        "validation": current_validation(study, result),
        "found": optimisation.found if optimisation and optimisation.behaviour_model_id else None,
    }
