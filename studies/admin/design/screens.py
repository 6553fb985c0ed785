"""Editors that show the participant's screens beside the form, as they would be with the unsaved edits."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from analysis.errors import InputError
from studies.admin.page import EditPage
from studies.models import Arm, Item, Study
from studies.models.design import ItemRole
from studies.protocol.checks.conflicts import conflicts
from studies.protocol.step import Screen
from studies.protocol.wording.language import speaking
from studies.services.changes import LISTED_CONFLICTS
from studies.survey.examples import arm_screens, page_screens
from studies.survey.rendering import render_screen


@dataclass
class Draft:
    """A design that is not stored, and the part of it to show."""

    study: Study
    arms: list[Arm]
    items: list[Item]
    # What to show: one of the arms, or else the pages with these names.
    arm: Arm | None = None
    pages: tuple[str, ...] = ()

    def screens(self) -> list[tuple[str, Screen]]:
        items = self._enough_items()
        if self.arm:
            # The screens with advice show most of what an arm does, so they come first.
            screens = arm_screens(self.study, self.arms, self.arm, items)
            return sorted(screens, key=lambda each: not each[1].context.get("advice"))
        return [each for page in self.pages for each in page_screens(self.study, self.arms, page, items)]

    def _enough_items(self) -> list[Item]:
        """Of each group, no more than one person could meet. A pool of thousands would only make the page slow."""
        if not self.study.trials_per_participant:
            return self.items
        most = self.study.trials_per_participant + sum(page.get("trials") or 0 for page in self.study.protocol["pages"])
        places: dict[str, Iterator[int]] = defaultdict(count)
        return [item for item in self.items if item.role != ItemRole.TEST or next(places[item.group]) < most]


class ScreensPage(EditPage):
    """Sending the form with `look` saves nothing, and only shows the screens again."""

    template_name = "admin/lab/editor.html"
    save = "Save"

    def draft(self, draft: Draft, form: Any) -> None:
        """Say what to show, and make the form's changes to the draft if the form is bound. It is valid if so."""
        raise NotImplementedError

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "look" in request.POST:
            return self.show(self.make_form(request.POST, request.FILES))
        return super().post(request, **kwargs)

    def show(self, form: BaseForm, **context: Any) -> HttpResponse:
        if not self.can_design and not form.is_bound:
            form.lock(form.fields)  # type: ignore[attr-defined]
        return super().show(form, **self._screens(form), **context)

    def _screens(self, form: BaseForm) -> dict[str, Any]:
        if form.errors:
            faults = [f"{field.label}: {field.errors[0]}" for field in form if field.errors]
            return {"hindrances": faults}
        draft = Draft(
            copy(self.study),
            [arm for arm in self.study.arms.all() if arm.policy],
            list(self.study.items.filter(is_kept_back=False)),
        )
        try:
            self.draft(draft, form)
            if found := conflicts(draft.study, draft.arms):
                return {"hindrances": found[:LISTED_CONFLICTS]}
        except InputError as error:
            return {"hindrances": [str(error)]}
        with speaking(self.study.language):
            sheets = [render_screen(screen, "sheet", {"caption": caption}) for caption, screen in draft.screens()]
        return {"sheets": sheets}
