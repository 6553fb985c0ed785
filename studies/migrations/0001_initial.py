from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import studies.models.design
import studies.models.participant
import studies.models.study


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Arm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("policy", models.JSONField(default=studies.models.design.identity_policy, null=True)),
                (
                    "weight",
                    models.PositiveSmallIntegerField(default=1, help_text="Arms fill in proportion to their weights."),
                ),
                (
                    "noise",
                    models.FloatField(
                        default=0,
                        help_text="A quarter of the advice moves this far one way, a quarter the other. The paper used 0.4.",
                    ),
                ),
                (
                    "is_baseline",
                    models.BooleanField(default=False, help_text="The arm that the others are compared with."),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(help_text="The short name in the study's link.", unique=True)),
                ("title", models.CharField(help_text="Participants see this.", max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[("real", "Real"), ("simulated", "Simulated")], default="real", max_length=20
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("paused", "Paused"), ("closed", "Closed")],
                        default="draft",
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "question",
                    models.CharField(
                        blank=True, help_text="Asked in every trial, unless its item has one.", max_length=300
                    ),
                ),
                (
                    "advice_source",
                    models.CharField(
                        choices=[("ai", "An AI"), ("people", "Other people"), ("none", "No advice (a norming study)")],
                        default="ai",
                        max_length=20,
                    ),
                ),
                (
                    "true_source",
                    models.CharField(
                        blank=True,
                        help_text="Where the advice really comes from, if not the stated source. The debrief says: In fact, it was ...",
                        max_length=300,
                    ),
                ),
                (
                    "stated_accuracy",
                    models.PositiveSmallIntegerField(default=80, help_text="What participants are told, in percent."),
                ),
                (
                    "trials_per_participant",
                    models.PositiveSmallIntegerField(blank=True, help_text="Empty for every item.", null=True),
                ),
                (
                    "check_attempts",
                    models.PositiveSmallIntegerField(default=2, help_text="Tries at the comprehension check."),
                ),
                (
                    "texts",
                    models.JSONField(
                        blank=True, default=dict, help_text="Markdown that replaces a page's default text."
                    ),
                ),
                (
                    "contact",
                    models.CharField(
                        blank=True, help_text="Who runs the study, and how to reach them.", max_length=300
                    ),
                ),
                (
                    "primary_outcome",
                    models.CharField(
                        choices=[("log-loss", "Log loss"), ("accuracy", "Accuracy")], default="log-loss", max_length=20
                    ),
                ),
                (
                    "recruitment",
                    models.CharField(
                        choices=[("prolific", "Prolific"), ("open_link", "Open link")],
                        default="prolific",
                        max_length=20,
                    ),
                ),
                ("places", models.PositiveIntegerField(default=100, help_text="How many people should finish.")),
                (
                    "idle_minutes",
                    models.PositiveSmallIntegerField(
                        default=30, help_text="A place is freed after this long a silence."
                    ),
                ),
                ("code_completed", models.CharField(default=studies.models.study.completion_code, max_length=40)),
                ("code_no_consent", models.CharField(default=studies.models.study.completion_code, max_length=40)),
                ("code_failed_check", models.CharField(default=studies.models.study.completion_code, max_length=40)),
                ("code_full", models.CharField(default=studies.models.study.completion_code, max_length=40)),
                (
                    "currency",
                    models.CharField(
                        choices=[("USD", "US dollars"), ("GBP", "Pounds sterling")], default="USD", max_length=3
                    ),
                ),
                (
                    "base_pay_cents",
                    models.PositiveIntegerField(default=200, help_text="Paid to everyone who finishes."),
                ),
                ("expected_minutes", models.PositiveSmallIntegerField(default=10)),
                (
                    "bonus_rule",
                    models.CharField(
                        choices=[
                            ("first_answer", "Score the first answer (the paper's rule)"),
                            ("second_answer", "Score the second answer"),
                            ("proper", "A proper scoring rule (Brier)"),
                            ("none", "No bonus"),
                        ],
                        default="first_answer",
                        max_length=20,
                    ),
                ),
                (
                    "bonus_max_cents",
                    models.PositiveIntegerField(default=30, help_text="The bonus for a perfect score."),
                ),
                (
                    "bonus_threshold",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0.30"),
                        help_text="A lower score earns no bonus.",
                        max_digits=3,
                    ),
                ),
                ("analysis_settings", models.JSONField(blank=True, default=dict)),
                (
                    "retrain_every",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Retrain after this many more people have finished. Empty for never.",
                        null=True,
                    ),
                ),
                ("keeps_out", models.ManyToManyField(blank=True, related_name="kept_out_of", to="studies.study")),
                ("pooled_with", models.ManyToManyField(blank=True, related_name="pooled_into", to="studies.study")),
            ],
            options={
                "verbose_name_plural": "studies",
                "permissions": [("export_restricted", "Can export platform ids, free text and exact times")],
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_preview", models.BooleanField(default=False)),
                ("is_imported", models.BooleanField(default=False)),
                (
                    "token",
                    models.CharField(
                        default=studies.models.participant.private_token, editable=False, max_length=64, unique=True
                    ),
                ),
                (
                    "pseudonym",
                    models.CharField(
                        default=studies.models.participant.pseudonym, editable=False, max_length=32, unique=True
                    ),
                ),
                ("platform_id", models.CharField(blank=True, db_index=True, max_length=200)),
                ("platform_study_id", models.CharField(blank=True, max_length=64)),
                ("submission_id", models.CharField(blank=True, max_length=64)),
                ("platform_status", models.CharField(blank=True, max_length=64)),
                ("consent_revoked", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("completed", "Completed"),
                            ("declined", "Declined consent"),
                            ("failed_check", "Failed the check"),
                            ("turned_away", "Turned away"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="active",
                        max_length=20,
                    ),
                ),
                ("page", models.CharField(default="consent", max_length=30)),
                ("step", models.PositiveIntegerField(default=0)),
                ("check_attempts", models.PositiveSmallIntegerField(default=0)),
                ("seed", models.BigIntegerField(default=0, editable=False)),
                ("design_key", models.CharField(blank=True, editable=False, max_length=32)),
                ("practice_answer", models.SmallIntegerField(editable=False, null=True)),
                ("answers_left", models.PositiveIntegerField(default=0, editable=False)),
                ("trials_done", models.PositiveIntegerField(default=0)),
                ("exclusion_reason", models.CharField(blank=True, max_length=300)),
                ("entered_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("consented_at", models.DateTimeField(blank=True, null=True)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "arm",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participants",
                        to="studies.arm",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="participants", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.PositiveSmallIntegerField(choices=[(1, "Viewer"), (2, "Editor"), (3, "Owner")], default=1),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[("image", "Image"), ("text", "Text"), ("fields", "Table of fields")], max_length=20
                    ),
                ),
                ("question", models.CharField(blank=True, max_length=300)),
                ("text", models.TextField(blank=True)),
                ("fields", models.JSONField(blank=True, default=list)),
                ("image", models.FileField(blank=True, upload_to="stimuli")),
                ("option_0", models.CharField(max_length=200)),
                ("option_1", models.CharField(max_length=200)),
                ("label", models.PositiveSmallIntegerField(help_text="The right option: 0 or 1.")),
                (
                    "advice",
                    models.FloatField(
                        blank=True, help_text="From -1 (sure of option 0) to 1 (sure of option 1).", null=True
                    ),
                ),
                ("is_practice", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="BonusBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("platform_study_id", models.CharField(blank=True, max_length=64)),
                ("exported_at", models.DateTimeField(auto_now_add=True)),
                ("paid_at", models.DateTimeField(blank=True, null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="bonus_batches", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("username", models.CharField(blank=True, max_length=150)),
                ("action", models.TextField()),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="audit_entries", to="studies.study"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit entries",
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="arm",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="arms", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.IntegerField()),
                ("task", models.CharField(blank=True, max_length=200)),
                ("arm", models.CharField(blank=True, max_length=200)),
                ("item", models.CharField(blank=True, max_length=200)),
                ("label", models.PositiveSmallIntegerField()),
                ("option_1_on_left", models.BooleanField(null=True)),
                ("response_1", models.SmallIntegerField()),
                ("advice", models.FloatField(null=True)),
                ("advice_noise", models.FloatField(default=0)),
                ("advice_shown", models.SmallIntegerField(null=True)),
                ("response_2", models.SmallIntegerField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("response_1_at", models.DateTimeField(null=True)),
                ("response_2_at", models.DateTimeField(null=True)),
                ("response_1_ms", models.PositiveIntegerField(null=True)),
                ("response_2_ms", models.PositiveIntegerField(null=True)),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="trials",
                        to="studies.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Bonus",
            fields=[
                (
                    "participant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="studies.participant",
                    ),
                ),
                ("cents", models.PositiveIntegerField()),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="bonuses",
                        to="studies.bonusbatch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Demographics",
            fields=[
                (
                    "participant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="studies.participant",
                    ),
                ),
                ("ai_belief", models.FloatField(blank=True, null=True)),
                ("age", models.FloatField(blank=True, null=True)),
                ("sex", models.CharField(blank=True, max_length=6, null=True)),
                ("programming", models.CharField(blank=True, max_length=3, null=True)),
                ("socioeconomic_status", models.FloatField(blank=True, null=True)),
                ("ai_presence", models.FloatField(blank=True, null=True)),
                ("education", models.FloatField(blank=True, null=True)),
            ],
            options={
                "verbose_name_plural": "demographics",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("ai_belief__range", (-1, 1))),
                        name="demographics_ai_belief_range",
                        violation_error_message="Ai belief must be from -1 to 1.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("age__range", (0, 120))),
                        name="demographics_age_range",
                        violation_error_message="Age must be from 0 to 120.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("sex__in", ["male", "female"])), name="demographics_sex_known"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("programming__in", ["yes", "no"])), name="demographics_programming_known"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("socioeconomic_status__range", (1, 10))),
                        name="demographics_socioeconomic_status_range",
                        violation_error_message="Socioeconomic status must be from 1 to 10.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("ai_presence__range", (0, 1))),
                        name="demographics_ai_presence_range",
                        violation_error_message="Ai presence must be from 0 to 1.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("education__range", (1, 8))),
                        name="demographics_education_range",
                        violation_error_message="Education must be from 1 to 8.",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "participant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="studies.participant",
                    ),
                ),
                ("helpfulness", models.FloatField(blank=True, null=True)),
                ("trust", models.FloatField(blank=True, null=True)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("helpfulness__range", (0, 1))),
                        name="feedback_helpfulness_range",
                        violation_error_message="Helpfulness must be from 0 to 1.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("trust__range", (0, 1))),
                        name="feedback_trust_range",
                        violation_error_message="Trust must be from 0 to 1.",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["real", "simulated"])), name="study_kind_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["draft", "open", "paused", "closed"])), name="study_status_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice_source__in", ["ai", "people", "none"])), name="study_advice_source_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("recruitment__in", ["prolific", "open_link"])), name="study_recruitment_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("bonus_rule__in", ["first_answer", "second_answer", "proper", "none"])),
                name="study_bonus_rule_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("primary_outcome__in", ["log-loss", "accuracy"])),
                name="study_primary_outcome_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("stated_accuracy__range", (50, 100))),
                name="study_stated_accuracy_range",
                violation_error_message="Stated accuracy must be from 50 to 100.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("trials_per_participant__range", (1, 1000))),
                name="study_trials_per_participant_range",
                violation_error_message="Trials per participant must be from 1 to 1000.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("check_attempts__range", (2, 10))),
                name="study_check_attempts_range",
                violation_error_message="Check attempts must be from 2 to 10.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("idle_minutes__range", (1, 1440))),
                name="study_idle_minutes_range",
                violation_error_message="Idle minutes must be from 1 to 1440.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("expected_minutes__range", (1, 1440))),
                name="study_expected_minutes_range",
                violation_error_message="Expected minutes must be from 1 to 1440.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("bonus_threshold__range", (0, 1))),
                name="study_bonus_threshold_range",
                violation_error_message="Bonus threshold must be from 0 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("retrain_every__range", (1, 100000))),
                name="study_retrain_every_range",
                violation_error_message="Retrain every must be from 1 to 100000.",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_preview", False), models.Q(("platform_id", ""), _negated=True)),
                fields=("study", "platform_id"),
                name="one_run_per_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state__in", ["active", "completed", "declined", "failed_check", "turned_away", "withdrawn"])
                ),
                name="participant_state_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="member_once"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", [1, 2, 3])), name="membership_role_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="item_name_once"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_practice", True)), fields=("study",), name="one_practice_item"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("option_0", models.F("option_1")), _negated=True),
                name="item_options_differ",
                violation_error_message="The two options must differ.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["image", "text", "fields"])), name="item_kind_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("label__range", (0, 1))),
                name="item_label_range",
                violation_error_message="Label must be from 0 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice__range", (-1, 1))),
                name="item_advice_range",
                violation_error_message="Advice must be from -1 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="arm_name_once"),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_baseline", True)), fields=("study",), name="one_baseline_arm"
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("weight__range", (1, 100))),
                name="arm_weight_range",
                violation_error_message="Weight must be from 1 to 100.",
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.CheckConstraint(
                condition=models.Q(("noise__range", (0, 1))),
                name="arm_noise_range",
                violation_error_message="Noise must be from 0 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(fields=("participant", "task", "position"), name="trial_once"),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("response_2", None),
                    models.Q(("advice__isnull", False), ("advice_shown__isnull", False)),
                    _connector="OR",
                ),
                name="second_answer_follows_advice",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("label__range", (0, 1))),
                name="trial_label_range",
                violation_error_message="Label must be from 0 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("response_1__range", (-100, 100))),
                name="trial_response_1_range",
                violation_error_message="Response 1 must be from -100 to 100.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice__range", (-1, 1))),
                name="trial_advice_range",
                violation_error_message="Advice must be from -1 to 1.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("advice_shown__range", (-100, 100))),
                name="trial_advice_shown_range",
                violation_error_message="Advice shown must be from -100 to 100.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(("response_2__range", (-100, 100))),
                name="trial_response_2_range",
                violation_error_message="Response 2 must be from -100 to 100.",
            ),
        ),
    ]
