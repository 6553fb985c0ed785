"""Forms for the pages of a procedure. Each applies itself to a `Procedure`, to be previewed or saved."""

import re
from typing import Any

from django import forms
from django.utils.text import slugify

from studies.admin.forms.base import EditForm, LongText, sound_text
from studies.admin.forms.condition import offered
from studies.models.conditions import AdviceSource, FeedbackTiming
from studies.protocol.plan import MAX_ATTENTION_TRIALS
from studies.protocol.spec import PAGE_KINDS
from studies.protocol.steps.questionnaire import question_sets
from studies.services.design.procedure import CHECK, Entry, Procedure

MAX_NAME = 30


class NameField(forms.CharField):
    """A name for the data. "Trust in AI" becomes trust_in_ai."""

    def __init__(self, label: str = "Name in the data", **kwargs: Any) -> None:
        super().__init__(label=label, max_length=MAX_NAME, **kwargs)

    def to_python(self, value: Any) -> str:
        typed = str(super().to_python(value))
        return typed if _is_name(typed) else slugify(typed).replace("-", "_") or typed

    def validate(self, value: str) -> None:
        super().validate(value)
        if value and not _is_name(value):
            raise forms.ValidationError("Begin with a letter, and use only a to z, digits and underscores.")


def _is_name(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9_]*", text))


def label_of(page: Entry) -> str:
    return PAGE_KINDS[page["kind"]].model_validate(page).label


class PlaceField(forms.ChoiceField):
    def valid_value(self, value: str) -> bool:
        """An older copy of the form may offer other places. `Procedure` judges the one that is chosen."""
        return True


def place_field(procedure: Procedure, page: Entry, current: str) -> PlaceField:
    """Offers only the places where the page can be."""
    allowed = {current, *procedure.places_for(page)} - {page["name"]}
    choices = {each["name"]: label_of(each) for each in procedure.pages if each["name"] in allowed}
    return PlaceField(label="It comes after", choices=choices, initial=current)


class PageForm(EditForm):
    def __init__(self, *sent: Any, procedure: Procedure, page: Entry, after: str, is_new: bool = False) -> None:
        self.page = page
        super().__init__(*sent, initial=dict(PAGE_KINDS[page["kind"]].model_validate(page)), is_new=is_new)
        # A training block cannot be last, but this form can change what kind of block it is.
        self.add_fields(
            {
                "after": place_field(
                    procedure, page | {"is_training": False} if page["kind"] == "trials" else page, after
                )
            }
        )

    def page_changes(self) -> Entry:
        return {name: value for name, value in self.changes.items() if name != "after"}

    def apply_to(self, procedure: Procedure) -> str:
        """Returns the page's name."""
        changes = self.page_changes()
        name = str(changes.get("name", self.page["name"]))
        if self.is_new:
            procedure.add(self.page | changes, self.cleaned_data["after"])
            return name
        procedure.change(self.page["name"], changes)
        if "after" in self.changes:
            procedure.move(name, self.changes["after"])
        return name


class BlockForm(PageForm):
    name = NameField()
    is_training = forms.BooleanField(
        label="This is training",
        required=False,
        help_text="It shows the items whose role is training. Its trials are kept, but never analysed or scored.",
    )
    title = forms.CharField(required=False, max_length=200, help_text="Optional, for the page that opens the block.")
    instructions = LongText(rows=3, validators=[sound_text], help_text="Optional. Written as on the Texts page.")
    item_group = forms.ChoiceField(
        label="Group of items", required=False, help_text="Groups come from the column called group in the items table."
    )
    trials = forms.IntegerField(
        label="Number of trials",
        required=False,
        min_value=1,
        max_value=1000,
        help_text="Empty for an equal share of the study's trials or, in training, for every training item.",
    )
    gives_advice = forms.BooleanField(
        label="Give advice", required=False, help_text="As the person's arm does. Otherwise, people answer once, alone."
    )
    feedback = forms.ChoiceField(required=False, choices={"": "As in the person's arm"} | dict(FeedbackTiming.choices))
    attention_trials = forms.IntegerField(
        label="Attention checks",
        min_value=0,
        max_value=MAX_ATTENTION_TRIALS,
        help_text="How many items whose role is attention are mixed in. They only flag people, and earn nothing.",
    )

    headings = {
        "The block": ["name", "after", "title", "is_training", "instructions"],
        "Its trials": ["item_group", "trials", "feedback", "attention_trials", "gives_advice"],
    }

    def __init__(self, *sent: Any, groups: list[str], **options: Any) -> None:
        super().__init__(*sent, **options)
        self.set_choices("item_group", dict(offered(groups, self.initial["item_group"], {"": "Any item"})))


class QuestionnaireForm(PageForm):
    name = NameField()
    title = forms.CharField(required=False, max_length=200, help_text="Participants see this.")
    introduction = LongText(rows=2, validators=[sound_text], help_text="Optional. Written as on the Texts page.")
    about_advice = forms.BooleanField(label="Leave it out for people who have had no advice", required=False)

    headings = {"The page": ["title", "name", "introduction", "after", "about_advice"]}


class BuiltInForm(PageForm):
    """Switches each of a built-in page's questions off or on."""

    def __init__(self, *sent: Any, **options: Any) -> None:
        super().__init__(*sent, **options)
        asked = {}
        if self.page["kind"] == CHECK:
            asked = {"asks_source": "Who will advise you in this study?"}
        elif self.page["kind"] == "questionnaire":
            asked = {each.name: each.label for each in question_sets(AdviceSource.AI)[self.page["name"]].questions}
            self.initial.update({name: name not in self.initial["without"] for name in asked})
        self.add_fields({name: forms.BooleanField(label=label, required=False) for name, label in asked.items()})
        self.asked = list(asked)
        self.headings = {"Built-in questions to ask": self.asked, "Its place": ["after"]}

    def page_changes(self) -> Entry:
        if self.page["kind"] != "questionnaire" or not super().page_changes():
            return super().page_changes()
        return {"without": [name for name in self.asked if not self.merged[name]]}
