from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def describe_earlier_studies(apps: Any, schema_editor: Any) -> None:
    """Record the one condition that there was, and keep a new question out of the studies that exist."""
    items, trials, studies = (apps.get_model("studies", name).objects for name in ("Item", "Trial", "Study"))
    items.filter(is_practice=True).update(role="practice")
    collected = trials.filter(participant__is_imported=False)
    collected.filter(advice_shown=None).update(block="trials", timing="never")
    collected.exclude(advice_shown=None).update(block="trials", timing="after", display="marker")
    for study in studies.all():
        for page in study.protocol["pages"]:
            if (page["kind"], page["name"]) == ("questionnaire", "ratings"):
                page["without"] = ["perceived_accuracy"]
        study.save(update_fields=["protocol"])


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0006_end_old_pools"),
    ]

    operations = [
        migrations.CreateModel(
            name="PageAnswers",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("page", models.CharField(max_length=30)),
                ("position", models.IntegerField(default=0)),
                ("arm", models.CharField(blank=True, max_length=200)),
                ("values", models.JSONField(db_column="answers")),
            ],
            options={
                "verbose_name_plural": "page answers",
            },
        ),
        migrations.RemoveConstraint(model_name="item", name="one_practice_item"),
        migrations.RemoveConstraint(model_name="item", name="item_options_differ"),
        migrations.RemoveConstraint(model_name="item", name="item_label_range"),
        migrations.RemoveConstraint(model_name="item", name="practice_item_is_shown"),
        migrations.RemoveConstraint(model_name="study", name="study_advice_source_known"),
        migrations.RemoveConstraint(model_name="study", name="study_primary_outcome_known"),
        migrations.RemoveConstraint(model_name="trial", name="second_answer_follows_advice"),
        migrations.AddField(
            model_name="arm",
            name="advice_column",
            field=models.CharField(blank=True, help_text="Empty for the column called advice.", max_length=100),
        ),
        migrations.AddField(
            model_name="arm",
            name="advice_source",
            field=models.CharField(
                blank=True,
                choices=[("ai", "An AI"), ("people", "Other people"), ("expert", "An expert")],
                help_text="Empty for the study's.",
                max_length=20,
                verbose_name="Stated source",
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="display",
            field=models.CharField(
                choices=[
                    ("marker", "A marker and a percentage"),
                    ("percentage", "A percentage"),
                    ("frequency", "A frequency, such as 8 times in 10"),
                    ("words", "Words"),
                    ("bar", "A bar"),
                    ("none", "Not at all"),
                ],
                default="marker",
                max_length=20,
                verbose_name="How confidence is shown",
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="explanation",
            field=models.CharField(
                choices=[
                    ("none", "None"),
                    ("text", "A text"),
                    ("highlights", "Highlighted spans of the item's text"),
                    ("importance", "A bar for each field of the item's table"),
                    ("image", "A second image"),
                ],
                default="none",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="explanation_column",
            field=models.CharField(blank=True, help_text="Empty for the usual column.", max_length=100),
        ),
        migrations.AddField(
            model_name="arm",
            name="feedback",
            field=models.CharField(
                choices=[("none", "None"), ("trial", "After each trial"), ("block", "After each block")],
                default="none",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="item_group",
            field=models.CharField(blank=True, help_text="Empty for any item.", max_length=100),
        ),
        migrations.AddField(model_name="arm", name="levels", field=models.JSONField(blank=True, default=dict)),
        migrations.AddField(
            model_name="arm",
            name="note",
            field=models.TextField(
                blank=True, help_text="Markdown, for this arm alone.", max_length=5000, verbose_name="Also tell people"
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="options_shown",
            field=models.PositiveSmallIntegerField(
                default=1,
                help_text="How many of the AI's likeliest options are shown, where it gives a probability for each.",
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="stated_accuracy",
            field=models.PositiveSmallIntegerField(
                blank=True, help_text="Empty for the study's.", null=True, verbose_name="Stated accuracy (%)"
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="states_accuracy",
            field=models.BooleanField(default=True, verbose_name="Tell people how accurate the advice is"),
        ),
        migrations.AddField(
            model_name="arm",
            name="timing",
            field=models.CharField(
                choices=[
                    ("after", "After the person's own answer"),
                    ("together", "Together with the question"),
                    ("never", "Never"),
                    ("on_request", "After their own answer, if they ask for it"),
                    ("after_wait", "After their own answer and a wait"),
                ],
                default="after",
                max_length=20,
                verbose_name="When advice comes",
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="wait_seconds",
            field=models.PositiveSmallIntegerField(default=10, help_text="The server enforces the wait."),
        ),
        migrations.AddField(
            model_name="arm",
            name="withhold",
            field=models.CharField(
                choices=[
                    ("none", "Never withheld"),
                    ("unsure", "When the AI is less sure than the threshold"),
                    ("sure", "When the AI is at least as sure as the threshold"),
                    ("agrees", "When it agrees with the first answer"),
                    ("disagrees", "When it disagrees with the first answer"),
                ],
                default="none",
                max_length=20,
                verbose_name="Withhold the advice",
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="withhold_at",
            field=models.PositiveSmallIntegerField(
                default=70,
                help_text="The AI's own confidence in its pick, before any policy.",
                verbose_name="Threshold (%)",
            ),
        ),
        migrations.AddField(model_name="arm", name="word_bands", field=models.JSONField(blank=True, default=list)),
        migrations.AddField(
            model_name="feedback", name="perceived_accuracy", field=models.FloatField(blank=True, null=True)
        ),
        migrations.AddField(model_name="item", name="explanations", field=models.JSONField(blank=True, default=dict)),
        migrations.AddField(model_name="item", name="extra", field=models.JSONField(blank=True, default=dict)),
        migrations.AddField(
            model_name="item",
            name="group",
            field=models.CharField(
                blank=True, help_text="A block or an arm can be given one group's items.", max_length=100
            ),
        ),
        migrations.AddField(model_name="item", name="options", field=models.JSONField(blank=True, default=list)),
        migrations.AddField(model_name="item", name="other_advice", field=models.JSONField(blank=True, default=dict)),
        migrations.AddField(
            model_name="item",
            name="role",
            field=models.CharField(
                choices=[
                    ("test", "A trial"),
                    ("practice", "The practice question"),
                    ("training", "For training blocks"),
                    ("attention", "An attention check"),
                ],
                default="test",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="truth",
            field=models.FloatField(blank=True, help_text="The right answer to an estimate.", null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="attention_checks",
            field=models.PositiveSmallIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="participant",
            name="attention_failed",
            field=models.PositiveSmallIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="participant", name="practice_confidence", field=models.FloatField(editable=False, null=True)
        ),
        migrations.AddField(
            model_name="trial", name="advice_choice", field=models.CharField(max_length=200, null=True)
        ),
        migrations.AddField(
            model_name="trial", name="advice_choice_shown", field=models.CharField(max_length=200, null=True)
        ),
        migrations.AddField(model_name="trial", name="advice_confidence", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="advice_confidence_shown", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="advice_estimate", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="advice_high", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="advice_low", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="advice_requested", field=models.BooleanField(null=True)),
        migrations.AddField(model_name="trial", name="advice_seen", field=models.BooleanField(null=True)),
        migrations.AddField(model_name="trial", name="advice_text", field=models.TextField(null=True)),
        migrations.AddField(model_name="trial", name="block", field=models.CharField(max_length=30, null=True)),
        migrations.AddField(model_name="trial", name="choice_1", field=models.CharField(max_length=200, null=True)),
        migrations.AddField(model_name="trial", name="choice_2", field=models.CharField(max_length=200, null=True)),
        migrations.AddField(model_name="trial", name="confidence_1", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="confidence_2", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="display", field=models.CharField(max_length=20, null=True)),
        migrations.AddField(model_name="trial", name="estimate_1", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="estimate_2", field=models.FloatField(null=True)),
        migrations.AddField(model_name="trial", name="explanation", field=models.CharField(max_length=100, null=True)),
        migrations.AddField(model_name="trial", name="extra", field=models.JSONField(null=True)),
        migrations.AddField(model_name="trial", name="is_training", field=models.BooleanField(db_default=False)),
        migrations.AddField(model_name="trial", name="option_order", field=models.CharField(max_length=60, null=True)),
        migrations.AddField(model_name="trial", name="options", field=models.PositiveSmallIntegerField(null=True)),
        migrations.AddField(model_name="trial", name="right_choice", field=models.CharField(max_length=200, null=True)),
        migrations.AddField(model_name="trial", name="timing", field=models.CharField(max_length=20, null=True)),
        migrations.AddField(model_name="trial", name="truth", field=models.FloatField(null=True)),
        migrations.RunPython(describe_earlier_studies),
        migrations.RemoveField(model_name="item", name="is_practice"),
        migrations.AlterField(
            model_name="item",
            name="label",
            field=models.PositiveSmallIntegerField(
                blank=True, help_text="The right option, counted from 0.", null=True
            ),
        ),
        migrations.AlterField(model_name="item", name="option_0", field=models.CharField(blank=True, max_length=200)),
        migrations.AlterField(model_name="item", name="option_1", field=models.CharField(blank=True, max_length=200)),
        migrations.AlterField(
            model_name="participant", name="practice_answer", field=models.FloatField(editable=False, null=True)
        ),
        migrations.AlterField(
            model_name="study",
            name="advice_source",
            field=models.CharField(
                choices=[
                    ("ai", "An AI"),
                    ("people", "Other people"),
                    ("expert", "An expert"),
                    ("none", "No advice (a norming study)"),
                ],
                default="ai",
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="primary_outcome",
            field=models.CharField(
                choices=[
                    ("log-loss", "Log loss"),
                    ("accuracy", "Accuracy"),
                    ("brier", "Brier score"),
                    ("switch-rate", "Switch rate"),
                    ("agreement", "Agreement with the advice"),
                    ("weight-of-advice", "Weight of advice"),
                    ("over-reliance", "Over-reliance"),
                    ("under-reliance", "Under-reliance"),
                    ("time", "Time taken"),
                    ("error", "Error of the final estimate"),
                ],
                default="log-loss",
                max_length=20,
            ),
        ),
        migrations.AlterField(model_name="trial", name="label", field=models.PositiveSmallIntegerField(null=True)),
        migrations.AlterField(model_name="trial", name="response_1", field=models.SmallIntegerField(null=True)),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("timing__in", ["after", "together", "never", "on_request", "after_wait"])),
                name="arm_timing_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("withhold__in", ["none", "unsure", "sure", "agrees", "disagrees"])),
                name="arm_withhold_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("display__in", ["marker", "percentage", "frequency", "words", "bar", "none"])),
                name="arm_display_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("explanation__in", ["none", "text", "highlights", "importance", "image"])),
                name="arm_explanation_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice_source__in", ["", "ai", "people", "expert"])),
                name="arm_advice_source_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("feedback__in", ["none", "trial", "block"])), name="arm_feedback_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("wait_seconds__range", (1, 120))),
                name="arm_wait_seconds_range",
                violation_error_message="Wait seconds must be from 1 to 120.",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("withhold_at__range", (1, 100))),
                name="arm_withhold_at_range",
                violation_error_message="Withhold at must be from 1 to 100.",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("options_shown__range", (1, 20))),
                name="arm_options_shown_range",
                violation_error_message="Options shown must be from 1 to 20.",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("stated_accuracy__range", (1, 100))),
                name="arm_stated_accuracy_range",
                violation_error_message="Stated accuracy must be from 1 to 100.",
            ),
        ),
        migrations.AddConstraint(
            model_name="feedback",
            constraint=models.CheckConstraint(
                condition=models.Q(("perceived_accuracy__range", (0, 1))),
                name="feedback_perceived_accuracy_range",
                violation_error_message="Perceived accuracy must be from 0 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                condition=models.Q(("role", "practice")), fields=("study",), name="one_practice_item"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("option_0", models.F("option_1")), _negated=True), ("option_0", ""), _connector="OR"
                ),
                name="item_options_differ",
                violation_error_message="The two options must differ.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("role", "test"), ("is_kept_back", False), _connector="OR"),
                name="only_test_items_are_kept_back",
                violation_error_message="A practice, training or attention item cannot be kept back.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("label__in", [0, 1]),
                        ("label__isnull", False),
                        ("truth", None),
                        models.Q(("option_0", ""), _negated=True),
                        models.Q(("option_1", ""), _negated=True),
                    ),
                    models.Q(("label__isnull", False), ("option_0", ""), ("option_1", ""), ("truth", None)),
                    models.Q(("label", None), ("option_0", ""), ("option_1", ""), ("truth__isnull", False)),
                    _connector="OR",
                ),
                name="item_has_one_right_answer",
                violation_error_message="An item needs its options and the right one, or else a true value.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["test", "practice", "training", "attention"])), name="item_role_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("label__range", (0, 19))),
                name="item_label_range",
                violation_error_message="Label must be from 0 to 19.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice_source__in", ["ai", "people", "expert", "none"])),
                name="study_advice_source_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "primary_outcome__in",
                        [
                            "log-loss",
                            "accuracy",
                            "brier",
                            "switch-rate",
                            "agreement",
                            "weight-of-advice",
                            "over-reliance",
                            "under-reliance",
                            "time",
                            "error",
                        ],
                    )
                ),
                name="study_primary_outcome_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("response_1__isnull", False),
                    ("choice_1__isnull", False),
                    ("estimate_1__isnull", False),
                    ("response_2__isnull", False),
                    ("choice_2__isnull", False),
                    ("estimate_2__isnull", False),
                    _connector="OR",
                ),
                name="trial_has_an_answer",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("label__isnull", False), ("right_choice__isnull", False), ("truth__isnull", False), _connector="OR"
                ),
                name="trial_has_a_right_answer",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice_shown", None), ("advice__isnull", False), _connector="OR"),
                name="shown_advice_has_its_source",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence_1__range", (0, 1))),
                name="trial_confidence_1_range",
                violation_error_message="Confidence 1 must be from 0 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence_2__range", (0, 1))),
                name="trial_confidence_2_range",
                violation_error_message="Confidence 2 must be from 0 to 1.",
            ),
        ),
        migrations.AddField(
            model_name="pageanswers",
            name="participant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="page_answers",
                to="studies.participant",
            ),
        ),
        migrations.AddConstraint(
            model_name="pageanswers",
            constraint=models.UniqueConstraint(fields=("participant", "page", "position"), name="page_answered_once"),
        ),
    ]
