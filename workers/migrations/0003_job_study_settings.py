from typing import Any

from django.db import migrations, models


def note_present_settings(apps: Any, schema_editor: Any) -> None:
    """Earlier results stay current until their study's settings next change."""
    study = apps.get_model("studies", "Study").objects.filter(pk=models.OuterRef("study"))
    apps.get_model("workers", "Job").objects.update(study_settings=models.Subquery(study.values("analysis_settings")))


class Migration(migrations.Migration):
    dependencies = [("workers", "0002_validation")]

    operations = [
        migrations.AddField(model_name="job", name="study_settings", field=models.JSONField(default=dict)),
        migrations.RunPython(note_present_settings, migrations.RunPython.noop),
    ]
