"""Editing a study's protocol, one page or question at a time.

Each edit names what it changes, and is applied to the protocol as it is stored at that moment. So it never undoes a
colleague's edit, and making it twice is the same as making it once.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from itertools import count
from typing import Any

from django.db import transaction

from analysis.errors import InputError
from studies.models import Study
from studies.models.study import default_protocol
from studies.protocol.spec import PAGE_KINDS, parse_protocol
from studies.services.access import Visitor
from studies.services.changes import lock_study
from studies.services.design.editing import update_study

Entry = dict[str, Any]

BLOCK, QUESTIONNAIRE, CHECK = "trials", "questions", "check"
USUAL_PAGES: dict[str, Entry] = {page["name"]: page for page in default_protocol()["pages"]}  # type: ignore[attr-defined]


class Procedure:
    """A copy of a stored protocol, to change."""

    def __init__(self, protocol: Entry) -> None:
        self.protocol = deepcopy(protocol)
        self.pages: list[Entry] = self.protocol["pages"]
        self._stored_order = self.names

    @property
    def names(self) -> list[str]:
        return [page["name"] for page in self.pages]

    def find(self, name: str | None, kind: str = "") -> Entry | None:
        return next((page for page in self.pages if page["name"] == name and kind in ("", page["kind"])), None)

    def page(self, name: str) -> Entry:
        if (page := self.find(name)) is None:
            raise InputError(f"The study has no page called {name!r}. Someone may have renamed or removed it.")
        return page

    def finished(self) -> Entry:
        """The valid protocol.

        If the pages have moved, people get their arm after the check, so that those who fail it take no place in one.
        Failing that, they get it just before they need it.
        """
        needing = next((place for place, page in enumerate(self.pages) if PAGE_KINDS[page["kind"]].needs_arm), 1)
        if self.names != self._stored_order:
            self.protocol["assign_after"] = CHECK if CHECK in self.names[:needing] else self.names[max(needing - 1, 0)]
        try:
            parse_protocol(self.protocol)
        except InputError as error:
            # The first sentence gives the place in the stored protocol, which means nothing to someone using a form.
            raise InputError(str(error).partition(". ")[2]) from None
        return self.protocol

    def add(self, page: Entry, after: str) -> None:
        if page in self.pages:
            return
        if self.find(page["name"]) or page["name"] in USUAL_PAGES.keys() - {BLOCK}:
            raise InputError(f"There is already a page called {page['name']!r}. Give this one another name.")
        self._insert(page, after)

    def change(self, name: str, changes: Entry) -> None:
        if changes.get("name", name) != name and changes["name"] in {*self.names, *USUAL_PAGES.keys() - {BLOCK}}:
            raise InputError(f"There is already a page called {changes['name']!r}. Give this one another name.")
        self.page(name).update(changes)

    def move(self, name: str, after: str) -> None:
        page = self.page(name)
        if after != name:
            self.pages.remove(page)
            self._insert(page, after)

    def remove(self, name: str) -> None:
        if any(page.get("retry_from") == name for page in self.pages):
            raise InputError("A wrong answer to the check leads back to the instructions. Switch off the check first.")
        if page := self.find(name):
            self.pages.remove(page)

    def switch_on(self, name: str) -> None:
        """Put a built-in page back, as near to its usual place as it can be."""
        if name not in self.switched_off():
            return
        page, usual = deepcopy(USUAL_PAGES[name]), list(USUAL_PAGES)
        if page["kind"] == CHECK and page["retry_from"] not in self.names:
            self.switch_on(page["retry_from"])
        before_it = usual[: usual.index(name)]
        earlier = [
            each["name"] for each in self.pages if (BLOCK if each["kind"] == BLOCK else each["name"]) in before_it
        ]
        wanted, places = self.names.index(earlier[-1]), self.places_for(page)
        self._insert(page, min(places, key=lambda after: abs(self.names.index(after) - wanted), default=earlier[-1]))

    def switched_off(self) -> list[str]:
        kinds = {page["kind"] for page in self.pages} - {"questionnaire"}
        return [name for name, page in USUAL_PAGES.items() if name not in self.names and page["kind"] not in kinds]

    def places_for(self, page: Entry) -> list[str]:
        """The names of the pages that this one, new or not, may follow."""
        return [after for after in self.names if self.allows(page, after)]

    def allows(self, page: Entry, after: str) -> bool:
        others = [_outline(each) for each in self.pages if each["name"] != page["name"]]
        tried = Procedure(self.protocol | {"pages": others})
        try:
            tried._insert(_outline(page), after)
            tried.finished()
        except InputError:
            return False
        return True

    def _insert(self, page: Entry, after: str) -> None:
        self.pages.insert(self.pages.index(self.page(after)) + 1, page)

    def free_page_name(self, stem: str, first: int = 1) -> str:
        return _free_name(stem, self.names, first)

    def free_question_name(self, stem: str = "question") -> str:
        """Free on every page, since answers with one name are reported together."""
        asked = [question for page in self.pages for question in questions_of(page)]
        return _free_name(stem, [name for question in asked for name in (question["name"], question.get("scale"))])

    def add_questions(self, page_name: str, new: Sequence[Entry]) -> None:
        page = self.page(page_name)
        questions = questions_of(page)
        new = [question for question in new if question not in questions]
        if taken := {question["name"] for question in questions} & {question["name"] for question in new}:
            raise InputError(f"This page already has a question called {min(taken)!r}. Give this one another name.")
        # The rows of a grid stay together.
        grid = new[0].get("grid") if new else ""
        rows = [place for place, each in enumerate(questions) if grid and each.get("grid") == grid]
        place = rows[-1] + 1 if rows else len(questions)
        _set_questions(page, [*questions[:place], *new, *questions[place:]])

    def replace_question(self, page_name: str, name: str, new: Entry) -> None:
        """What the questions of a grid or a scale must share changes for them all."""
        page = self.page(page_name)
        questions = questions_of(page)
        old = next(question for question in questions if question["name"] == name)
        _set_questions(page, [new if each is old else _following(each, old, new) for each in questions])

    def move_question(self, page_name: str, name: str, before: str) -> None:
        page = self.page(page_name)
        questions = {question["name"]: question for question in questions_of(page)}
        if name != before and {name, before} <= questions.keys():
            order = [each for each in questions if each != name]
            order.insert(order.index(before), name)
            _set_questions(page, [questions[each] for each in order])

    def remove_question(self, page_name: str, name: str) -> None:
        page = self.page(page_name)
        rest = [question for question in questions_of(page) if question["name"] != name]
        if page["kind"] == QUESTIONNAIRE and not rest:
            raise InputError("A questionnaire needs a question. To do without this one, remove the whole page.")
        _set_questions(page, rest)


def questions_of(page: Entry) -> list[Entry]:
    """A block has at most one, which follows each trial."""
    return list(page.get("questions") or filter(None, [page.get("question")]))


def _outline(page: Entry) -> Entry:
    """The page with only its first question, which is quicker to validate and can go in the same places."""
    return page | {"questions": page["questions"][:1]} if page.get("questions") else page


def _set_questions(page: Entry, questions: list[Entry]) -> None:
    if page["kind"] != BLOCK:
        page["questions"] = questions
    elif len(questions) > 1:
        raise InputError("This block already has a question after each trial, and it can have only one.")
    else:
        page["question"] = questions[0] if questions else None


def _following(other: Entry, old: Entry, new: Entry) -> Entry:
    """Another question on the page, once `old` has become `new`."""
    if not other["kind"] == old["kind"] == new["kind"]:
        return other
    in_grid = old.get("grid") and new.get("grid") and other.get("grid") == old["grid"]
    in_scale = old.get("scale") and other.get("scale") == old["scale"] == new.get("scale")
    shared = ["grid", "options"] if in_grid else []
    if in_scale:
        shared += ["low", "high"] + ["options"] * (len(new.get("options", [])) != len(old.get("options", [])))
    changed = other | {key: new[key] for key in shared if key in new}
    if other.get("expected") and len(changed["options"]) == len(other["options"]):
        changed["expected"] = changed["options"][other["options"].index(other["expected"])]
    return changed


def _free_name(stem: str, taken: Iterable[str | None], first: int = 1) -> str:
    """The rows of a grid add their own numbers to its name, so no name may begin with it either."""
    used = [f"{name}_" for name in taken]
    return next(f"{stem}_{n}" for n in count(first) if not any(name.startswith(f"{stem}_{n}_") for name in used))


@contextmanager
def editing_procedure(study: Study, user: Visitor | None) -> Iterator[Procedure]:
    with transaction.atomic():
        procedure = Procedure(lock_study(study).protocol)
        yield procedure
        update_study(study, user, protocol=procedure.finished())
