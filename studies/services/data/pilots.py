"""Another study's trials, as the pilot that a size is planned from."""

from django.db.models import Exists, OuterRef, QuerySet

from analysis.records.context import Outcome, StudyContext
from analysis.records.sample_size import Pilot
from analysis.settings import Settings
from analysis.stats.comparing.design import Design
from analysis.stats.sample_size.pilot import measure_pilot
from studies.models import Participant, Study
from studies.services.access import Visitor, related_studies
from studies.services.data.dataset import load_trials


def possible_pilots(study: Study, user: Visitor) -> QuerySet[Study]:
    """Those that the user may see, with trials in the same answer format. Real and simulated studies never mix."""
    answered = Participant.objects.counted().filter(study=OuterRef("pk"), trials_done__gt=0)
    return related_studies(study, user).filter(Exists(answered), protocol__answer_format=study.answer_format)


def pilot_from(source: Study, outcome: Outcome, *, of_change: bool) -> Pilot:
    design = Design.of(load_trials(source), Settings(), StudyContext(simulated=source.is_simulated))
    return measure_pilot(design, outcome, name=source.slug, of_change=of_change)
