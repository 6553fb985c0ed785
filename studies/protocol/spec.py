"""The protocol as a study stores it, in `Study.protocol`, and the rules that a valid one follows."""

from functools import cached_property
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Literal, Self, cast

from pydantic import Field, ValidationError, field_validator, model_validator

from analysis.errors import InputError
from studies.protocol import steps
from studies.protocol.plan import MAX_BLOCKS, Block, Plan
from studies.protocol.step import Page

# `Participant.page` of someone who has passed the last page.
FINISHED = "finished"
MAX_PAGES = 100

# Each module in `steps/` names its kinds of page in `PAGES`, so a new kind needs no entry here.
PAGE_KINDS: dict[str, type[Page]] = {
    page.model_fields["kind"].default: page
    for module in iter_modules(steps.__path__)
    for page in import_module(f"{steps.__name__}.{module.name}").PAGES
}


class Protocol(Plan):
    version: Literal[1]
    # A participant gets their arm and seed as they leave the page with this name.
    assign_after: str
    pages: list[Page] = Field(max_length=MAX_PAGES)

    @field_validator("pages", mode="before")
    @classmethod
    def _by_kind(cls, stored: Any) -> list[Page]:
        if not isinstance(stored, list) or not all(isinstance(page, dict) for page in stored):
            raise ValueError("Give a list of objects, each with a kind")
        if unknown := [kind for page in stored if (kind := str(page.get("kind"))) not in PAGE_KINDS]:
            raise ValueError(f"{unknown[0]!r} is not a kind of page. The kinds are {', '.join(sorted(PAGE_KINDS))}")
        return [PAGE_KINDS[page["kind"]].model_validate(page) for page in stored]

    @model_validator(mode="after")
    def _in_a_workable_order(self) -> Self:
        kinds = [page.kind for page in self.pages]
        for kind, page_class in PAGE_KINDS.items():
            if page_class.required and kinds.count(kind) != 1:
                raise ValueError(f"It needs exactly one page of the kind {kind!r}")
        if not self.blocks or self.blocks[-1].is_training or len(self.blocks) > MAX_BLOCKS:
            raise ValueError(f"It needs from 1 to {MAX_BLOCKS} blocks of trials, and the last cannot be training")
        if (kinds[0], kinds[-1]) != ("consent", "debrief"):
            raise ValueError("The consent must be the first page, and the debrief the last")
        if late := {"instructions", "advice", "bonus"}.intersection(kinds[kinds.index("trials") :]):
            raise ValueError(f"The page of the kind {min(late)!r} must come before the trials")
        if "practice" in kinds and "trials" not in kinds[kinds.index("practice") :]:
            raise ValueError("The practice must come before a block of trials")
        if "done" in kinds and "trials" in kinds[kinds.index("done") :]:
            raise ValueError("The page that says that the main task is done must come after the trials")
        if len({*self.names, FINISHED}) <= len(self.pages):
            raise ValueError(f"Each page needs a name of its own, other than {FINISHED!r}")
        if self.assign_after not in self.names:
            raise ValueError("assign_after must be the name of a page")
        for place, page in enumerate(self.pages):
            if page.needs_arm and not self.follows_assignment(page.name):
                raise ValueError(f"The page {page.name!r} must come after the one that assign_after names")
            page.check_place(self.pages[:place])
        return self

    @cached_property
    def blocks(self) -> list[Block]:
        return [cast(Block, page) for page in self.pages if page.kind == "trials"]

    @cached_property
    def names(self) -> list[str]:
        return [page.name for page in self.pages]

    def follows_assignment(self, name: str) -> bool:
        return name in self.names[self.names.index(self.assign_after) + 1 :]

    def follows_task(self, name: str) -> bool:
        """Whether someone at this page has done all the work that they are paid for."""
        last = max(place for place, page in enumerate(self.pages) if page.is_task)
        return name == FINISHED or name in self.names[last + 1 :]


def parse_protocol(stored: Any) -> Protocol:
    try:
        return Protocol.model_validate(stored)
    except ValidationError as error:
        problem = error.errors()[0]
        place, cause = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        raise InputError(f"The protocol is not valid{place and f' at {place}'}. {cause}.") from None
