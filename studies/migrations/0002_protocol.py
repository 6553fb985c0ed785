from typing import Any

from django.db import migrations, models
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

import studies.models.study

# What every existing study was running. It is a copy, so that a later default never changes those studies.
FIRST_PROTOCOL = {
    "version": 1,
    "answer_format": "slider",
    "assign_after": "check",
    "pages": [
        {"kind": "consent", "name": "consent"},
        {"kind": "instructions", "name": "instructions"},
        {"kind": "advice", "name": "advice"},
        {"kind": "bonus", "name": "bonus"},
        {"kind": "check", "name": "check", "retry_from": "instructions"},
        {"kind": "questionnaire", "name": "belief"},
        {"kind": "practice", "name": "practice"},
        {"kind": "trials", "name": "trials"},
        {"kind": "done", "name": "done"},
        {"kind": "questionnaire", "name": "ratings"},
        {"kind": "questionnaire", "name": "about_you"},
        {"kind": "questionnaire", "name": "problems"},
        {"kind": "debrief", "name": "debrief"},
    ],
}


def place_cursors(apps: Any, schema_editor: Any) -> None:
    """Someone's step within a page is the number of answers that they have given on it."""
    people, trials = (apps.get_model("studies", name).objects for name in ("Participant", "Trial"))
    people.filter(page="practice", practice_answer__isnull=False).update(page_step=1)
    own = trials.filter(participant=OuterRef("pk")).values("participant")
    answers = own.annotate(given=Count("response_1") + Count("response_2")).values("given")
    people.filter(page="trials").update(page_step=Coalesce(Subquery(answers), 0))


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AddField("study", "protocol", models.JSONField(default=FIRST_PROTOCOL)),
        migrations.AlterField("study", "protocol", models.JSONField(default=studies.models.study.default_protocol)),
        migrations.AddField("participant", "page_step", models.PositiveIntegerField(default=0, editable=False)),
        migrations.RemoveField("participant", "answers_left"),
        migrations.RunPython(place_cursors),
    ]
