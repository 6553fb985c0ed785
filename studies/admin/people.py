from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.crypto import salted_hmac

from analysis.data.trials import DEMOGRAPHIC_SCHEMA
from analysis.errors import InputError
from studies.admin.page import StudyPage
from studies.models import Bonus, Demographics, Feedback, Participant
from studies.services.data.exports import may_export_restricted
from studies.services.monitoring import review
from studies.services.monitoring.one_person import own_answers, trial_table
from studies.services.monitoring.progress import STANDINGS, standing
from studies.services.participation import counting
from studies.services.participation.erasure import erase_participant
from studies.services.participation.links import reissue_link
from studies.services.payment.bonuses import standing_of
from studies.services.recruiters.prolific import status_differences
from studies.services.screening.exclusions import analysed_people, excluded_by_rule, is_excluded
from studies.services.screening.flags import flags

SELECTIONS = {
    "": "Everyone",
    **STANDINGS,
    "flagged": "Flagged, and not excluded",
    "excluded": "Excluded",
    "problems": "Reported a problem",
    "differences": "Status differs on Prolific",
    "revoked": "Revoked consent on Prolific",
    "test_runs": "Test runs and previews",
}


class ParticipantsPage(StudyPage):
    title = "Participants"
    template_name = "admin/lab/participants.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        selection = self.request.GET.get("show", "")
        people = self._selected(selection)
        if search := self.request.GET.get("q", "").strip():
            # Someone who writes in may have come in as a test run.
            people = people if selection else people | counting.uncounted_runs(self.study)
            people = review.find_people(people, search, self.request.user)
        rows = self.page_of(people.select_related("arm").annotate(standing=standing(self.study)).order_by("-pk"))
        keys = [person.pk for person in rows]
        flagged, rules = flags(self.study, Participant.objects.filter(pk__in=keys)), excluded_by_rule(self.study, keys)
        table = [(each, STANDINGS[each.standing], flagged.get(each.pk, []), rules.get(each.pk)) for each in rows]
        return super().get_context_data(rows=rows, table=table, selections=SELECTIONS)

    def _selected(self, selection: str) -> QuerySet[Participant]:
        people = self.study.participants.counted()
        match selection:
            case "flagged":
                return people.filter(pk__in=list(flags(self.study, analysed_people(self.study))))
            case "excluded":
                return people.filter(is_excluded(self.study))
            case "problems":
                return people.filter(feedback__problem__gt="")
            case "differences":
                return status_differences(self.study)
            case "revoked":
                return people.filter(consent_revoked=True)
            case "test_runs":
                return counting.uncounted_runs(self.study)
        return people.alias(now=standing(self.study)).filter(now=selection) if selection in STANDINGS else people


class ParticipantPage(StudyPage):
    title = "Participant"
    template_name = "admin/lab/participant.html"

    @cached_property
    def person(self) -> Any:
        people = self.study.participants.select_related("arm", "demographics", "feedback")
        return get_object_or_404(people.annotate(standing=standing(self.study)), pseudonym=self.kwargs["pseudonym"])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        bonus = Bonus.objects.filter(participant=self.person).first()
        rows = self.page_of(self.person.trials.order_by("task", "position"))
        return super().get_context_data(
            person=self.person,
            standing=STANDINGS[self.person.standing],
            flags=flags(self.study, Participant.objects.filter(pk=self.person.pk)).get(self.person.pk, []),
            broken_rule=excluded_by_rule(self.study, [self.person.pk]).get(self.person.pk),
            demographics=_answers(getattr(self.person, "demographics", None)),
            can_be_test_run=counting.can_be_test_run(self.person),
            link_mark=_link_mark(self.person),
            bonus=bonus,
            bonus_standing=bonus and standing_of(bonus),
            rows=rows,
            trials=trial_table(list(rows)),
            answers=own_answers(self.person, with_free_text=may_export_restricted(self.request.user, self.study)),
            ratings=_ratings(getattr(self.person, "feedback", None)),
        )

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        match request.POST.get("action"):
            case "exclude":
                review.exclude_participant(self.person, request.POST.get("reason", ""), request.user)
                return self.done("This person is left out of analyses. You can undo that here.")
            case "include":
                review.include_participant(self.person, request.user)
                return self.done("This person is included again.")
            case "count":
                counting.make_count(self.person, request.user)
                return self.done("This person now counts. If they have finished, their link shows their code.")
            case "test_run":
                counting.make_test_run(self.person, request.user)
                return self.done("This is now a test run. You can undo that here.")
            case "reissue" if request.POST.get("replaces", _link_mark(self.person)) != _link_mark(self.person):
                return self.done("A new link was already issued, and still works.")
            case "reissue":
                link = request.build_absolute_uri(reissue_link(self.person, request.user))
                return self.render_to_response(self.get_context_data() | {"link": link})
            case "erase" if request.POST.get("pseudonym", "").strip() == self.person.pseudonym:
                erase_participant(self.person, request.user)
                return self.done("This person's answers and demographics are erased.")
        raise InputError(f"Nothing was changed. To erase this person, type their pseudonym, {self.person}.")


def _link_mark(person: Participant) -> str:
    """Sent with a request for a new link, so that sending that request again does not replace the new one."""
    return salted_hmac("link mark", person.token).hexdigest()[:16]


def _ratings(feedback: Feedback | None) -> dict[str, float]:
    values = {name: getattr(feedback, name, None) for name in ("perceived_accuracy", "helpfulness", "trust")}
    return {name.replace("_", " "): value for name, value in values.items() if value is not None}


def _answers(demographics: Demographics | None) -> list[tuple[str, str]]:
    values = {
        name.replace("_", " ").replace("ai ", "AI "): getattr(demographics, name, None) for name in DEMOGRAPHIC_SCHEMA
    }
    return [
        (name, value if isinstance(value, str) else f"{value:g}") for name, value in values.items() if value is not None
    ]
