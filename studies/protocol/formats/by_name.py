"""Which answer format a study has."""

from studies.models import Study
from studies.protocol.formats.base import AnswerFormat
from studies.protocol.formats.choice import ChoiceFormat
from studies.protocol.formats.estimate import EstimateFormat
from studies.protocol.formats.settings import ChoiceSettings, EstimateSettings
from studies.protocol.formats.slider import SliderFormat


def format_of(study: Study) -> AnswerFormat:
    match study.answer_format:
        case "choice":
            return ChoiceFormat(ChoiceSettings.model_validate(study.protocol.get("choice", {})))
        case "estimate":
            return EstimateFormat(EstimateSettings.model_validate(study.protocol.get("estimate", {})))
    return SliderFormat()
