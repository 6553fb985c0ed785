"""Explore the best advice for the idealised person of the paper's Appendix C."""

from base64 import b64encode

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.report.theory import heat_map

FIGURE_3B = {"epsilon": 0.1, "human_exponent": 2}


class TheoryForm(forms.Form):
    epsilon = forms.FloatField(
        min_value=-0.5, max_value=0.5, help_text="How much surer than the person the advice must be to be taken."
    )
    human_exponent = forms.FloatField(
        min_value=0.01, max_value=100, help_text="A first answer r is right with probability r to this power."
    )


def theory_page(request: HttpRequest) -> HttpResponse:
    form = TheoryForm(request.GET or FIGURE_3B)
    figure = b64encode(heat_map(**form.cleaned_data)).decode() if form.is_valid() else None
    page = {"title": "The best advice, in theory", "form": form, "figure": figure, "is_nav_sidebar_enabled": False}
    return render(request, "admin/results/theory.html", admin.site.each_context(request) | page)
