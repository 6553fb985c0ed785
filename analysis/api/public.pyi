# The names of `hacal`, for type checkers. The wheel installs this file as its stubs.

from analysis.api.functions import analyse as analyse
from analysis.api.functions import describe as describe
from analysis.api.functions import evaluate as evaluate
from analysis.api.model import Model as Model
from analysis.api.model import load_model as load_model
from analysis.api.result import Analysis as Analysis
from analysis.api.result import Figure as Figure
from analysis.data.trials import Trials as Trials
from analysis.errors import InputError as InputError
from analysis.policies.kinds import Policy as Policy
from analysis.policies.kinds import load_policy as load_policy
from analysis.tables import trial_table

read_trials = trial_table.read_trials_from
