import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workers", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="prediction",
            name="analysed_places",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="optimisation",
            name="behaviour_model",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="optimisations",
                to="workers.behaviourmodel",
            ),
        ),
    ]
