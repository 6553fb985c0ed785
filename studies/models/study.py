import re
import secrets
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator
from django.db import models
from django.urls import reverse

from analysis.stats.item_pool import KEPT_BACK_SHARE
from studies.models.conditions import AdviceSource
from studies.models.constraints import one_of, within

PARAMETER_NAME = RegexValidator(r"^[A-Za-z0-9_.-]+\Z", "Give only the parameter's name, such as id.")


def check_return_url(address: str) -> None:
    URLValidator(["https", "http"], message="Give a whole address, beginning with https://.")(address)
    if re.search(r"[{}]|=X{3,}(&|$)|%SURVEY_CODE%", address.replace("{id}", "")):
        raise ValidationError("Write {id} where the person's id goes. No other placeholder is filled in.")


def completion_code() -> str:
    return secrets.token_hex(4).upper()


def default_kept_back_share() -> float:
    """A function, so that a change to the advised share needs no migration."""
    return KEPT_BACK_SHARE


def default_protocol() -> dict[str, object]:
    """The paper's procedure. `studies.protocol.spec` defines the format."""
    return {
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


def random_seed() -> int:
    return secrets.randbits(63)


class Kind(models.TextChoices):
    REAL = "real"
    SIMULATED = "simulated"


class Status(models.TextChoices):
    DRAFT = "draft"
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"


class Language(models.TextChoices):
    ENGLISH = "en"
    GERMAN = "de"
    SPANISH = "es"
    FRENCH = "fr"
    ARABIC = "ar"


class Recruitment(models.TextChoices):
    PROLIFIC = "prolific"
    OPEN_LINK = "open_link", "Open link"
    OTHER = "other", "Another recruiter, such as SONA or Connect"


class BonusRule(models.TextChoices):
    FIRST_ANSWER = "first_answer", "Score the first answer (the paper's rule)"
    SECOND_ANSWER = "second_answer", "Score the second answer"
    PROPER = "proper", "A proper scoring rule (Brier)"
    NONE = "none", "No bonus"


class Currency(models.TextChoices):
    USD = "USD", "US dollars"
    GBP = "GBP", "Pounds sterling"
    EUR = "EUR", "Euros"


class Outcome(models.TextChoices):
    LOG_LOSS = "log-loss", "Log loss"
    ACCURACY = "accuracy"
    BRIER = "brier", "Brier score"
    SWITCH_RATE = "switch-rate", "Switch rate"
    AGREEMENT = "agreement", "Agreement with the advice"
    WEIGHT_OF_ADVICE = "weight-of-advice", "Weight of advice"
    OVER_RELIANCE = "over-reliance", "Over-reliance"
    UNDER_RELIANCE = "under-reliance", "Under-reliance"
    TIME = "time", "Time taken"
    ERROR = "error", "Error of the final estimate"


class Scope(models.TextChoices):
    NEW_ITEMS = "new-items", "New items like these"
    THESE_ITEMS = "these-items", "These items only"


class StudyManager(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().filter(staged_at=None)


class StagingManager(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().exclude(staged_at=None)


class Study(models.Model):
    slug = models.SlugField(unique=True, help_text="The short name in the study's link.")
    title = models.CharField(max_length=200, help_text="Participants see this.")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.REAL)
    status = models.CharField(max_length=20, choices=Status, default=Status.DRAFT)
    created_at = models.DateTimeField(auto_now_add=True)
    # Web processes cache a study's design under this number, so every change to a study, arm or item raises it.
    revision = models.PositiveIntegerField(default=0, editable=False)
    # Shuffles the deck that items are dealt from. It is private, since hands would reveal the order of arrival.
    deck_seed = models.BigIntegerField(default=random_seed, editable=False)
    # Set only on a hidden study that holds an unfinished import: when the import last wrote to it.
    staged_at = models.DateTimeField(null=True, editable=False)

    protocol = models.JSONField(default=default_protocol)
    language = models.CharField(max_length=10, choices=Language, default=Language.ENGLISH)
    question = models.CharField(max_length=300, blank=True, help_text="Asked in every trial, unless its item has one.")
    advice_source = models.CharField(max_length=20, choices=AdviceSource, default=AdviceSource.AI)
    true_source = models.CharField(
        max_length=300,
        blank=True,
        help_text="Where the advice really comes from, if not the stated source. The debrief says: In fact, it was ...",
    )
    stated_accuracy = models.PositiveSmallIntegerField(default=80, help_text="What participants are told, in percent.")
    trials_per_participant = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Empty for every item.")
    kept_back_share = models.FloatField(
        default=default_kept_back_share, help_text="The share of the items that is kept back for a validation study."
    )
    check_attempts = models.PositiveSmallIntegerField(default=2, help_text="Tries at the comprehension check.")
    records_activity = models.BooleanField(default=True)
    texts = models.JSONField(default=dict, blank=True, help_text="Markdown that replaces a page's default text.")
    contact = models.CharField(max_length=300, blank=True, help_text="Who runs the study, and how to reach them.")
    primary_outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.LOG_LOSS)
    primary_scope = models.CharField(max_length=20, choices=Scope, default=Scope.NEW_ITEMS)
    # `studies.protocol.analysis_plan` defines the format.
    analysis_plan = models.JSONField(default=dict, blank=True)

    recruitment = models.CharField(max_length=20, choices=Recruitment, default=Recruitment.PROLIFIC)
    id_parameter = models.CharField(max_length=64, default="id", validators=[PARAMETER_NAME])
    # As secret as a completion code, since opening it grants the credit or the pay.
    return_url = models.CharField(max_length=1000, blank=True, validators=[check_return_url])
    places = models.PositiveIntegerField(default=100, help_text="How many people should finish.")
    idle_minutes = models.PositiveSmallIntegerField(default=30, help_text="A place is freed after this long a silence.")
    keeps_out = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="kept_out_of")
    code_completed = models.CharField(max_length=40, default=completion_code)
    code_no_consent = models.CharField(max_length=40, default=completion_code)
    code_failed_check = models.CharField(max_length=40, default=completion_code)
    code_full = models.CharField(max_length=40, default=completion_code)

    currency = models.CharField(max_length=3, choices=Currency, default=Currency.USD)
    base_pay_cents = models.PositiveIntegerField(default=200, help_text="Paid to everyone who finishes.")
    course_credits = models.DecimalField(max_digits=4, decimal_places=2, default=Decimal(0))
    expected_minutes = models.PositiveSmallIntegerField(default=10)
    bonus_rule = models.CharField(max_length=20, choices=BonusRule, default=BonusRule.FIRST_ANSWER)
    bonus_max_cents = models.PositiveIntegerField(default=30, help_text="The bonus for a perfect score.")
    bonus_threshold = models.DecimalField(
        max_digits=3, decimal_places=2, default=Decimal("0.30"), help_text="A lower score earns no bonus."
    )

    pooled_with = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="pooled_into")
    analysis_settings = models.JSONField(default=dict, blank=True)
    retrain_every = models.PositiveIntegerField(
        null=True, blank=True, help_text="Retrain after this many more people have finished. Empty for never."
    )

    objects = StudyManager()
    staging = StagingManager()

    class Meta:
        verbose_name_plural = "studies"
        permissions = [("export_restricted", "Can export platform ids, free text and exact times")]
        constraints = [
            one_of("kind", Kind.values),
            one_of("status", Status.values),
            one_of("advice_source", AdviceSource.values),
            one_of("recruitment", Recruitment.values),
            one_of("language", Language.values),
            one_of("bonus_rule", BonusRule.values),
            one_of("primary_outcome", Outcome.values),
            one_of("primary_scope", Scope.values),
            within("kept_back_share", 0, 0.9),
            within("stated_accuracy", 50, 100),
            within("trials_per_participant", 1, 1000),
            within("check_attempts", 2, 10),
            within("idle_minutes", 1, 1440),
            within("expected_minutes", 1, 1440),
            within("course_credits", 0, 99),
            within("bonus_threshold", 0, 1),
            within("retrain_every", 1, 100_000),
        ]

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("lab:home", args=[self.slug])

    @property
    def registration(self) -> Any:
        """The frozen plan that is in force. None for a draft, an imported study, or one that opened without a plan."""
        return self.registrations.first()

    @property
    def is_simulated(self) -> bool:
        return self.kind == Kind.SIMULATED

    @property
    def credits(self) -> str:
        """Without needless zeros, as in 1 or 0.5."""
        return f"{float(self.course_credits):g}"

    @property
    def id_label(self) -> str:
        return "Recruiter's id" if self.recruitment == Recruitment.OTHER else "Prolific id"

    @property
    def answer_format(self) -> str:
        return str(self.protocol["answer_format"])

    @property
    def gives_advice(self) -> bool:
        return self.advice_source != AdviceSource.NONE
