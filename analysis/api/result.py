"""What `hacal.analyse` gives back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from analysis import pipeline
from analysis.api.arguments import PathLike, PolicySource, TrialSource, naming_arguments, policy_of, trials_of
from analysis.api.model import MODEL_FILE, About, Model
from analysis.api.outputs import report_files, write_files
from analysis.api.progress import showing
from analysis.errors import InputError, TooLittleData
from analysis.policies.kinds import Policy
from analysis.records.context import StudyContext
from analysis.records.fitted import Optimisation, Verdict
from analysis.report.text.verdicts import policy_verdict
from analysis.settings import Progress
from analysis.summary import results_of
from analysis.tables.cells import to_csv


@dataclass(frozen=True)
class Figure:
    """A figure of the report. A notebook shows it."""

    svg: bytes = field(repr=False)
    pdf: bytes = field(repr=False)

    def save(self, path: PathLike) -> None:
        """Write it as SVG or PDF, as the path's ending says."""
        content = {".svg": self.svg, ".pdf": self.pdf}.get(Path(path).suffix.lower())
        if content is None:
            raise InputError("`path` must end in .svg or .pdf.")
        Path(path).write_bytes(content)

    def _repr_svg_(self) -> str:
        return self.svg.decode()


class Analysis:
    """The results, the policy, the model and the report of one analysis. A notebook shows it as the report.

    Where the trials allow no model, `results["not_trained"]` says why, `verdict` is None, and asking for the policy or
    the model raises an InputError with that reason.
    """

    def __init__(
        self, found: pipeline.Analysis, context: StudyContext, files: Mapping[str, bytes | None] | None = None
    ) -> None:
        self._found, self._context, self._drawn = found, context, files

    @cached_property
    def results(self) -> dict[str, Any]:
        """The content of results.json."""
        if self._drawn:
            return json.loads(self._drawn["results.json"] or "")
        return results_of(self._found, self._context).model_dump(mode="json")

    @property
    def verdict(self) -> Verdict | None:
        return self._found.optimisation.verdict if self._found.optimisation else None

    @property
    def headline(self) -> str:
        """The verdict and the predicted gain, with what is predicted of accuracy and of wrong advice."""
        if self._found.optimisation:
            return policy_verdict(self._found.optimisation)
        return f"No model was trained, so there is no policy. {self._found.not_trained}"

    @property
    def policy(self) -> Policy:
        """The policy to use. It changes nothing unless the verdict is "gain"."""
        return self._optimisation().recommended_policy

    @property
    def candidate(self) -> Policy:
        """The fitted policy, whatever the verdict."""
        return self._optimisation().fitted_policy

    @cached_property
    def model(self) -> Model:
        found = self._found
        if not (found.training and found.weights):
            raise TooLittleData(self.headline)
        about = About(
            settings=found.settings, training=found.training, data_hash=found.trials.digest, versions=found.versions
        )
        return Model(about, found.weights)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The report's tables by name, unrounded, with a column for each end of an interval."""
        return {name: pl.read_csv(content, infer_schema_length=None) for name, content in self._named(".csv").items()}

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by name."""
        pdfs = self._named(".pdf")
        return {name: Figure(svg, pdfs[name]) for name, svg in self._named(".svg").items()}

    def predict(self, trials: TrialSource | None = None) -> pl.DataFrame:
        """`Model.predict` for other trials. Without any, the analysed ones are predicted out of fold, with `fold`."""
        model = self.model
        if trials is not None:
            return model.predict(trials)
        if self._found.predictions is None:
            raise InputError("A model that is reused has no out-of-fold predictions. Give `trials` to predict.")
        return self._found.predictions

    def evaluate(
        self, policy: PolicySource | None = None, trials: TrialSource | None = None, *, progress: bool | Progress = True
    ) -> dict[str, Any]:
        """`hacal.evaluate` with this analysis's settings: of another policy, or of the candidate on other trials.

        The candidate's own trials would flatter it, so for those this gives its cross-fitted gain.
        """
        found, own = self._found, self._optimisation()
        chosen = own.fitted_policy if policy is None else policy_of(policy)
        other = found.trials if trials is None else trials_of(trials)
        is_same = other is found.trials or other.digest == found.trials.digest
        if is_same and chosen == own.fitted_policy:
            return own.as_evaluation().model_dump(mode="json")
        # Whether these trials were randomised says nothing about others.
        settings = found.settings if is_same else found.settings.model_copy(update={"randomised": False})
        with naming_arguments(), showing(progress) as report:
            evaluation = pipeline.evaluate(chosen, other, settings, report, weights=found.weights if is_same else None)
        return evaluation.model_dump(mode="json")

    def save(self, folder: PathLike) -> None:
        """Write everything that `hacal analyse --out` does. Files of an earlier run there are replaced or removed."""
        found, predictions = self._found.optimisation, self._found.predictions
        files = {
            "policy.json": found.recommended_policy.as_file() if found else None,
            "candidate.json": found.fitted_policy.as_file() if found else None,
            MODEL_FILE: self.model.as_file() if found else None,
            "predictions.csv": None if predictions is None else to_csv(predictions),
        }
        write_files(Path(folder), {**self._report(), **files})

    def __repr__(self) -> str:
        return f"<hacal.Analysis: {self.headline}>"

    def _repr_html_(self) -> str:
        """A frame keeps the report's styles and the notebook's apart."""
        # A link within the report would otherwise lead to the notebook's own address.
        page = escape((self._report()["report.html"] or b"").decode().replace('href="#', 'href="about:srcdoc#'))
        style = "width: 100%; height: 48rem; border: 1px solid #ccc; background: white"
        return f'<iframe title="HACAL report" sandbox="allow-downloads" style="{style}" srcdoc="{page}"></iframe>'

    def _optimisation(self) -> Optimisation:
        if self._found.optimisation is None:
            raise TooLittleData(self.headline)
        return self._found.optimisation

    def _report(self) -> Mapping[str, bytes | None]:
        self._drawn = self._drawn or report_files(self._found, self._context)
        return self._drawn

    def _named(self, ending: str) -> dict[str, bytes]:
        files = {PurePosixPath(path): content for path, content in self._report().items() if content}
        return {path.stem: content for path, content in files.items() if path.suffix == ending}
