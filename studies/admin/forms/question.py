"""The form for one of the lab's own questions, or for a whole grid of them."""

import re
from typing import Any

from django import forms

from studies.admin.forms.base import EditForm, Lines, LongText, lines, number_field, tidy
from studies.admin.forms.procedure import MAX_NAME, NameField, place_field
from studies.models.design import MAX_OPTIONS
from studies.protocol.questions.own import MAX_LIKERT_POINTS, MAX_QUESTIONS, OwnQuestion
from studies.services.design.procedure import BLOCK, CHECK, QUESTIONNAIRE, Entry, Procedure

KINDS = {
    "likert": "A Likert item",
    "grid": "A grid of Likert items",
    "choice": "A single choice",
    "multiple": "A choice of several",
    "slider": "A slider",
    "number": "A number",
    "text": "Free text",
}
AGREEMENT = "Strongly disagree\nDisagree\nNeither agree nor disagree\nAgree\nStrongly agree"
# The kinds of question that each field applies to.
APPLIES = {
    "text": [kind for kind in KINDS if kind != "grid"],
    "heading statements": ["grid"],
    "points": ["likert", "grid"],
    "grid": ["likert"],
    "options": ["choice", "multiple"],
    "left right": ["slider"],
    "low high decimals": ["number"],
    "required": [kind for kind in KINDS if kind != "slider"],
    "scale": ["likert", "grid", "slider", "number"],
    "reversed": ["likert", "slider", "number"],
    "expected": ["likert", "choice"],
}
LEFT_OUT = {QUESTIONNAIRE: [], BLOCK: ["grid", "scale", "expected"], CHECK: ["grid", "scale", "required", "reversed"]}
REVERSED_MARK = re.compile(r"\s*\(R\)$", re.IGNORECASE)


class QuestionForm(EditForm):
    kind = forms.ChoiceField(label="Kind of question", choices=KINDS)
    name = NameField(help_text="Answers with one name are reported together, even from different pages.")
    text = LongText(label="Question", rows=2, max_length=1000, required=True)
    heading = forms.CharField(label="Heading of the grid", max_length=1000, initial="How much do you agree?")
    statements = Lines(
        label="Its rows",
        most=MAX_QUESTIONS,
        longest=1000,
        required=True,
        help_text="One on each line. End a line with (R) to reverse its score. You can then edit each row by itself.",
    )
    points = Lines(
        label="The points",
        most=MAX_LIKERT_POINTS,
        rows=5,
        required=True,
        help_text=f"From 2 to {MAX_LIKERT_POINTS} labels, one on each line, scored from 1. A grid's rows share them.",
    )
    options = Lines(most=MAX_OPTIONS, required=True, help_text=f"From 2 to {MAX_OPTIONS}, one on each line.")
    left = forms.CharField(label="Left end, scored 0", max_length=200)
    right = forms.CharField(label="Right end, scored 100", max_length=200)
    low = number_field("Lowest answer")
    high = number_field("Highest answer")
    decimals = forms.IntegerField(label="Decimal places", min_value=0, max_value=6)
    grid = forms.CharField(
        label="In the grid headed",
        required=False,
        max_length=1000,
        help_text="Optional. Neighbouring Likert items with one heading form a grid.",
    )
    required = forms.BooleanField(label="People must answer it", required=False)
    scale = NameField(
        "Part of the scale",
        required=False,
        help_text="Optional. The report gives the mean and the reliability of the questions that share this name.",
    )
    reversed = forms.BooleanField(label="Reverse its score", required=False)
    expected = forms.CharField(
        label="Attention check: the answer to expect",
        required=False,
        max_length=200,
        help_text="Optional. Type one of the answers above. Any other flags the person. No answer is kept.",
    )

    headings = {
        "The question": [
            *["kind", "name", "text", "heading", "statements", "points", "options"],
            *["left", "right", "low", "high", "decimals", "grid", "required"],
        ],
        "Scoring": ["scale", "reversed", "expected"],
    }

    def __init__(self, *sent: Any, page: Entry, question: Entry, is_new: bool) -> None:
        self.page, self.question = page, question
        super().__init__(*sent, initial=_initial(question), is_new=is_new)
        for names, kinds in APPLIES.items():
            self.show_when(names, kind=kinds)
        for name in LEFT_OUT[page["kind"]]:
            del self.fields[name]
        if page["kind"] == CHECK:
            self.set_choices("kind", {kind: KINDS[kind] for kind in APPLIES["expected"]})
            expected = self.fields["expected"]
            expected.label, expected.required = "The right answer", True
            expected.help_text = "Type one of the answers above. Any other leads back to the instructions."
        elif page["kind"] == BLOCK or not is_new:
            self.set_choices("kind", {kind: label for kind, label in KINDS.items() if kind != "grid"})

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("expected") and not self.errors and not _expected(given):
            self.add_error("expected", f"Type one of these: {'; '.join(_options(given))}.")
        if given.get("kind") == "grid" and len(given.get("name", "")) > MAX_NAME - 3:
            self.add_error("name", f"Use up to {MAX_NAME - 3} characters, since each row adds its number.")

    def questions(self) -> list[Entry]:
        given = self.merged
        kind = given["kind"]
        entry = {"kind": kind, "name": given["name"], "text": given.get("text"), "options": _options(given)}
        for name in ("low", "high", "decimals", "grid", "required", "scale", "reversed", "expected"):
            if name in self.fields and any(name in names.split() and kind in kinds for names, kinds in APPLIES.items()):
                entry[name] = (_expected(given) or given[name]) if name == "expected" else given[name]
        if kind != "grid":
            return [entry]
        return [
            entry
            | {"kind": "likert", "name": f"{given['name']}_{number}", "grid": given["heading"]}
            | {"text": REVERSED_MARK.sub("", row), "reversed": bool(REVERSED_MARK.search(row))}
            for number, row in enumerate(lines(given["statements"]), start=1)
        ]

    def apply_to(self, procedure: Procedure) -> str:
        """Returns the page's name."""
        if self.is_new:
            procedure.add_questions(self.page["name"], self.questions())
        elif self.changes:
            procedure.replace_question(self.page["name"], self.question["name"], self.questions()[0])
        return str(self.page["name"])


