"""Whether a study can be deposited as it stands. A deposit's report must be of exactly the data beside it."""

from analysis.errors import InputError
from studies.models import Study
from studies.services.data.dataset import pool_of
from studies.services.data.export_tables import exported_people
from workers.models import Result
from workers.services.current_results import latest_result, why_out_of_date


def result_to_deposit(study: Study) -> Result | None:
    """The study's current result. A norming study gives no advice, so it has none and is deposited without."""
    if not exported_people(study, restricted=False).exists():
        raise InputError("This study has no trials yet, so there is nothing to deposit.")
    if not study.gives_advice:
        return None
    if others := [member.slug for member in pool_of(study)[1:]]:
        raise InputError(
            f"This study's report also covers the trials of {', '.join(others)}, and a deposit holds one study. "
            "Stop pooling them under Settings, and deposit each study by itself."
        )
    if (result := latest_result(study)) is None:
        raise InputError(f"This study has not been analysed yet. {how_to_analyse(study)}")
    if why := why_out_of_date(result):
        raise InputError(f"The report is out of date: {why}. {how_to_analyse(study)}")
    # Only results that say how they were reached can be recomputed.
    effects = (result.summary.get("comparison") or {}).get("effects", [])
    if "confirmatory" not in result.summary or any(effect.get("adjusted_for") is None for effect in effects):
        raise InputError(f"The report was made by an earlier release of HACAL. {how_to_analyse(study)}")
    return result


def check_subgroups(result: Result, exact_columns: set[str]) -> None:
    """A report that is split by a column prints its values, and so would undo what the data leaves out."""
    for column in (each["column"] for each in result.summary["subgroups"]):
        if column not in exact_columns:
            raise InputError(
                f"The report is split by {column!r}, which this deposit coarsens or leaves out. Under Analysis, "
                "choose another column to report by, or none, and analyse the study again."
            )


def how_to_analyse(study: Study) -> str:
    return f"Analyse it under Analysis, or with `hacal retrain {study.slug} --wait`, and then make the deposit."
