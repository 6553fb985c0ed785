from django.contrib import admin
from django.urls import URLResolver, include, path
from django.urls.resolvers import RoutePattern
from django.views.generic import RedirectView

from hacal_site.admin import system_page, token_page
from hacal_site.http import errors
from hacal_site.http.health import healthz
from workers.admin.theory import theory_page


class LazyInclude(URLResolver):
    """Import a namespaced URL table only when one of its routes is needed, not at the first `reverse()`."""

    def _populate(self) -> None:
        pass


urlpatterns = [
    path("s/", include("hacal_site.urls.survey")),
    path("healthz", healthz),
    # A process that serves only the survey never loads the API's libraries.
    LazyInclude(RoutePattern("api/v1/"), "hacal_site.urls.api", app_name="api", namespace="api"),
    path("admin/theory/", admin.site.admin_view(theory_page), name="theory"),
    path("admin/system/", admin.site.admin_view(system_page), name="system"),
    path("admin/token/", admin.site.admin_view(token_page), name="token"),
    path("admin/study/<slug:slug>/", include("hacal_site.urls.lab")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]

handler400, handler404, handler500 = errors.bad_request, errors.not_found, errors.server_error
