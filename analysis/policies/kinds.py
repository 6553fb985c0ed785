"""Policies: how the AI's advice is shown. A policy sees the advice and at most the first answer, never the label."""

import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from analysis.data.ranges import RANGES, Scale, on_scale, signed
from analysis.data.scale import Floats, hundredths
from analysis.errors import InputError

SUREST = 0.995
# The surest advice that a participant does not read as 100%.
NEARLY_CERTAIN = 0.98
LARGEST_PARAMETER = 100
LARGEST_FILE = 1_000_000  # bytes
# Every advice in whole hundredths, beside a range of first answers.
_GRID = np.meshgrid(np.arange(-100, 101) / 100, np.arange(-10, 11) / 10)

Weight = Annotated[float, Field(ge=0, le=LARGEST_PARAMETER, strict=True)]
SignedWeight = Annotated[float, Field(ge=-LARGEST_PARAMETER, le=LARGEST_PARAMETER, strict=True)]
Polynomial = Annotated[tuple[SignedWeight, ...], Field(max_length=4)]


def evidence(values: Floats) -> Floats:
    """Half the log odds of label 1, kept finite at the ends of the scale."""
    return np.arctanh(np.minimum(np.maximum(values, -SUREST), SUREST))


class BasePolicy(BaseModel):
    """What every kind shares: an optional calibration step before its curve, and optional caps after it."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )
    needs_first_answer: ClassVar[bool] = False

    version: Literal[1] = 1
    kind: str
    temperature: float | None = Field(None, ge=1 / LARGEST_PARAMETER, le=LARGEST_PARAMETER, strict=True)
    intercept: SignedWeight | None = None  # added to the log odds of label 1
    max_distortion: float | None = Field(None, ge=0, le=2, strict=True)
    max_confidence: float | None = Field(None, ge=0.01, le=1, strict=True)  # unless the advice itself is surer

    @overload
    def show(self, advice: float, response_1: float | None = None, *, scale: Scale = ...) -> float: ...
    @overload
    def show(self, advice: list[float], response_1: ArrayLike | None = None, *, scale: Scale = ...) -> list[float]: ...
    @overload
    def show(self, advice: ArrayLike, response_1: ArrayLike | None = None, *, scale: Scale = ...) -> Floats: ...
    def show(self, advice: Any, response_1: Any = None, *, scale: Scale = "signed") -> Any:
        """The advice as it should be shown: a number for a number, a list for a list, and otherwise an array.

        Args:
            advice: The AI's belief in the option with label 1. NaN stays NaN.
            response_1: The person's first answers, which the responsive and aligned policies need.
            scale: Of all three: "signed" (-1 to 1), "probability" (0 to 1) or "percent" (0 to 100).
        """
        if response_1 is None and self.needs_first_answer:
            raise InputError(f"The {self.kind} policy needs the first answer, response_1.")
        values = _signed("advice", advice, scale)
        first = _signed("response_1", response_1, scale) if self.needs_first_answer else np.zeros(())
        if values.ndim and first.ndim and values.shape != first.shape:
            raise InputError(f"`advice` has shape {values.shape}, but `response_1` has shape {first.shape}.")
        shown = self._in_hundredths(values, first) / 100 + 0.0  # adding 0.0 turns -0.0 into 0.0
        shown = shown if scale == "signed" else on_scale(shown, scale)
        return shown if shown.ndim and not isinstance(advice, list) else shown.tolist()

    def _in_hundredths(self, advice: Floats, response_1: Floats) -> Floats:
        shown = hundredths(self.curve(advice, response_1))
        if self.max_distortion is not None:
            # Rounded inwards, so that the cap holds after rounding too. The advice itself is always allowed.
            centre, reach, unaltered = advice * 100, self.max_distortion * 100 + 1e-7, hundredths(advice)
            shown = np.maximum(shown, np.minimum(np.ceil(centre - reach), unaltered))
            shown = np.minimum(shown, np.maximum(np.floor(centre + reach), unaltered))
        return shown

    def curve(self, advice: Floats, response_1: Floats) -> Floats:
        """The shown advice before the cap on distortion and the rounding."""
        shown = self._reshape(self._calibrated(advice), response_1)
        if self.max_confidence is None:
            return shown
        limit = np.maximum(abs(advice), self.max_confidence)
        return np.minimum(np.maximum(shown, -limit), limit)

    @property
    def alters_confidence(self) -> bool:
        return bool((self.show(*_GRID) != _GRID[0]).any())

    @property
    def changes_sides(self) -> bool:
        return bool((np.sign(self.show(*_GRID)) != np.sign(_GRID[0])).any())

    def as_dict(self) -> dict[str, Any]:
        """The content of a policy file."""
        return self.model_dump(mode="json", exclude_none=True)

    def as_file(self) -> bytes:
        return (json.dumps(self.as_dict()) + "\n").encode()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy file, which `hacal.load_policy` and `hacal apply` read."""
        Path(path).write_bytes(self.as_file())

    def save_table(self, path: str | PathLike[str], *, scale: Scale = "signed") -> None:
        """Write the policy as a look-up table in CSV, with a row for each step of the slider, for any language to use.

        The columns are `advice`, `response_1` if the policy needs it, and `advice_shown`.
        """
        names = ["advice", "response_1"] if self.needs_first_answer else ["advice"]
        steps = on_scale(np.arange(-100, 101) / 100, _known(scale))
        columns = [grid.ravel() for grid in np.meshgrid(*[steps] * len(names), indexing="ij")]
        rows = np.column_stack([*columns, self.show(columns[0], columns[-1], scale=scale)])
        np.savetxt(path, rows, "%g", ",", header=",".join([*names, "advice_shown"]), comments="")

    def describe(self) -> str:
        words = [self._name()]
        if self.temperature is not None:
            words.append(f"calibrated at temperature {self.temperature:.3g}")
        if self.intercept is not None:
            words.append(f"with an intercept of {self.intercept:.3g}")
        if self.max_distortion is not None:
            words.append(f"distortion capped at {self.max_distortion:g}")
        if self.max_confidence is not None:
            words.append(f"never raised above {50 + 50 * self.max_confidence:g}%")
        return ", ".join(words)

    def _calibrated(self, advice: Floats) -> Floats:
        return _calibrate(advice, self.temperature, self.intercept)

    def _reshape(self, advice: Floats, response_1: Floats) -> Floats:
        raise NotImplementedError

    def _name(self) -> str:
        return self.kind


