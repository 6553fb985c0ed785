"""A study's report: what it needs to know besides the trials, and the archive that it is stored in."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Count, Q
from django.utils.html import format_html

from analysis.records.context import Flow, StudyContext
from analysis.settings import Settings
from studies.models import Arm, Participant, Study
from studies.models.participant import DID_THE_TRIALS, State
from studies.protocol.bonus import recruit_cents
from studies.services.data.dataset import pool_of
from studies.services.items.kept_back import count_kept_back
from studies.services.participation.places import dropped_out
from studies.services.screening.exclusions import excluded_by_rule
from workers.models import Result
from workers.services.conditions import PRESENTATION_FIELDS, conditions_of, design_of
from workers.services.fieldwork.account import fieldwork_of
from workers.services.plans import frozen_plan
from workers.services.validation import count_reused_items, validation_plan

OUT_OF_DATE = (
    '<p role="note" style="padding: 0.6rem 1rem; border: 2px solid #b45309; border-radius: 0.5rem; '
    'background: #fff8e6; color: #1f2328"><strong>This report is out of date:</strong> {}.</p>'
)


def study_context(study: Study) -> StudyContext:
    pool, plan = pool_of(study), validation_plan(study)
    return StudyContext.model_validate(
        {
            "title": study.title if study.title == study.slug else f"{study.title} ({study.slug})",
            "simulated": study.is_simulated,
            "baseline_arm": study.arms.filter(is_baseline=True).values_list("name", flat=True).first(),
            "primary_outcome": study.primary_outcome,
            "primary_scope": study.primary_scope,
            "design": design_of(study, pool),
            "conditions": conditions_of(pool),
            "flow": _flow(pool),
            "validation": plan and plan.model_copy(update={"reused_items": count_reused_items(study)}),
            "plan": frozen_plan(study),
            "kept_back_items": count_kept_back(study),
            # An imported study has no pay of its own to go by.
            "cost_cents": recruit_cents(study) if study.items.exists() else None,
            "currency": study.currency,
        }
    )


def report_context(study: Study) -> StudyContext:
    """With all that the Methods need too, which takes longer to gather."""
    pool = pool_of(study)
    more = {
        "fieldwork": list(filter(None, map(fieldwork_of, pool))),
        "has_imported_trials": Participant.objects.filter(study__in=pool, is_imported=True).exists(),
    }
    return study_context(study).model_copy(update=more)


def as_randomised(study: Study, settings: Settings) -> Settings:
    """Marks the settings randomised if HACAL assigned everyone, and each arm's name means one thing in the pool."""
    pool = pool_of(study)
    arms = list(
        Arm.objects.filter(study__in=pool).values("name", "policy", "noise", "explores", "levels", *PRESENTATION_FIELDS)
    )
    by_name = {arm["name"]: arm for arm in arms}
    imported = Participant.objects.filter(study__in=pool, is_imported=True).exists()
    assigned_here = not imported and all(arm == by_name[arm["name"]] for arm in arms)
    return settings.model_copy(update={"randomised": True}) if assigned_here else settings


def _flow(pool: list[Study]) -> dict[str, Flow]:
    """Each person whom HACAL assigned to an arm, under one fate. A file does not say who dropped out."""
    withdrawn = Q(state=State.WITHDRAWN) | Q(consent_revoked=True)
    # Someone who left early is a dropout, whatever rule they also broke.
    by_rule = Q(pk__in=[key for study in pool for key in excluded_by_rule(study)]) & DID_THE_TRIALS
    excluded = ~Q(exclusion_reason="") | by_rule
    kept = ~withdrawn & ~excluded
    silent = Q(*(Q(study=study) & dropped_out(study) for study in pool), _connector=Q.OR)
    assigned = Participant.objects.counted().filter(study__in=pool, arm__isnull=False, is_imported=False)
    rows = assigned.values("arm__name").annotate(
        assigned=Count("pk"),
        withdrawn=Count("pk", filter=withdrawn),
        excluded=Count("pk", filter=~withdrawn & excluded),
        completed=Count("pk", filter=kept & DID_THE_TRIALS),
        failed_check=Count("pk", filter=kept & Q(state=State.FAILED_CHECK)),
        dropped_out=Count("pk", filter=kept & silent),
    )
    return {row["arm__name"]: Flow.model_validate(row) for row in rows.order_by("arm__name")}


def report_archive(files: dict[str, bytes]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def report_page(result: Result, out_of_date: str = "") -> bytes:
    """`out_of_date` says why the result is so. The stored page cannot know that, so it is added here."""
    page = ZipFile(BytesIO(result.report)).read("report.html")
    notice = format_html(OUT_OF_DATE, out_of_date) if out_of_date else ""
    return page.replace(b"<body>", b"<body>" + notice.encode(), 1)


def report_download(result: Result, out_of_date: str) -> bytes:
    if not out_of_date:
        return bytes(result.report)
    stored, buffer = ZipFile(BytesIO(result.report)), BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name in stored.namelist():
            archive.writestr(name, report_page(result, out_of_date) if name == "report.html" else stored.read(name))
    return buffer.getvalue()
