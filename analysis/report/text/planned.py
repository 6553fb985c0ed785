"""What a frozen plan's analysis found, in sentences. The report and the admin's pages both lead with these."""

from analysis.records.context import Scope
from analysis.records.plan import FrozenPlan
from analysis.report.numbers import OUTCOME_NAMES, SCOPES, capitalised, counted, listed
from analysis.report.text.comparison import MOST_NAMED, Claim, headline, how_it_did, is_clear, paragraphs
from analysis.report.text.pairings import planned_pairing
from analysis.stats.arms import Comparison, in_quotes
from analysis.stats.findings import Findings
from analysis.stats.intervals import ALPHA
from analysis.stats.planned import Confirmatory, PlannedEffect


def primary_headline(findings: Findings) -> str:
    """What the planned contrasts found or, without a plan, the comparison of arms."""
    comparison, confirmatory = findings.comparison, findings.confirmatory
    if comparison is None or confirmatory is None or confirmatory.is_the_comparison:
        return headline(findings)
    if not confirmatory.effects:
        return "No planned contrast could be tested, so any comparison of the arms is exploratory."
    effects, outcome = confirmatory.effects, OUTCOME_NAMES[comparison.primary_outcome]
    told = effects if len(effects) <= MOST_NAMED else [each for each in effects if is_clear(comparison, each)]
    sentences: list[str | Claim] = [
        f"The plan tests {counted(len(effects), 'contrast')} in {outcome}, for new people on "
        f"{SCOPES[comparison.primary_scope]}.",
        *(_contrast(findings, comparison, each) for each in told[:MOST_NAMED]),
    ]
    if len(told) > MOST_NAMED:
        sentences.append(f"{counted(len(told) - MOST_NAMED, 'further contrast')} showed a clear difference too.")
    elif len(told) < len(effects):
        sentences.append(f"No {'other ' if told else ''}contrast showed a clear difference.")
    return paragraphs(comparison, sentences)


def _contrast(findings: Findings, comparison: Comparison, effect: PlannedEffect) -> Claim:
    clear = is_clear(comparison, effect)
    if not effect.subject:
        return Claim(f"There was {'an' if clear else 'no clear'} interaction in {in_quotes(effect.name)}", effect)
    found = f"{effect.subject} {how_it_did(comparison, effect)} {'than' if clear else 'from'} {effect.reference}"
    return Claim(capitalised(found), effect, planned_pairing(findings, effect))


def when_frozen(plan: FrozenPlan) -> str:
    if plan.began_earlier:
        return f"after {counted(plan.began_earlier, 'participant')} had begun"
    return "before anyone took part"


def standing_of_plan(confirmatory: Confirmatory | None, scope: Scope) -> str:
    """How far the result can be taken as confirmatory. Empty without a plan."""
    if confirmatory is None:
        return ""
    plan, departures = confirmatory.plan, len(confirmatory.departures)
    kept = f"has {counted(departures, 'departure')} from it" if departures else "kept to it"
    sentences = [f"A plan was frozen {when_frozen(plan)}, and the study {kept}."]
    if not plan.contrasts:
        sentences.append("It names no test, so these results are exploratory.")
    elif not plan.hypotheses:
        sentences.append("It names the tests, but states no hypothesis.")
    if plan.contrasts and plan.finished < plan.people:
        sentences.append(
            f"Only {plan.finished:,} of the planned {plan.people:,} people had finished, "
            "so this is not the planned test."
        )
    if excluded := sum(people for by_arm in plan.excluded.values() for people in by_arm.values()):
        sentences.append(f"It excludes {counted(excluded, 'person', 'people')}.")
        sentences += [_with_everyone(confirmatory, scope)] if confirmatory.effects else []
    return " ".join(sentences)


def _with_everyone(confirmatory: Confirmatory, scope: Scope) -> str:
    def conclusions(effects: list[PlannedEffect]) -> dict[str, bool]:
        """The direction of each clear difference."""
        return {each.name: (each.estimate or 0) > 0 for each in effects if each.test(scope).p_holm <= ALPHA}

    planned, whole = conclusions(confirmatory.effects), conclusions(confirmatory.without_exclusions)
    changed = [
        in_quotes(each.name) for each in confirmatory.plan.contrasts if planned.get(each.name) != whole.get(each.name)
    ]
    if not changed:
        return "With nobody excluded, the conclusions are the same."
    return f"With nobody excluded, the conclusion changes for {listed(changed)}."
