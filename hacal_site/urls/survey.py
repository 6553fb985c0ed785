"""The participant's pages, under /s/."""

from django.urls import path

from studies.survey import entry, views

app_name = "survey"
urlpatterns = [
    path("p/<slug:token>/", views.step, name="step"),
    path("p/<slug:token>/withdraw/", views.withdraw, name="withdraw"),
    path("i/<slug:slug>/<slug:key>", views.image, name="image"),
    path("<slug:slug>/", entry.entry, name="entry"),
]
