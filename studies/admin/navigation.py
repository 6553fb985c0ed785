"""A study's tabs: a few groups, each with its pages."""

from typing import NamedTuple

from django.urls import reverse

from studies.models import Study
from studies.models.study import Recruitment

# Each page by its URL name. A page whose address lies under one of these belongs to it.
GROUPS = {
    "Overview": {"home": "Overview"},
    "Design": {
        "settings": "Settings",
        "answers": "Answers",
        "items": "Items",
        "arms": "Arms",
        "procedure": "Procedure",
        "texts": "Texts",
        "preregistration": "Preregistration",
    },
    "Run": {
        "monitor": "Monitor",
        "participants": "Participants",
        "prolific": "Prolific",
        "recruiter": "Recruiter",
        "bonuses": "Bonuses",
    },
    "Results": {"results": "Analysis", "export": "Export", "deposit": "Deposit"},
    "Team": {"team": "Members", "log": "Log"},
}


class Tab(NamedTuple):
    label: str
    href: str
    is_current: bool


class Navigation(NamedTuple):
    groups: list[Tab]
    # The pages of the current group, if it has several.
    pages: list[Tab]


def navigation(study: Study, path: str) -> Navigation:
    hrefs = {name: reverse(f"lab:{name}", args=[study.slug]) for pages in GROUPS.values() for name in pages}
    # Every address lies under the Overview's, so the longest match decides.
    current = max((name for name in hrefs if path.startswith(hrefs[name])), key=lambda name: len(hrefs[name]))
    siblings = next(pages for pages in GROUPS.values() if current in pages)
    unused = {"prolific" if study.recruitment == Recruitment.OTHER else "recruiter"} - {current}
    shown = {name: label for name, label in siblings.items() if name not in unused}
    return Navigation(
        [Tab(label, hrefs[next(iter(pages))], pages is siblings) for label, pages in GROUPS.items()],
        [Tab(label, hrefs[name], name == current) for name, label in shown.items() if len(shown) > 1],
    )
