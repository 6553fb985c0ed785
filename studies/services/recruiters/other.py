"""Recruiters other than Prolific. Each puts a person's id in the link, and may want them sent back with it."""

import re
from urllib.parse import quote

from studies.models import Study
from studies.models.study import Recruitment

SONA_PARAMETER, SONA_PLACEHOLDER, SONA_CREDIT_PAGE = "id", "%SURVEY_CODE%", "webstudy_credit.aspx"
# Connect adds these to the link by itself. They stand for the person, the project and the person's place in it.
CONNECT_PARAMETERS = ("participantId", "projectId", "assignmentId")
# What a recruiter should have replaced: %SURVEY_CODE%, {id}, ${e://Field/id}, [%ID%], <id> and the like.
PLACEHOLDER = re.compile(r"[{}<>]|^\[.*\]$|^%.*%$|^X{3,}$")


def is_sona(study: Study) -> bool:
    return study.recruitment == Recruitment.OTHER and SONA_CREDIT_PAGE in study.return_url.lower()


def is_connect(study: Study) -> bool:
    return study.recruitment == Recruitment.OTHER and study.id_parameter == CONNECT_PARAMETERS[0]


def link_query(study: Study) -> str:
    if is_connect(study):
        return ""
    return f"?{study.id_parameter}={SONA_PLACEHOLDER if is_sona(study) else '{id}'}"


def return_address(study: Study, platform_id: str) -> str:
    return study.return_url.replace("{id}", quote(platform_id, safe=""))


def sona_return_url(pasted: str) -> str:
    """SONA ends its completion address with XXXX, with nothing, or with some survey tool's own placeholder."""
    return re.sub(r"(?i)(?<=[?&]survey_code=)[^&]*", "{id}", pasted)
