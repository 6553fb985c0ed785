"""Answers to a study's own questions. Free text is restricted, so it is never among them."""

from typing import Any

from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from studies.api.base import StudyPart
from studies.models import PageAnswers
from studies.services.data.questionnaires import scale_scores
from studies.services.data.trial_frames import TrialFrames
from studies.services.screening.exclusions import analysed_people


class AnswersSerializer(serializers.Serializer[Any]):
    participant = serializers.CharField(help_text="The same pseudonym as in the trials.")
    page = serializers.CharField(help_text="The questionnaire, or the block for a question after each trial.")
    position = serializers.IntegerField(help_text="The trial that it followed, or 0 for a questionnaire.")
    arm = serializers.CharField(help_text="The arm that it is about. Empty if there was none yet, or several.")
    answers = serializers.DictField(help_text="By question: a number, an option, a list of options, or null.")
    scores = serializers.DictField(child=serializers.FloatField(), help_text="Each scale's mean, after reversing.")


class AnswersFilter(FilterSet):
    participant = CharFilter("participant__pseudonym")

    class Meta:
        model = PageAnswers
        fields = ["page", "arm"]


class Answers(StudyPart):
    queryset = PageAnswers.objects.all()
    filterset_class = AnswersFilter

    def of_study(self, rows: Any) -> Any:
        return rows.filter(participant__in=analysed_people(self.study))

    @extend_schema(summary="List the answers to the study's own questions", responses=AnswersSerializer(many=True))
    def list(self, request: Request, **kwargs: Any) -> Response:
        """One row for each person and page, for everyone who is analysed. The study's protocol has the questions."""
        questionnaires = TrialFrames(self.study).questionnaires
        stored = self.filter_queryset(self.get_queryset())
        page: Any = self.paginate_queryset(
            stored.values("pk", "participant__pseudonym", "page", "position", "arm", "values")
        )
        rows = []
        for row in page:
            answers = list(questionnaires.visible(row["page"], row["values"], restricted=False))
            rows.append(
                {"participant": row["participant__pseudonym"]}
                | {name: row[name] for name in ("page", "position", "arm")}
                | {"answers": {question.name: answer for question, answer in answers}, "scores": scale_scores(answers)}
            )
        return self.get_paginated_response(rows)
