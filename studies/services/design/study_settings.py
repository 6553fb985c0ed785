"""Each setting of a study, declared once. Forms, freezing, clones, the study file and the API follow this."""

from typing import NamedTuple

from studies.models import Arm, Item, Study


class Setting(NamedTuple):
    # A field of `Study`.
    name: str
    # For forms, where the field's own name or help text will not do.
    label: str = ""
    help: str = ""
    # Whether it is fixed once the study has participants: what they are told, asked or promised, and what is tested.
    frozen: bool = False
    # Whether clones and the study file carry it.
    copied: bool = True
    in_api: bool = False


# By the heading that they have on the Settings page.
SECTIONS = {
    "The study": [
        Setting("title", in_api=True),
        Setting("contact"),
        Setting(
            "language",
            help="Of all that HACAL says to participants. A model made the translations, so have a speaker check "
            "the printout. Your own texts, items and questions are shown as you wrote them.",
            frozen=True,
            in_api=True,
        ),
        Setting("question", frozen=True, in_api=True),
        Setting(
            "trials_per_participant",
            help="Empty for every item that is not kept back. With fewer items than this, people see each once.",
            frozen=True,
            in_api=True,
        ),
        Setting(
            "kept_back_share",
            "Share of items kept back",
            "From 0 to 0.9. They are chosen at random and never shown, so that a validation study has new items.",
            frozen=True,
            in_api=True,
        ),
        Setting("check_attempts", "Attempts at the check", frozen=True),
        Setting(
            "primary_outcome",
            help="The one measure on which arms are judged. The others are exploratory.",
            frozen=True,
            in_api=True,
        ),
        Setting(
            "primary_scope",
            "The primary comparison is about",
            "A claim about new items counts the items as a sample too, so it needs many of them. Both are reported.",
            frozen=True,
            in_api=True,
        ),
    ],
    "The advice": [
        Setting(
            "advice_source",
            "Stated source of the advice",
            "A norming study collects unaided answers, whose means can be another study's advice.",
            frozen=True,
            in_api=True,
        ),
        Setting("stated_accuracy", "Stated accuracy (%)", frozen=True, in_api=True),
        Setting("true_source", "True source"),
    ],
    "Recruitment": [
        Setting("recruitment", frozen=True, in_api=True),
        Setting("id_parameter", "Id parameter", "For another recruiter: the name under which its links carry the id."),
        Setting(
            "return_url",
            "Return address",
            "For another recruiter: where finishers go for their pay or credit. {id} stands for the person's id.",
            copied=False,
        ),
        Setting("places", in_api=True),
        Setting("idle_minutes"),
        Setting(
            "records_activity",
            "Record signs of chatbots and agents",
            "Time away from the page, copied questions, and answers with no click, tap or key. The consent page says "
            "so. They are flagged, and exclude nobody unless your preregistration has that rule.",
            frozen=True,
            in_api=True,
        ),
        Setting(
            "keeps_out", "Keep out people who took", "Only other studies that you belong to are offered.", copied=False
        ),
    ],
    "Pay": [
        Setting("currency", frozen=True),
        Setting("base_pay_cents", "Base pay", "To everyone who finishes, such as 2.50."),
        Setting("course_credits", help="To everyone who finishes, in place of the base pay. 0 for none."),
        Setting("expected_minutes"),
        Setting("bonus_rule", frozen=True),
        Setting("bonus_max_cents", "Largest bonus", "For a perfect score, such as 0.30.", frozen=True),
        Setting(
            "bonus_threshold",
            help="From 0 to 1. A lower score earns no bonus. The proper scoring rule ignores it.",
            frozen=True,
        ),
    ],
    "Completion codes for Prolific": [
        Setting(
            "code_completed", "Completed", "Also for another recruiter, if there is no return address.", copied=False
        ),
        Setting("code_no_consent", "No consent", copied=False),
        Setting("code_failed_check", "Failed the check", copied=False),
        Setting("code_full", "Study full", copied=False),
    ],
    "Analysis": [
        Setting(
            "pooled_with",
            "Pool trials with",
            "Their trials join this study's in training and reports, as tasks.",
            copied=False,
        ),
    ],
}
SET_ELSEWHERE = [
    Setting("protocol", frozen=True, in_api=True),
    Setting("texts", frozen=True),
    Setting("analysis_plan", frozen=True, in_api=True),
    Setting("analysis_settings", in_api=True),
    Setting("retrain_every", in_api=True),
]
SET_AT_CREATION = [
    Setting(
        "slug",
        "Short name",
        "It goes in the study's link, and cannot be changed. Letters, digits and hyphens.",
        copied=False,
        in_api=True,
    ),
    Setting("kind", "Participants", "A simulated study is taken by bots, and never mixes with real ones.", in_api=True),
]
EDITABLE = [*(setting for section in SECTIONS.values() for setting in section), *SET_ELSEWHERE]
SETTINGS = SET_AT_CREATION + EDITABLE

FROZEN_FIELDS = [setting.name for setting in SETTINGS if setting.frozen]
COPIED_FIELDS = [setting.name for setting in SETTINGS if setting.copied]
# A study file may set the return address, but it is too secret to be written to one.
READ_FROM_FILE = [*COPIED_FIELDS, "return_url"]
LINKS = [field.name for field in Study._meta.many_to_many]

# Clones, the study file and the API carry every field of an arm and of an item. An image is handled as a file.
ARM_FIELDS = [field.name for field in Arm._meta.fields if field.name not in ("id", "study")]
ITEM_FIELDS = [field.name for field in Item._meta.fields if field.name not in ("id", "study", "image")]
