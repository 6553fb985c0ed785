"""The pages of the survey, in order. `Participant.page` holds one of these names."""

from studies.models import Study
from studies.models.study import BonusRule
from studies.protocol.scoring import rule_in_force

PAGES = {
    "consent": "Consent",
    "instructions": "Instructions",
    "advice": "About the advice",
    "bonus": "About the bonus",
    "check": "Comprehension check",
    "belief": "Prior belief",
    "practice": "Practice",
    "trials": "Trials",
    "done": "Trials done",
    "ratings": "Helpfulness and trust",
    "about_you": "Demographics",
    "problems": "Problems",
    "debrief": "Debrief",
    "finished": "Completion",
}
AFTER_TRIALS = list(PAGES)[list(PAGES).index("done") :]


def pages_of(study: Study) -> list[str]:
    """The pages that this study uses."""
    unused = set() if study.gives_advice else {"advice", "belief", "ratings"}
    if rule_in_force(study) == BonusRule.NONE:
        unused.add("bonus")
    return [page for page in PAGES if page not in unused]
