"""From an optimisation to the randomised study that tests it."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from analysis.policies.kinds import Identity
from analysis.records import fitted
from studies.models import Study
from studies.models.study import BonusRule
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.data.dataset import pool_of
from studies.services.design.arms import add_arm
from studies.services.design.editing import clone_study
from workers.models import Optimisation, Prediction

# The arm that each of an optimisation's compared policies becomes.
ARM_NAMES = {"identity": "baseline", "fitted": "optimised", "aligned": "honest"}
EXTRA_ARMS = {
    "aligned": "The honest policy, which shows the chance of being right given the first answer too",
    "step-0.50": "A step: all advice is shown as 75% sure",
    "step-0.95": "A step: all advice is shown as 97.5% sure",
    "paper": "The curve of the paper",
}


def recruit_cents(study: Study) -> int:
    """The most that one more person costs, before the platform's fee."""
    return study.base_pay_cents + (0 if study.bonus_rule == BonusRule.NONE else study.bonus_max_cents)


@transaction.atomic
def create_validation(
    optimisation: Optimisation,
    slug: str,
    people_per_arm: int,
    extra_arms: Sequence[str] = (),
    user: Visitor | None = None,
) -> Study:
    """A draft with the same items, in which nobody who trained the model may take part."""
    source, found = optimisation.behaviour_model.study, optimisation.found
    compared = {ARM_NAMES.get(name, name): found.prediction(name) for name in ["identity", "fitted", *extra_arms]}
    places = people_per_arm * len(compared)
    study = clone_study(
        source,
        slug,
        user,
        places=places,
        primary_outcome=found.objective,
        analysis_settings=optimisation.settings,
        # One analysis, when everyone has finished: looking sooner and stopping on a good day would inflate the error.
        retrain_every=places,
    )
    study.keeps_out.add(*pool_of(source), *Study.objects.filter(prediction__source=source))
    study.arms.all().delete()
    for name, prediction in compared.items():
        add_arm(study, name, prediction.policy, user, is_baseline=prediction.name == "identity")
    arms = {name: prediction.model_dump(mode="json") for name, prediction in compared.items()}
    Prediction.objects.create(study=study, source=source, people_per_arm=people_per_arm, arms=arms)
    log_action(study, user, f"Recorded the predicted effects, with {found.objective} as the primary outcome")
    return study


def standing_predictions(study: Study) -> dict[str, Any]:
    """The recorded predictions by arm, less those that staff have voided by changing the draft's arms."""
    recorded = Prediction.objects.filter(study=study).values_list("arms", flat=True).first() or {}
    unnoised = study.arms.filter(noise=0)
    if not unnoised.filter(is_baseline=True, policy=Identity().as_dict()).exists():
        return {}
    predictions = {name: fitted.Prediction.model_validate(each) for name, each in recorded.items()}
    return {
        arm.name: predictions[arm.name]
        for arm in unnoised.filter(name__in=predictions)
        if arm.policy == predictions[arm.name].policy.as_dict()
    }
