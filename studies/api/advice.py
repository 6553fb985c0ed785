"""Applying a policy to a batch of advice."""

from typing import Annotated

import polars as pl
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field, RootModel, StrictFloat
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis.policies import kinds
from analysis.tables.scales import RANGES, Scale, from_signed, to_signed
from studies.api.bodies import Body

MAX_VALUES = 1_000_000

Values = Annotated[list[StrictFloat], Field(max_length=MAX_VALUES, fail_fast=True)]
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
    scale: OptionalScale = None

    def shown_by(self, policy: kinds.Policy) -> Response:
        given = {"advice": self.advice}
        if self.response_1 is not None:
            if len(self.response_1) != len(self.advice):
                raise ValidationError({"response_1": "Give one first answer for each piece of advice."})
            given["response_1"] = self.response_1
        frame = pl.DataFrame(given, schema=dict.fromkeys(given, pl.Float64))
        low, high = RANGES[self.scale or "signed"]
        for values in frame:
            if len(outside := (~values.round(9).is_between(low, high)).arg_true()):
                raise ValidationError({f"{values.name}.{outside[0]}": f"Outside {low} to {high}. Check `scale`."})
        shown = policy.show(*(values.to_numpy() for values in to_signed(frame, frame.columns, self.scale)))
        return Response(
            {"advice_shown": from_signed(pl.Series(shown), self.scale).to_list(), "policy": policy.as_dict()}
        )


class PolicyAndAdvice(Advice):
    policy: Policy = Field(examples=[kinds.PRESETS["paper"].as_dict()])


class ShownAdvice(BaseModel):
    advice_shown: list[float] = Field(description="In the order and on the scale of the advice.")
    policy: Policy


class ApplyView(APIView):
    @extend_schema(request=PolicyAndAdvice, responses=ShownAdvice, summary="Apply the policy in the request")
    def post(self, request: Request) -> Response:
        batch = PolicyAndAdvice.of(request)
        return batch.shown_by(batch.policy.root)
