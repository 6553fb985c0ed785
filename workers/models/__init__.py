from workers.models.job import Heartbeat, Job
from workers.models.result import BehaviourModel, Optimisation, Prediction, Result

__all__ = ["BehaviourModel", "Heartbeat", "Job", "Optimisation", "Prediction", "Result"]
