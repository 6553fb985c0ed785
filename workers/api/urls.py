"""The whole API's URL table. `hacal_site.middleware.api_routes` sends every request under /api/ here."""

from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularSwaggerView
from rest_framework.routers import SimpleRouter

from studies.api import errors
from studies.api.advice import ApplyView
from studies.api.arms import Arms
from studies.api.collected import Participants, Trials
from studies.api.items import Items
from studies.api.schema import schema_view
from studies.api.studies import Studies
from workers.api.jobs import Jobs
from workers.api.results import BehaviourModels, Policies, StudyResults

router = SimpleRouter(use_regex_path=False)
router.register("studies", Studies, "studies")
for name, views in {
    "arms": Arms,
    "items": Items,
    "participants": Participants,
    "trials": Trials,
    "jobs": Jobs,
    "models": BehaviourModels,
    "policies": Policies,
}.items():
    router.register(f"studies/<slug:slug>/{name}", views, name)

version_1 = [
    *router.urls,
    path("studies/<slug:slug>/results/", StudyResults.as_view({"get": "retrieve"})),
    path("apply/", ApplyView.as_view()),
    path("schema/", schema_view, name="schema"),
    path("docs/", SpectacularSwaggerView.as_view(), name="docs"),
    path("", RedirectView.as_view(pattern_name="docs")),
]
urlpatterns = [path("api/v1/", include(version_1))]

handler400, handler404, handler500 = errors.bad_request, errors.no_such_route, errors.server_error
