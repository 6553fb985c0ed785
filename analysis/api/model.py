"""A trained behaviour model, and its file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
import safetensors.numpy

from analysis import pipeline
from analysis.api.arguments import PathLike, TrialSource, trials_of
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.fitted import Record, Training
from analysis.settings import Settings

MODEL_FILE = "model.safetensors"


class About(Record):
    """What a model's file says beside the weights."""

    settings: Settings
    training: Training
    data_hash: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Model:
    """A trained behaviour model. It holds no trial and no name, and its file holds no code."""

    about: About
    weights: bytes = field(repr=False)

    def __repr__(self) -> str:
        return f"<hacal.Model: {self.about.settings.model}, trained with seed {self.about.settings.seed}>"

    @property
    def scores(self) -> dict[str, Any]:
        """How well it predicted held-out people: `model` in results.json."""
        return self.about.training.model.model_dump(mode="json")

    def predict(self, trials: TrialSource) -> pl.DataFrame:
        """For each trial that suits the model, in order: `participant`, `position` and two predictions.

        `p_activation` is the chance that the answer moves. `predicted_change` is how far it then moves, on the -1 to 1
        scale, positive where it strengthens the first answer. Neither uses that trial's label or second answer.
        """
        return pipeline.predict(trials_of(trials), self.weights, self.about.settings)

    def save(self, path: PathLike) -> None:
        """Write one safetensors file, which `hacal.load_model` reads."""
        Path(path).write_bytes(self.as_file())

    def as_file(self) -> bytes:
        # The time that training took is no part of the model, and would make equal models' files differ.
        about = self.about.model_dump(mode="json")
        about["training"]["model"]["training_cpu_seconds"] = 0
        return safetensors.numpy.save(safetensors.numpy.load(self.weights), {"hacal": json.dumps(about)})

    def for_reuse(self, trials: Trials, settings: Settings) -> tuple[Training, bytes]:
        """A verdict holds only if each half's model never saw the other half, so nothing may have changed."""
        if trials.digest != self.about.data_hash:
            raise InputError("`reuse` is a model of other trials. Leave it out to train on these.")
        for name in Settings.OF_TRAINING:
            if (trained_with := getattr(self.about.settings, name)) != getattr(settings, name):
                raise InputError(f"`reuse` was trained with {name}={trained_with!r}. Leave it out to train again.")
        return self.about.training, self.weights


def load_model(path: PathLike) -> Model:
    """Read a model from its file, or from the folder of an analysis."""
    path = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["hacal"])
        is_current = about["versions"]["weights"] == str(pipeline.WEIGHTS_FORMAT)
        if is_current:
            return Model(About.model_validate(about), path.read_bytes())
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a model that HACAL saved, or it is damaged.") from None
    raise InputError(f"{path} was saved by a release of HACAL whose models differ. Run the analysis again.")
