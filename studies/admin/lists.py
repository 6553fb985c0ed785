"""The admin's lists across studies. They are read-only, and each row links to a study's own pages."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from studies.admin.create import ImportStudyPage, NewStudyPage
from studies.admin.import_trials import ImportTrialsPage
from studies.models import Participant, Study
from studies.services.access import studies_for
from studies.services.monitoring.next_step import next_step, with_progress
from studies.services.monitoring.review import find_people

# The site has no front page for "View site" to lead to.
admin.site.site_url = None
admin.site.enable_nav_sidebar = False


class MembersList(admin.ModelAdmin):
    """Membership decides what is listed. Nothing can be edited or deleted from here, singly or in bulk."""

    actions = None
    list_per_page = 50
    ordering = ["-pk"]
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    view_on_site = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only the listed filters. By default, the address bar could filter on any column, even private links."""
        return lookup.removesuffix("__exact") in self.list_filter

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if row := self.get_object(request, object_id):
            return redirect(self.page_of(row))
        raise Http404

    history_view = change_view

    def page_of(self, row: Any) -> str:
        return row.get_absolute_url()


@admin.register(Study)
class StudyAdmin(MembersList):
    list_display = ["slug", "title", "status", "kind", "finished", "next", "created_at"]
    list_filter = ["status", "kind"]
    search_fields = ["slug", "title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return with_progress(studies_for(request.user))

    def get_urls(self) -> list[URLPattern]:
        return [
            path("import/", self.admin_site.admin_view(ImportStudyPage.as_view()), name="studies_study_import"),
            path("import-trials/", self.admin_site.admin_view(ImportTrialsPage.as_view()), name="import_trials"),
            *super().get_urls(),
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return NewStudyPage.as_view()(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Studies"})

    @admin.display(ordering="finished")
    def finished(self, study: Any) -> int:
        return study.finished

    def next(self, study: Study) -> str:
        step = next_step(study)
        return format_html('<a href="{}">{}</a>', reverse(step.page, args=[study.slug]), step.text)


@admin.register(Participant)
class ParticipantAdmin(MembersList):
    list_display = ["pseudonym", "study", "state", "trials_done", "entered_at"]
    list_filter = ["state"]
    list_select_related = ["study"]
    search_fields = ["pseudonym"]
    search_help_text = "A whole pseudonym or, in studies that you edit, a whole Prolific or submission id."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Participant]:
        return Participant.objects.counted().filter(study__in=studies_for(request.user))

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return find_people(queryset, search_term, request.user) if search_term.strip() else queryset, False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Participants in all your studies"})

    def page_of(self, row: Participant) -> str:
        return reverse("lab:participant", args=[row.study.slug, row.pseudonym])
