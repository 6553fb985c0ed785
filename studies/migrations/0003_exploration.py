from django.db import migrations, models

import studies.models.study


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0002_protocol"),
    ]

    operations = [
        migrations.AddField(
            model_name="arm",
            name="explores",
            field=models.BooleanField(
                default=False,
                help_text="Re-shape the confidence at random for each person and trial, so that its effect can be estimated.",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="is_kept_back",
            field=models.BooleanField(default=False, help_text="Never shown here, so a validation study can use it."),
        ),
        migrations.AddField(
            model_name="participant",
            name="hand",
            field=models.PositiveIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="deck_seed",
            field=models.BigIntegerField(default=studies.models.study.random_seed, editable=False),
        ),
        # Existing studies keep back nothing. The default for new ones is set afterwards.
        migrations.AddField(model_name="study", name="kept_back_share", field=models.FloatField(default=0)),
        migrations.AlterField(
            model_name="study",
            name="kept_back_share",
            field=models.FloatField(
                default=studies.models.study.default_kept_back_share,
                help_text="The share of the items that is kept back for a validation study.",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="primary_scope",
            field=models.CharField(
                choices=[("new-items", "New items like these"), ("these-items", "These items only")],
                default="new-items",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="person_draw",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="trial_draw",
            field=models.FloatField(null=True),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("is_kept_back", True), ("is_practice", True), _negated=True),
                name="practice_item_is_shown",
                violation_error_message="The practice item cannot be kept back.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("primary_scope__in", ["new-items", "these-items"])),
                name="study_primary_scope_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("kept_back_share__range", (0, 0.9))),
                name="study_kept_back_share_range",
                violation_error_message="Kept back share must be from 0 to 0.9.",
            ),
        ),
    ]