class Identity(BasePolicy):
    kind: Literal["identity"] = "identity"

    def _reshape(self, advice: Floats, response_1: Floats) -> Floats:
        return advice


class Sigmoid(BasePolicy):
    """The curve g of Vodrahalli, Gerstenberg and Zou (NeurIPS 2022). Alpha 1 and beta 0 change nothing."""

    kind: Literal["sigmoid"] = "sigmoid"
    alpha: Weight
    beta: Weight

    def _reshape(self, advice: Floats, response_1: Floats) -> Floats:
        return _sigmoid(advice, self.alpha, self.beta / 2)

    def _name(self) -> str:
        return f"sigmoid (alpha {self.alpha:.3g}, beta {self.beta:.3g})"


class Step(BasePolicy):
    """The AI's side, always at one confidence. A policy file calls that level `lambda`."""

    kind: Literal["step"] = "step"
    level: float = Field(gt=0, le=1, strict=True, validation_alias="lambda", serialization_alias="lambda")

    def _reshape(self, advice: Floats, response_1: Floats) -> Floats:
        return _on_side_of(advice, self.level)

    def _name(self) -> str:
        return f"step (lambda {self.level:g})"


class Responsive(BasePolicy):
    """A sigmoid that bends with the agreement: the first answer, signed so that positive is on the AI's side.

    `stretch` and `shift` are polynomials in the agreement, constant term first. Without them this is the sigmoid.
    """

    needs_first_answer: ClassVar[bool] = True

    kind: Literal["responsive"] = "responsive"
    alpha: Weight
    beta: Weight
    stretch: Polynomial = ()
    shift: Polynomial = ()

    def _reshape(self, advice: Floats, response_1: Floats) -> Floats:
        agreement = np.sign(advice) * response_1
        slope = self.alpha * np.exp(_polynomial(self.stretch, agreement))
        return _sigmoid(advice, slope, self.beta / 2 + _polynomial(self.shift, agreement))


