"""Who took part, how they were recruited and paid, and who was left out."""

from datetime import date
from functools import partial

import polars as pl

from analysis.data.trials import Trials
from analysis.records.context import Outcome
from analysis.records.fieldwork import FEWEST_TO_SUMMARISE, Bonus, Fieldwork, Score, Scored
from analysis.report.methods.section import Section, of_each_study, to_add
from analysis.report.numbers import OUTCOME_NAMES, WHOLE_PERCENT, counted, listed
from analysis.report.sources import Sources

STANDINGS = {
    "completed": "completed it",
    "left_after_trials": "did all the trials but not the closing pages",
    "declined": "declined consent",
    "turned_away": "could not be admitted",
    "failed_check": "failed the comprehension check",
    "dropped_out": "dropped out",
    "withdrawn": "withdrew",
    "active": "had not yet finished",
}
RECRUITED = {
    "prolific": "on Prolific",
    "open_link": "through an open link",
    "other": "through an outside recruiter or participant pool",
}
SCORED: dict[Scored, str] = {
    "first": "first answers (before any advice)",
    "final": "final answers",
    "both": "first and final answers alike",
}
SCORES: dict[Score, str] = {
    "accuracy": "their accuracy",
    "confidence": "their confidence in the right answer",
    "brier": "their Brier score",
    "error": "their closeness to the truth",
}


def participants(sources: Sources) -> Section:
    trials, context = sources.trials, sources.context
    people = counted(trials.participants, "simulated participant" if context.simulated else "participant")
    analysed = (
        f"We analysed {counted(len(trials), 'trial')} by {people}, in {counted(len(sources.arms), 'arm')} and "
        f"{counted(len(sources.tasks), 'task')}."
    )
    age, sex = _age(trials), _sex(trials)
    unknown = [name for name, words in (("age", age), ("sex", sex)) if not words]
    lacking = f"Participants' {listed(unknown)}, of which these data give no summary. " if unknown else ""
    return Section(
        "Participants",
        [*of_each_study(context, partial(_flow, simulated=context.simulated)), f"{analysed} {age} {sex}"],
        lacking + to_add(context, "How many people began, and how many dropped out."),
    )


def _flow(study: Fieldwork, *, simulated: bool) -> list[str]:
    fates = [f"{study.standings[name]:,} {words}" for name, words in STANDINGS.items() if name in study.standings]
    kind = "simulated " if simulated else ""
    arrived = counted(sum(study.standings.values()), f"{kind}person", f"{kind}people")
    return [f"Of the {arrived} who entered the study, {listed(fates)}."] if fates else []


def _of_each_person(trials: Trials, column: str) -> pl.Series:
    known = trials.table.select("participant", column).drop_nulls()
    return known.unique("participant", keep="first", maintain_order=True)[column]


def _age(trials: Trials) -> str:
    """No range, since the youngest and the oldest are single people."""
    ages = _of_each_person(trials, "age").to_numpy()
    if len(ages) < FEWEST_TO_SUMMARISE:
        return ""
    whose = "Their mean age" if len(ages) == trials.participants else "The mean age of those who gave it"
    return f"{whose} was {ages.mean():.1f} years (SD {ages.std(ddof=1):.1f})."


def _sex(trials: Trials) -> str:
    sexes = _of_each_person(trials, "sex")
    female = int((sexes == "female").sum())
    male = len(sexes) - female
    if max(female, male) < FEWEST_TO_SUMMARISE:
        return ""
    if min(female, male) < FEWEST_TO_SUMMARISE:
        most = "female" if female > male else "male"
        return f"Of those who gave their sex, fewer than {FEWEST_TO_SUMMARISE} were not {most}."
    # Shares, since counts would tell how many gave no answer.
    shares = [WHOLE_PERCENT(each / len(sexes)) for each in (female, male)]
    return f"Of those who gave their sex, {shares[0]} were female and {shares[1]} male."


def recruitment(sources: Sources) -> Section:
    simulated = sources.context.simulated

    def sentences(study: Fieldwork) -> list[str]:
        recruited = f"Participants were recruited {RECRUITED[study.recruitment]}."
        earlier = counted(study.kept_out_of, "related study", "related studies")
        return [
            "The participants were simulated, so nobody was recruited or paid." if simulated else recruited,
            f"The study had {counted(study.places, 'place')}, and ran online in {study.language}{_dates(study.days)}.",
            f"People who had taken part in {earlier} were kept out." if study.kept_out_of else "",
            "Consent was asked for on the first page, and people could withdraw from any page.",
        ]

    ethics = "The ethics committee and its approval."
    missing = to_add(
        sources.context,
        f"Where, when and in what language people were recruited, and how they consented. {ethics}",
        f"Who was eligible, and any screening by the recruiter. {ethics}",
    )
    return Section("Recruitment", of_each_study(sources.context, sentences), missing)


