"""Applying a policy to a batch of advice."""

from typing import Annotated

import polars as pl
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field, RootModel, StrictFloat, StrictInt
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis.policies import kinds
from analysis.policies.exploration import explore_rows
from analysis.tables.scales import RANGES, Scale, from_signed, to_signed
from analysis.tables.trial_rows.layout import NAME_LENGTH
from studies.api.bodies import Body

MAX_VALUES = 1_000_000

Values = Annotated[list[StrictFloat], Field(max_length=MAX_VALUES, fail_fast=True)]
ParticipantId = Annotated[str, Field(pattern=r"\S", max_length=NAME_LENGTH)] | StrictInt
Position = Annotated[StrictInt, Field(ge=0, lt=2**31)]
OptionalScale = Annotated[
    Scale | None,
    Field(
        description="signed (-1 to 1), probability (0 to 1) or percent (0 to 100). Without it, values are read as "
        "signed, and many values with no negative among them are refused as unclear."
    ),
]


class Policy(RootModel[kinds.Policy]):
    """The content of a policy file."""


class Advice(Body):
    advice: Values = Field(examples=[[0.35, -0.8]])
    response_1: Values | None = Field(
        None, description="The first answers, for policies that use them.", examples=[[0.1, 0.6]]
    )
    scale: Scale = Field(
        description="signed (-1 to 1), probability (0 to 1) or percent (0 to 100).", examples=["signed"]
    )
    participant: list[ParticipantId] | None = Field(
        None,
        max_length=MAX_VALUES,
        fail_fast=True,
        description="Give this and `seed` to explore: the id of the person who will see each piece of advice.",
        examples=[["user-17", "user-18"]],
    )
    position: list[Position] | None = Field(
        None,
        max_length=MAX_VALUES,
        fail_fast=True,
        description="When exploring, each trial's place in its person's order. By default, counted from 1.",
        examples=[[1, 1]],
    )
    seed: StrictInt | None = Field(
        None, description="Keep it the same in every request, so that each person keeps their draw.", examples=[7]
    )

    def shown_by(self, policy: kinds.Policy) -> Response:
        self._check_together()
        shown = policy.show(*(values.to_numpy() for values in self._signed()))
        added = pl.DataFrame({"advice_shown": shown})
        if self.participant is not None and self.seed is not None:
            people = pl.Series([str(name).strip() for name in self.participant], dtype=pl.String)
            position = None if self.position is None else pl.Series(self.position, dtype=pl.Int64)
            added = explore_rows(shown, people, position, self.seed)
        added = added.with_columns(advice_shown=from_signed(added["advice_shown"], self.scale))
        return Response(added.to_dict(as_series=False) | {"policy": policy.as_dict()})

    def _check_together(self) -> None:
        for name, each in {"response_1": "first answer", "participant": "id", "position": "position"}.items():
            if (values := getattr(self, name)) is not None and len(values) != len(self.advice):
                raise ValidationError({name: f"Give one {each} for each piece of advice."})
        explores = any(value is not None for value in (self.participant, self.position, self.seed))
        if explores and (missing := [name for name in ("participant", "seed") if getattr(self, name) is None]):
            raise ValidationError(dict.fromkeys(missing, "To explore, give both `participant` and `seed`."))

    def _signed(self) -> pl.DataFrame:
        given = {"advice": self.advice} | ({} if self.response_1 is None else {"response_1": self.response_1})
        frame = pl.DataFrame(given, schema=dict.fromkeys(given, pl.Float64))
        low, high = RANGES[self.scale]
        for values in frame:
            if len(outside := (~values.round(9).is_between(low, high)).arg_true()):
                raise ValidationError({f"{values.name}.{outside[0]}": f"Outside {low} to {high}. Check `scale`."})
        return to_signed(frame, frame.columns, self.scale)


class PolicyAndAdvice(Advice):
    policy: Policy = Field(examples=[kinds.PRESETS["paper"].as_dict()])


class ShownAdvice(BaseModel):
    advice_shown: list[float] = Field(description="In the order and on the scale of the advice.")
    person_draw: list[float] = Field([], description="Only when exploring. Log it with the trial.")
    trial_draw: list[float] = Field([], description="Only when exploring. Log it with the trial.")
    policy: Policy


class ApplyView(APIView):
    @extend_schema(request=PolicyAndAdvice, responses=ShownAdvice, summary="Apply the policy in the request")
    def post(self, request: Request) -> Response:
        batch = PolicyAndAdvice.of(request)
        return batch.shown_by(batch.policy.root)
