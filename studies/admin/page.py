"""The base of every admin page that belongs to one study."""

from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.generic import TemplateView

from analysis.errors import InputError
from studies.models import Role
from studies.services.access import has_role, study_for


class StudyPage(TemplateView):
    """Finds the study, checks the visitor's role, and shows a refused action as a message."""

    title = ""
    role_to_read = Role.VIEWER
    role_to_change = Role.EDITOR

    @classmethod
    def at(cls, route: str, name: str) -> URLPattern:
        return path(route, admin.site.admin_view(cls.as_view()), name=name)

    def dispatch(self, request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        reading = request.method in ("GET", "HEAD")
        self.study = study_for(request.user, slug, self.role_to_read if reading else self.role_to_change)
        try:
            return super().dispatch(request, **kwargs)
        except InputError as error:
            messages.error(request, str(error))
            return redirect(self.study if reading else request.path)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        can_change = has_role(self.request.user, self.study, self.role_to_change)
        return super().get_context_data(
            **admin.site.each_context(self.request), study=self.study, title=self.title, can_change=can_change, **kwargs
        )
