from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workers", "0002_validation"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="study_settings",
            field=models.JSONField(null=True),
        ),
    ]
