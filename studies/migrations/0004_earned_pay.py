import math
from fractions import Fraction
from typing import Any

from django.db import migrations, models
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce


def bonus_cents(study: Any, trials: list[Any]) -> int:
    """The rule that release 0.1.0 promised. It is copied here, so that a later change to the rule cannot alter it."""
    second = [1] if study.advice_source != "none" else [0]
    scored = {"first_answer": [0], "second_answer": second, "proper": [0, 1]}.get(study.bonus_rule, [])
    answers = [each[n] * (2 * label - 1) for label, *each in trials for n in scored if each[n] is not None]
    if not answers:
        return 0
    if study.bonus_rule == "proper":
        score = 1 - Fraction(sum((100 - answer) ** 2 for answer in answers), 200**2 * len(answers))
    elif (score := Fraction(sum(answers), 100 * len(answers))) < Fraction(str(study.bonus_threshold)):
        return 0
    return math.floor(score * study.bonus_max_cents + Fraction(1, 2))


def award_bonuses(apps: Any, schema_editor: Any) -> None:
    """People on the closing pages have earned their bonus."""
    for study in apps.get_model("studies", "Study").objects.all():
        pages = study.protocol["pages"]
        closing = [page["name"] for page in pages[[page["kind"] for page in pages].index("trials") + 1 :]]
        for person in study.participants.filter(is_preview=False, state="active", page__in=closing, bonus=None):
            cents = bonus_cents(study, list(person.trials.values_list("label", "response_1", "response_2")))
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
