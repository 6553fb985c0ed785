"""From an optimisation to the randomised study that tests it."""

from collections.abc import Sequence
from typing import Any

from django.db import models, transaction
from django.db.models import Q

from analysis.policies.kinds import Identity
from analysis.records import fitted
from analysis.records.context import ValidationPlan
from analysis.report.numbers import OUTCOME_NAMES, gain_in
from analysis.stats.validation import GAINS
from studies.models import Item, Membership, Participant, Study, Trial
from studies.models.design import ItemRole
from studies.models.participant import EVER_FINISHED
from studies.models.study import Scope
from studies.protocol.spec import parse_protocol
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import changing
from studies.services.data.dataset import pool_of
from studies.services.data.pooled_items import fingerprint
from studies.services.design.arms import add_arm
from studies.services.design.editing import clone_study
from studies.services.items.editing import delete_items, use_kept_back_items
from workers.models import Optimisation, Prediction
from workers.services.conditions import presentation

# The arm that each of an optimisation's compared policies becomes.
ARM_NAMES = {"identity": "baseline", "fitted": "optimised", "aligned": "honest"}
EXTRA_ARMS = {
    "aligned": "The honest policy, which shows the chance of being right given the first answer too",
    "step-0.50": "A step: all advice is shown as 75% sure",
    "step-0.95": "A step: all advice is shown as 97.5% sure",
    "paper": "The curve of the paper",
}


class ItemSource(models.TextChoices):
    KEPT_BACK = "kept-back", "The items that this study kept back"
    NEW = "new", "New items, which you upload to the draft"
    REUSED = "reused", "The items that this study showed. The result will hold for those items only."


@transaction.atomic
def create_validation(
    optimisation: Optimisation,
    slug: str,
    people_per_arm: int,
    extra_arms: Sequence[str] = (),
    items: str = ItemSource.KEPT_BACK,
    user: Visitor | None = None,
) -> Study:
    """A draft for the source's team, in which nobody who trained the model may take part."""
    source, found = optimisation.result.job.study, optimisation.found
    compared = {ARM_NAMES.get(name, name): found.prediction(name) for name in ["identity", "fitted", *extra_arms]}
    # Participants see the title, so it says nothing about a test.
    round_name = f" (round {source.validations.count() + 2})"
    study = clone_study(
        source,
        slug,
        user,
        title=source.title[: 200 - len(round_name)] + round_name,
        places=people_per_arm * len(compared),
        primary_outcome=found.objective,
        primary_scope=Scope.THESE_ITEMS if items == ItemSource.REUSED else Scope.NEW_ITEMS,
        # HACAL assigns this study's people itself, so it needs no statement that would cover pooled imports too.
        analysis_settings=optimisation.settings | {"randomised": False},
        retrain_every=None,
        analysis_plan=_plan_of_validation(source, found),
        protocol=_between_people(source.protocol),
    )
    _take_items(study, source, items, user)
    study.keeps_out.add(*pool_of(source), *Study.objects.filter(prediction__source=source))
    team = (Membership(study=study, user_id=member.user_id, role=member.role) for member in source.memberships.all())
    Membership.objects.bulk_create(team, ignore_conflicts=True)
    study.arms.all().delete()
    as_modelled = _modelled_presentation(source, optimisation.result.summary.get("modelled_arms"))
    for name, prediction in compared.items():
        add_arm(study, name, prediction.policy, user, is_baseline=prediction.name == "identity", **as_modelled)
    arms = {name: prediction.model_dump(mode="json") for name, prediction in compared.items()}
    Prediction.objects.create(study=study, source=source, people_per_arm=people_per_arm, arms=arms)
    log_action(study, user, f"Recorded the predicted effects, with {found.objective} as the primary outcome")
    log_action(source, user, f"Made the validation study {study}")
    return study


