"""Who came, when, for how long and for what pay."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from django.db.models import Avg, Count, Max, Min
from django.utils.timezone import localdate

from analysis.records.fieldwork import FEWEST_TO_SUMMARISE, Bonus, Fieldwork, Score, Scored, Sitting
from studies.models import Study
from studies.models.study import BonusRule, Language
from studies.protocol.bonus import bonus_rule, pays_bonus, rule_in_force
from studies.protocol.compiled import Design
from studies.protocol.disclosures import practices_to_approve
from studies.protocol.sequence import pages_of, protocol_of
from studies.protocol.wording.money import money
from studies.services.monitoring.progress import Census
from studies.services.participation.storage.design_cache import design_of
from studies.services.payment.bonuses import bonuses_of
from studies.services.screening.exclusions import analysed_people
from workers.services.fieldwork.materials import materials_of
from workers.services.fieldwork.words import briefings, debriefs, passages


def fieldwork_of(study: Study) -> Fieldwork | None:
    """None for a study that only holds imported trials."""
    design = design_of(study)
    if not (design.arms and design.can_run):
        return None
    study, protocol, pages = design.study, protocol_of(design), pages_of(design.study)
    people, english = study.participants.counted(), _in_english(design)
    times = people.aggregate(first=Min("entered_at"), last=Max("last_seen_at"))
    minutes = _minutes_by_arm(study)
    by_arm = {arm: _sitting(each) for arm, each in minutes.items() if protocol.conditions_vary == "between"}
    return Fieldwork.model_validate(
        {
            "study": study.slug,
            "language": Language(study.language).label,
            "recruitment": study.recruitment,
            "days": (localdate(times["first"]), localdate(times["last"])) if times["first"] else None,
            "places": study.places,
            "kept_out_of": len(design.keeps_out),
            "standings": +Census(study).totals,
            "revoked": people.filter(consent_revoked=True).count(),
            "excluded_by_staff": people.consenting().exclude(exclusion_reason="").count(),
            "pay": money(study.base_pay_cents, study.currency) if study.base_pay_cents else "",
            "course_credits": study.course_credits,
            "expected_minutes": study.expected_minutes,
            "bonus": _bonus(design),
            "sitting": _sitting([each for of_arm in minutes.values() for each in of_arm]),
            "sittings": {arm: sitting for arm, sitting in by_arm.items() if sitting},
            "materials": materials_of(english),
            "pages": [page.label for page in pages],
            "assigned_after": [page.label for page in pages if not protocol.follows_assignment(page.name)][-1],
            "check_attempts": study.check_attempts if any(page.kind == "check" for page in pages) else None,
            "briefings": briefings(english),
            "passages": passages(design),
            "practices": practices_to_approve(study, list(design.arms.values())),
            "debriefs": debriefs(english),
        }
    )


def _in_english(design: Design) -> Design:
    study = copy(design.study)
    study.language = Language.ENGLISH
    return replace(design, study=study)


def _minutes_by_arm(study: Study) -> dict[str, list[float]]:
    minutes: dict[str, list[float]] = {}
    finishers = analysed_people(study).finishers()
    for arm, start, end in finishers.values_list("arm__name", "entered_at", "finished_at"):
        if end:
            minutes.setdefault(arm or "", []).append((end - start).total_seconds() / 60)
    return minutes


def _sitting(minutes: Sequence[float]) -> Sitting | None:
    if len(minutes) < FEWEST_TO_SUMMARISE:
        return None
    return Sitting(people=len(minutes), quartiles=np.quantile(minutes, [0.25, 0.5, 0.75]).tolist())


def _bonus(design: Design) -> Bonus | None:
    study = design.study
    if not pays_bonus(study):
        return None
    rule = rule_in_force(study)
    blocks = [block for block in protocol_of(design).blocks if not block.is_training]
    scored = [arm if block.gives_advice else arm.unadvised for block in blocks for arm in design.arms.values()]
    answers: Scored = "both" if rule == BonusRule.PROPER else "first"
    if rule == BonusRule.SECOND_ANSWER or not any(arm.has_first_answer for arm in scored):
        answers = "final"
    plain: dict[str, Score] = {"slider": "confidence", "choice": "accuracy", "estimate": "error"}
    is_brier = rule == BonusRule.PROPER and study.answer_format != "estimate"
    earned = bonuses_of(study).aggregate(mean=Avg("cents"), people=Count("*"))
    return Bonus(
        answers=answers,
        score="brier" if is_brier else plain[study.answer_format],
        most=money(study.bonus_max_cents, study.currency),
        rule=bonus_rule(study, scored),
        mean=money(round(earned["mean"]), study.currency) if earned["people"] >= FEWEST_TO_SUMMARISE else "",
    )
