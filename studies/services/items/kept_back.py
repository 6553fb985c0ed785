"""Items that a study never shows, so that its validation study can test a policy on items that did not choose it."""

from secrets import SystemRandom

from django.db.models import QuerySet

from studies.models import Item, Participant, Study, Trial
from studies.models.design import ItemRole

# The settings that decide how many items are kept back.
KEPT_BACK_SETTINGS = {"kept_back_share", "trials_per_participant", "advice_source"}
KEYS_IN_A_QUERY = 900


def most_kept_back(study: Study, items: int) -> int:
    """Enough items must remain for one person's trials. A norming study has to norm them all."""
    return max(items - (study.trials_per_participant or 1), 0) if study.gives_advice else 0


def choose_kept_back(study: Study) -> None:
    """Keep back the study's share of its items. As few as possible change, and those are chosen at random.

    Call this inside `changing`, after any change to the items or to `KEPT_BACK_SETTINGS`.
    """
    items = dict(study.items.filter(role=ItemRole.TEST).values_list("pk", "is_kept_back"))
    wanted = min(round(study.kept_back_share * len(items)), most_kept_back(study, len(items)))
    missing = wanted - sum(items.values())
    keep = missing > 0
    chosen = SystemRandom().sample([key for key, is_kept in items.items() if is_kept != keep], abs(missing))
    for start in range(0, len(chosen), KEYS_IN_A_QUERY):
        Item.objects.filter(pk__in=chosen[start : start + KEYS_IN_A_QUERY]).update(is_kept_back=keep)


def kept_back_items(study: Study) -> QuerySet[Item]:
    """The items that took no part in the study's analysis. One that a pooled study has shown is not among them."""
    pooled = Participant.objects.counted().filter(study__in=study.pooled_with.all())
    return study.items.filter(is_kept_back=True).exclude(
        name__in=Trial.objects.filter(participant__in=pooled).values("item")
    )


def count_kept_back(study: Study) -> int:
    return kept_back_items(study).count()
