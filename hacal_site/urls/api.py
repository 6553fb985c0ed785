"""The routes under /api/v1/."""

from django.urls import path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularSwaggerView
from rest_framework.routers import SimpleRouter

from studies.api.advice import ApplyView
from studies.api.answers import Answers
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
    "answers": Answers,
    "jobs": Jobs,
    "models": BehaviourModels,
    "policies": Policies,
}.items():
    router.register(f"studies/<slug:slug>/{name}", views, name)

urlpatterns = [
    *router.urls,
    path("studies/<slug:slug>/results/", StudyResults.as_view({"get": "retrieve"})),
    path("apply/", ApplyView.as_view()),
    path("schema/", schema_view, name="schema"),
    path("docs/", SpectacularSwaggerView.as_view(url_name="api:schema"), name="docs"),
    path("", RedirectView.as_view(pattern_name="api:docs")),
]