class NewQuestionnaireForm(QuestionForm):
    """A questionnaire cannot be empty, so it is made with its first question."""

    title = forms.CharField(
        label="Title of the page", required=False, max_length=200, help_text="Participants see this."
    )
    page_name = NameField("Name of the page in the data")

    headings = {"The questionnaire": ["title", "page_name", "after"]} | {
        heading.replace("The question", "Its first question"): names for heading, names in QuestionForm.headings.items()
    }

    def __init__(self, *sent: Any, procedure: Procedure) -> None:
        question = {"kind": "text", "name": procedure.free_question_name(), "text": "?"}
        page = {"kind": QUESTIONNAIRE, "name": procedure.free_page_name("questions"), "questions": [question]}
        super().__init__(*sent, page=page, question={"name": question["name"]}, is_new=True)
        self.initial["page_name"] = page["name"]
        last = [each["name"] for each in procedure.pages if each["kind"] in (BLOCK, "done", QUESTIONNAIRE)][-1]
        self.add_fields({"after": place_field(procedure, page, last)})

    def apply_to(self, procedure: Procedure) -> str:
        given = self.cleaned_data
        page = {
            "kind": QUESTIONNAIRE,
            "name": given["page_name"],
            "title": given["title"],
            "questions": self.questions(),
        }
        procedure.add(page, given["after"])
        return str(given["page_name"])


def _initial(question: Entry) -> dict[str, Any]:
    defaults = {name: field.default for name, field in OwnQuestion.model_fields.items() if not field.is_required()}
    stored = {name: tidy(value) for name, value in ({"kind": "likert", "text": ""} | defaults | question).items()}
    options = stored["options"]
    left, right = options if stored["kind"] == "slider" else ("Not at all", "Completely")
    return stored | {
        "points": "\n".join(options) if options and stored["kind"] == "likert" else AGREEMENT,
        "options": "\n".join(options) if stored["kind"] in APPLIES["options"] else "",
        "left": left,
        "right": right,
    }


def _options(given: dict[str, Any]) -> list[str]:
    if given["kind"] == "slider":
        return [given["left"], given["right"]]
    name = next((name for name in ("points", "options") if given["kind"] in APPLIES[name]), None)
    return lines(given[name]) if name else []


def _expected(given: dict[str, Any]) -> str:
    options = _options(given)
    typed = given["expected"]
    return typed if typed in options else next((each for each in options if each.casefold() == typed.casefold()), "")
