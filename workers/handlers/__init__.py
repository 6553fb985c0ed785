"""One handler for each kind of job."""

from typing import Any

from workers.handlers.analysis import OptimiseHandler, TrainHandler
from workers.handlers.base import Handler
from workers.models.job import JobKind

HANDLERS: dict[str, type[Handler[Any]]] = {JobKind.TRAIN: TrainHandler, JobKind.OPTIMISE: OptimiseHandler}