class Aligned(BasePolicy):
    """The probability of label 1 given both the advice and the first answer, so it may change sides.

    After Corvelo Benz and Gomez Rodriguez (NeurIPS 2023). Each triple weighs a value's side, the value itself and
    its evidence. All three are odd functions, so only the intercept can favour an option.
    """

    needs_first_answer: ClassVar[bool] = True

    kind: Literal["aligned"] = "aligned"
    advice_weights: tuple[Weight, Weight, Weight]
    answer_weights: tuple[SignedWeight, SignedWeight, SignedWeight]

    def _calibrated(self, advice: Floats) -> Floats:
        return _calibrate(advice, self.temperature, None)

    def _reshape(self, advice: Floats, response_1: Floats) -> Floats:
        weighed = _weigh(self.advice_weights, advice) + _weigh(self.answer_weights, response_1)
        return np.tanh(weighed + (self.intercept or 0) / 2)


Policy = Annotated[Identity | Sigmoid | Step | Responsive | Aligned, Field(discriminator="kind")]
_POLICY: TypeAdapter[Policy] = TypeAdapter(Policy)

PRESETS: dict[str, Policy] = {
    "identity": Identity(),
    # The paper prints no values: these were recovered from its Figure 3a.
    "paper": Sigmoid(alpha=2.120, beta=1.504),
    "step-0.50": Step(level=0.50),
    "step-0.95": Step(level=0.95),
}


def parse_policy(source: dict[str, Any] | str | bytes) -> Policy:
    """Read a policy file, or its parsed content."""
    try:
        return _POLICY.validate_python(json.loads(source) if isinstance(source, str | bytes) else source)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_not_found":
            raise InputError('This is not a valid policy: it has no "kind", such as "sigmoid".') from None
        causes = (": ".join([*map(str, problem["loc"][1:2]), problem["msg"]]) for problem in error.errors())
        raise InputError(f"This is not a valid policy. {'; '.join(causes)}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"A policy must be JSON: {error}.") from None


def load_policy(path: str | PathLike[str]) -> Policy:
    """Read a policy file, such as the policy.json or candidate.json of an analysis."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path} is far too large to be a policy file.")
    return parse_policy(content)


def _known(scale: Scale) -> Scale:
    if scale not in RANGES:
        raise InputError(f"`scale` must be one of {', '.join(map(repr, RANGES))}, not {scale!r}.")
    return scale


def _signed(name: str, given: ArrayLike, scale: Scale) -> Floats:
    low, high = RANGES[_known(scale)]
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be a number, or a list or array of numbers.") from None
    converted = values if scale == "signed" else signed(values, scale)
    if np.count_nonzero(outside := abs(converted) > 1 + 1e-9):
        raise InputError(
            f"`{name}` holds {values[outside][0]:g}, but with scale={scale!r} it runs from {low} to {high}."
        )
    return converted


def _calibrate(advice: Floats, temperature: float | None, intercept: float | None) -> Floats:
    if intercept:
        return np.tanh(evidence(advice) / (temperature or 1) + intercept / 2)
    return advice if temperature is None else _on_side_of(advice, np.tanh(evidence(abs(advice)) / temperature))


def _on_side_of(advice: Floats, confidence: Floats | float) -> Floats:
    return np.sign(advice) * np.maximum(confidence, 0.01)


def _sigmoid(advice: Floats, slope: Floats | float, offset: Floats | float) -> Floats:
    return _on_side_of(advice, np.tanh(slope * evidence(abs(advice)) + offset))


def _polynomial(coefficients: tuple[float, ...], x: Floats) -> Floats | float:
    total: Floats | float = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def _weigh(weights: tuple[float, float, float], values: Floats) -> Floats:
    return weights[0] * np.sign(values) + weights[1] * values + weights[2] * evidence(values)
