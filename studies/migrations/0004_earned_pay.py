from typing import Any

from django.db import migrations, models
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from studies.models import Study
from studies.protocol.bonus import bonus_cents

BONUS_SETTINGS = ["advice_source", "bonus_rule", "bonus_max_cents", "bonus_threshold"]


def award_bonuses(apps: Any, schema_editor: Any) -> None:
    """People on the closing pages have earned their bonus."""
    for study in apps.get_model("studies", "Study").objects.all():
        pages = study.protocol["pages"]
        closing = [page["name"] for page in pages[[page["kind"] for page in pages].index("trials") + 1 :]]
        rule = Study(**{name: getattr(study, name) for name in BONUS_SETTINGS})
        for person in study.participants.filter(is_preview=False, state="active", page__in=closing, bonus=None):
            cents = bonus_cents(rule, list(person.trials.values_list("label", "response_1", "response_2")))
            apps.get_model("studies", "Bonus").objects.create(participant=person, cents=cents)


def mend_participants(apps: Any, schema_editor: Any) -> None:
    """Count norming trials, and drop what should not be held about those who never consented or were erased."""
    people, trials = (apps.get_model("studies", name).objects for name in ("Participant", "Trial"))
    own = trials.filter(participant=OuterRef("pk")).values("participant").annotate(n=Count("pk")).values("n")
    people.filter(study__advice_source="none").update(trials_done=Coalesce(Subquery(own), 0))
    people.filter(state="withdrawn").update(exclusion_reason="")
    unconsenting = people.filter(consented_at=None, arm=None, is_imported=False)
    apps.get_model("studies", "Demographics").objects.filter(participant__in=unconsenting).delete()


class Migration(migrations.Migration):
    dependencies = [("studies", "0003_exploration")]

    operations = [
        migrations.AddField("bonusbatch", "is_restored", models.BooleanField(default=False, editable=False)),
        migrations.AddField("participant", "is_restored", models.BooleanField(default=False, editable=False)),
        migrations.AddField("participant", "in_export", models.BooleanField(editable=False, null=True)),
        migrations.AddField(
            "participant", "shown_accuracy", models.PositiveSmallIntegerField(editable=False, null=True)
        ),
        migrations.RunPython(award_bonuses),
        migrations.RunPython(mend_participants),
    ]