def _dates(days: tuple[date, date] | None) -> str:
    if days is None:
        return ""
    first, last = (f"{day.day} {day:%B %Y}" for day in days)
    return f" on {first}" if first == last else f" from {first} to {last}"


def pay(sources: Sources) -> Section:
    def sentences(study: Fieldwork) -> list[str]:
        credits = f"{study.course_credits:g} course credit{'s' * (study.course_credits != 1)}"
        given = listed([*filter(None, [study.pay]), *[credits] * bool(study.course_credits)]) or "no fixed pay"
        # Simulated people answer at once, and their pay is only worked out.
        if sources.context.simulated:
            fixed = f"The design offered {given}, for an advertised {counted(study.expected_minutes, 'minute')}."
        else:
            fixed = f"Finishers received {given}, for an advertised {counted(study.expected_minutes, 'minute')}."
            fixed += f" The median sitting took {study.sitting.quartiles[1]:.1f} minutes." if study.sitting else ""
        if (bonus := study.bonus) is None:
            return [fixed, "There was no bonus, so no outcome was rewarded."]
        earned = "would have earned" if sources.context.simulated else "earned"
        return [
            fixed,
            f"Participants could earn a bonus of up to {bonus.most}"
            + (f", and {earned} {bonus.mean} on average." if bonus.mean else "."),
            f"The rule was explained in these terms: “{' '.join(bonus.rule)}”",
            *bonus_against_outcome(bonus, sources.comparison.primary_outcome),
        ]

    missing = to_add(sources.context, "The pay, any bonus and its rule, and whether it rewarded the primary outcome.")
    return Section("Pay and bonus", of_each_study(sources.context, sentences), missing)


def bonus_against_outcome(bonus: Bonus, outcome: Outcome) -> list[str]:
    rewarded, name = f"{SCORED[bonus.answers]} by {SCORES[bonus.score]}", OUTCOME_NAMES[outcome]
    if (bonus.score, bonus.answers) == (outcome, "final"):
        return [f"The bonus thus rewarded the primary outcome: it paid for {rewarded}."]
    is_same_score = bonus.score == outcome
    sentences = [
        f"The bonus rewarded something other than the primary outcome: it paid for {rewarded}, whereas the primary "
        f"outcome was {name}{' in final answers alone' if is_same_score else ''}."
    ]
    if bonus.answers == "first":
        sentences.append("People who answered twice therefore earned nothing by using the advice well.")
    elif outcome in ("log-loss", "brier") and bonus.score == "confidence":
        sentences.append(f"That rule pays most for answers at the ends of the slider, which {name} penalises if wrong.")
    elif outcome in ("log-loss", "brier") and bonus.score == "accuracy":
        sentences.append(f"The stated confidence, on which {name} rests, earned nothing.")
    elif (outcome, bonus.score) == ("log-loss", "brier"):
        sentences.append("Both are proper scoring rules, so honest probabilities do best in each.")
    return sentences


def exclusions(sources: Sources) -> Section:
    context, plan = sources.context, sources.context.plan

    def sentences(study: Fieldwork) -> list[str]:
        gone = {"withdrew": study.standings.get("withdrawn", 0), "revoked consent at the recruiter": study.revoked}
        left = listed([f"the {count:,} who {why}" for why, count in gone.items() if count])
        by_staff = f"The researchers excluded {counted(study.excluded_by_staff, 'participant')} by hand."
        return [
            f"We did not use the answers of {left}." if left else "",
            by_staff if study.excluded_by_staff else "The researchers excluded nobody by hand.",
        ]

    paragraphs = of_each_study(context, sentences)
    if plan and plan.exclusion_rules:
        counts = [f"{sum(plan.excluded.get(rule, {}).values()):,} who {rule}" for rule in plan.exclusion_rules]
        paragraphs.append(
            f"By the plan's rules, we excluded {'; '.join(counts)}. Each is counted under the first that applied."
        )
    if context.fieldwork:
        paragraphs.append(
            "Every other finished trial was analysed, whether or not its participant finished. Practice, training and "
            "attention trials were not."
        )
    if left_out := sources.trials.left_out:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        paragraphs.append(f"We left out {counted(sum(left_out.values()), 'row')} of the data ({reasons}).")
    by_hand = any(study.excluded_by_staff for study in context.fieldwork)
    missing = to_add(
        context,
        "Who or what was excluded before the file was made, and why.",
        "The grounds for the exclusions by hand. Staff's notes on them never enter a report." if by_hand else "",
    )
    return Section("Exclusions", paragraphs, missing)
