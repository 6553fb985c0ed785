from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from studies.admin.urls import urlpatterns as collection_pages
from workers.admin.urls import urlpatterns as result_pages

urlpatterns = [
    path("s/", include("studies.survey.urls")),
    path("api/v1/", include("workers.api.urls")),
    path("admin/study/<slug:slug>/", include((collection_pages + result_pages, "lab"))),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
