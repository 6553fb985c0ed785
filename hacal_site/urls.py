"""Every route but those of the API, which `middleware.api_routes` hands to `workers.api.urls`."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from hacal_site.admin import system_page, token_page
from hacal_site.health import healthz
from studies.admin.urls import urlpatterns as collection_pages
from workers.admin.theory import theory_page
from workers.admin.urls import urlpatterns as result_pages

urlpatterns = [
    path("s/", include("studies.survey.urls")),
    path("healthz", healthz),
    path("admin/theory/", admin.site.admin_view(theory_page), name="theory"),
    path("admin/system/", admin.site.admin_view(system_page), name="system"),
    path("admin/token/", admin.site.admin_view(token_page), name="token"),
    path("admin/study/<slug:slug>/", include((collection_pages + result_pages, "lab"))),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
