"""Freezing a study's plan, so that its report can be held to it."""

import hashlib

from analysis.records.fitted import Record
from analysis.records.plan import PlannedContrast
from analysis.settings import Settings
from studies.models import Registration, Study
from studies.protocol.analysis_plan import AnalysisPlan, parse_plan
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.preregistration.contrasts import Contrasts
from studies.services.preregistration.document import render_document


class Commitments(Record):
    """What the document says, in the form that the analysis follows."""

    plan: AnalysisPlan
    outcome: str
    contrasts: list[PlannedContrast]
    contrasts_are_usual: bool
    people: int
    settings: Settings
    pooled_with: list[int]


def sha256_of(document: str) -> str:
    return hashlib.sha256(document.encode()).hexdigest()


def document_of(study: Study) -> str:
    """The frozen document, or else the draft that opening would freeze."""
    return study.registrations.values_list("document", flat=True).first() or render_document(study)


def commitments_of(study: Study) -> Commitments | None:
    stored = study.registrations.values_list("commitments", flat=True).first()
    return None if stored is None else Commitments.model_validate(stored)


def freeze_plan(study: Study, user: Visitor | None) -> None:
    """Call this under the study's lock, and only while nobody has consented. An unchanged plan stays as it is."""
    study = Study.objects.get(pk=study.pk)
    document, earlier, contrasts = render_document(study), study.registration, Contrasts(study)
    if earlier and earlier.document == document:
        return
    committed = Commitments(
        plan=parse_plan(study.analysis_plan),
        outcome=contrasts.outcome,
        contrasts=contrasts.planned,
        contrasts_are_usual=contrasts.are_usual,
        people=study.places,
        settings=Settings.model_validate(study.analysis_settings),
        pooled_with=list(study.pooled_with.values_list("pk", flat=True)),
    )
    added = {"address": earlier.address, "stated_departures": earlier.stated_departures} if earlier else {}
    frozen = Registration.objects.create(
        study=study,
        document=document,
        sha256=sha256_of(document),
        commitments=committed.model_dump(mode="json"),
        **added,
    )
    log_action(study, user, f"Froze {'a new version of ' if earlier else ''}the plan, with SHA-256 {frozen.sha256}")
