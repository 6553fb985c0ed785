"""The rules by which a plan can leave people out of the analysis, in words."""

from analysis.report.numbers import counted
from studies.models import Study
from studies.protocol.analysis_plan import AnalysisPlan, Rule
from studies.protocol.sequence import pages_of

# What the flags and the rules both go by. Anyone may be interrupted, and a browser's extension may press a button for
# its owner, so once or twice is let pass.
FEWEST_TRIALS = 8
FAST_MS = 1000
AWAY_MS, SEVERAL = 2000, 3

# Each completes "We leave out anyone who ...". Someone who breaks several is counted under the first.
RULES: dict[Rule, str] = {
    "unfinished": "did not finish the trials",
    "attention": "failed too many attention checks",
    "fast": f"answered over half of their trials in under {FAST_MS / 1000:g} s, of {FEWEST_TRIALS} or more",
    "constant": f"gave the same answer throughout, in {FEWEST_TRIALS} or more trials",
    "away": f"left the page for {AWAY_MS / 1000:g} s or more in at least {SEVERAL} trials",
    "copied": "copied a question",
    "scripted": f"gave at least {SEVERAL} answers with no click, tap or key",
}
NEED_ACTIVITY: tuple[Rule, ...] = ("away", "copied", "scripted")


def count_attention_checks(study: Study) -> int:
    """The trials and questions that one person meets."""
    pages = [page for page in pages_of(study) if page.kind != "check"]
    questions = (question for page in pages for question in getattr(page, "questions", ()))
    return sum(getattr(page, "attention_trials", 0) for page in pages) + sum(bool(each.expected) for each in questions)


def possible_rules(study: Study) -> list[Rule]:
    """Those that this design gives the data for."""
    lacking = [*NEED_ACTIVITY * (not study.records_activity), *["attention"] * (not count_attention_checks(study))]
    return [rule for rule in RULES if rule not in lacking]


def rules_in_words(plan: AnalysisPlan) -> dict[Rule, str]:
    words = RULES | {"attention": f"failed at least {counted(plan.failed_checks, 'attention check')}"}
    return {rule: text for rule, text in words.items() if rule in plan.exclude}


def idle_rules(study: Study, plan: AnalysisPlan) -> list[str]:
    """Chosen rules that nobody could break in this design, in words."""
    possible = set(possible_rules(study))
    if plan.failed_checks > count_attention_checks(study):
        possible.discard("attention")
    return [words for rule, words in rules_in_words(plan).items() if rule not in possible]
