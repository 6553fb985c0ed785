"""Plan how many people and items a study needs."""

from functools import cached_property
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse

from analysis.errors import InputError
from analysis.records.sample_size import SizePlan
from analysis.report.numbers import counted
from studies.admin.forms.size import SizeForm
from studies.admin.page import EditPage
from studies.protocol.analysis_plan import parse_plan
from studies.services.changes import refuse_if_frozen
from studies.services.data.pilots import possible_pilots
from studies.services.design.editing import plan_with, update_plan, update_study
from studies.services.preregistration.size import StudySize, as_percent, subject
from studies.services.preregistration.size_design import SizeDesign


class SizePage(EditPage):
    title = "Plan the size"
    template_name = "admin/lab/size.html"

    @cached_property
    def design(self) -> SizeDesign:
        return SizeDesign(self.study)

    @cached_property
    def stored(self) -> SizePlan | None:
        return parse_plan(self.study.analysis_plan).size

    @property
    def usable(self) -> SizePlan | None:
        return self.stored if self.stored and self.design.fits(self.stored) else None

    def make_form(self, *sent: Any) -> SizeForm:
        pilots = possible_pilots(self.study, self.request.user)
        form = SizeForm(*sent, design=self.design, stored=self.usable, pilots=pilots)
        if not self.can_design:
            form.lock(form.fields)
        return form

    def post(self, request: HttpRequest, **kwargs: Any) -> Any:
        refuse_if_frozen(self.study)
        if "remove" in request.POST:
            update_plan(self.study, request.user, size=None)
            return self.done("Removed the plan of the size. The places are as they were.")
        return super().post(request, **kwargs)

    def submit(self, form: SizeForm) -> HttpResponse:
        size, sent = StudySize(self.design, form.plan()), self.request.POST
        advised = size.planner.places
        # The button names a number of places, which is saved only if the numbers as sent still advise it.
        if "save" not in sent and (advised is None or sent.get("set_places") != str(advised)):
            return self.show(form, is_unsaved=True, has_moved="set_places" in sent, **self._advice(size))
        places = self.study.places if "save" in sent else int(sent["set_places"])
        plan = plan_with(self.study, {"size": size.with_advice(places)})
        update_study(self.study, self.request.user, places=places, analysis_plan=plan)
        return self.done(f"Saved the plan. The study has {counted(places, 'place')}.")

    def show(self, form: BaseForm, **context: Any) -> HttpResponse:
        context["obstacle"] = self.design.obstacle
        if self.stored and not self.usable:
            context["outdated"] = subject(self.stored)
        if self.usable and not form.is_bound and not self.design.obstacle:
            try:
                context |= self._advice(StudySize(self.design, self.usable))
            except InputError as error:
                context["problem"] = str(error)
        return super().show(form, **context)

    def _advice(self, size: StudySize) -> dict[str, Any]:
        planner, places = size.planner, self.study.places
        item_counts, powers = planner.table(places)
        rows = [
            {
                "places": people,
                "recruits": size.recruits(people),
                "cost_cents": size.cost_cents(people),
                "powers": [(as_percent(power), power >= planner.target) for power in its],
            }
            for people, its in powers.items()
        ]
        names = (contrast.name for contrast in planner.contrasts)
        contrasts = zip(names, map(as_percent, planner.powers(places)), planner.places_by_contrast, strict=True)
        return {"size": size, "item_counts": item_counts, "rows": rows, "contrasts": list(contrasts)}