def _plan_of_validation(source: Study, found: fitted.Optimisation) -> dict[str, Any]:
    """It keeps whom the source recruited and excluded. The hypothesis is the prediction."""
    kept = ("population", "exclude", "failed_checks")
    return {name: value for name, value in source.analysis_plan.items() if name in kept} | {
        "hypotheses": f"The optimised policy gives a gain in {OUTCOME_NAMES[found.objective]}, against the advice as "
        f"it is. A model of the people in {source.slug} predicts {gain_in(found.objective, found.gain)}."
    }


def _between_people(protocol: dict[str, Any]) -> dict[str, Any]:
    """People may get used to a policy, so each must keep one for the whole sitting."""
    return {name: value for name, value in protocol.items() if name not in ("conditions_vary", "between_factors")}


def _modelled_presentation(source: Study, modelled: list[str] | None) -> dict[str, Any]:
    """A prediction is for advice as the model saw it given. The results of earlier releases modelled every arm."""
    arms = source.arms.filter(policy__isnull=False).order_by("-is_baseline", "pk")
    arm = (arms if modelled is None else arms.filter(name__in=modelled)).first()
    return presentation(arm) if arm else {}


def _take_items(study: Study, source: Study, items: str, user: Visitor | None) -> None:
    if items == ItemSource.KEPT_BACK:
        use_kept_back_items(study, source, user)
        # The pool may have held one stimulus twice, with one copy shown and the other kept back.
        if twins := reused_items(study, source):
            with changing(study, user, f"Removed {len(twins):,} items that {source} showed under another name"):
                delete_items(study, Q(pk__in=twins))
        return
    reused = items == ItemSource.REUSED
    with changing(study, user, f"Reused the items of {source}" if reused else "Made room for new items"):
        delete_items(study, Q(is_kept_back=True) if reused else Q(), role=ItemRole.TEST)
        Study.objects.filter(pk=study.pk).update(kept_back_share=0)


def count_own_finishers(study: Study) -> int:
    """Someone who finished and then withdrew still counts, or their withdrawal would take back the verdict."""
    return study.participants.counted().filter(EVER_FINISHED).count()


def validation_plan(study: Study) -> ValidationPlan | None:
    """None unless the study still tests a recorded prediction. Changing an arm of the draft voids its prediction."""
    recorded = Prediction.objects.filter(study=study).first()
    if recorded is None or parse_protocol(study.protocol).conditions_vary != "between":
        return None
    # Nothing was predicted of the other outcomes.
    if study.primary_outcome not in GAINS:
        return None
    plain = study.arms.filter(noise=0, explores=False)
    if (baseline := plain.filter(is_baseline=True, policy=Identity().as_dict()).first()) is None:
        return None
    predictions = {name: fitted.Prediction.model_validate(each) for name, each in recorded.arms.items()}
    standing = {
        arm.name: predictions[arm.name]
        for arm in plain.filter(name__in=predictions, is_baseline=False)
        if arm.policy == predictions[arm.name].policy.as_dict() and presentation(arm) == presentation(baseline)
    }
    if not standing:
        return None
    sizes = {"planned": study.places, "first_planned": recorded.people_per_arm * len(recorded.arms)}
    return ValidationPlan(predictions=standing, finished=count_own_finishers(study), **sizes)


def count_reused_items(study: Study) -> int:
    return len(reused_items(study, study.prediction.source))


def reused_items(study: Study, source: Study) -> list[int]:
    """The keys of a validation study's items that also took part in choosing its policy, under whatever name."""
    shown_before, imported_names = set(), set()
    for earlier in pool_of(source):
        if earlier != study:
            people = Participant.objects.counted().filter(study=earlier)
            names = set(Trial.objects.filter(participant__in=people).values_list("item", flat=True).distinct())
            stored = {item.name: item for item in Item.objects.filter(study=earlier)}
            shown_before |= {fingerprint(item) for name, item in stored.items() if name in names}
            imported_names |= names - stored.keys()
    items = study.items.filter(role=ItemRole.TEST, is_kept_back=False)
    return [item.pk for item in items if item.name in imported_names or fingerprint(item) in shown_before]
