"""What the Overview and the Results say of a study's latest result. They share this, so that they agree."""

from typing import Any

from analysis.records.fitted import Optimisation
from analysis.report.numbers import has_explained_gain
from analysis.report.text.finding import plain_finding
from analysis.report.text.planned import primary_headline, standing_of_plan
from analysis.report.text.verdicts import policy_verdict, validation_verdict
from analysis.stats.findings import Findings
from analysis.stats.validation import Validation
from studies.models import Study
from workers.models import Result
from workers.services.current_results import current_validation, latest_result, why_out_of_date
from workers.services.validation import validation_plan


def findings_in(result: Result | None) -> Findings | None:
    """None for a result of release 0.1.0, which names no format and has too little for the report's sentences."""
    return Findings.model_validate(result.summary) if result and "format" in result.summary else None


def measured_verdict(result: Result) -> str:
    """Of a validation study."""
    return validation_verdict(Validation.model_validate(result.summary["validation"]), findings_in(result))


def finding(study: Study) -> dict[str, Any]:
    """A validation study shows its own test, and never a fit that an earlier release made from its trials."""
    result, is_validation = latest_result(study), validation_plan(study) is not None
    optimisation = result.optimisation if result and not is_validation else None
    found = optimisation.found if optimisation and optimisation.behaviour_model_id else None
    validation = current_validation(study, result)
    findings = findings_in(result) if not is_validation or (validation and validation.verdict) else None
    compared = primary_headline(findings) if findings and not is_validation else ""
    if validation:
        verdict = validation_verdict(validation, findings)
    else:
        verdict = policy_verdict(found, explain=not has_explained_gain(compared)) if found else ""
    return {
        "result": result,
        "out_of_date": result and why_out_of_date(result),
        "plain": plain_finding(findings, validation, found) if findings else [],
        "compared": compared,
        "standing": _standing(findings),
        "in_detail": [*compared.splitlines(), *verdict.splitlines()],
        "needs_care": _needs_care(validation, found),
        "is_validation": is_validation,
        "validation": validation,
        "found": found,
    }


def _standing(findings: Findings | None) -> str:
    if findings is None or findings.comparison is None:
        return ""
    return standing_of_plan(findings.confirmatory, findings.comparison.primary_scope)


def _needs_care(validation: Validation | None, found: Optimisation | None) -> bool:
    """Nothing is coloured as good news, since a gain can come with a harm."""
    if validation:
        return validation.verdict not in ("gain", None)
    return found is not None and (found.verdict == "promising" or found.evidence is None)
