"""Hierarchical Bayesian models of choices, confidence and response times."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "InputError": "errors",
    "StanError": "errors",
    "Trials": "data",
    "read_trials": "data",
    "log_likelihood": "models.tables",
    "simulate": "models.tables",
    "build": "design",
    "Fit": "fitting",
    "fit": "fitting",
    "load": "fitting",
    "Comparison": "comparison",
    "compare": "comparison",
    "report": "reporting",
    "measure": "measures",
    "observed_measures": "measures",
    "method_of_moments": "comparators",
    "method_of_trial_means": "comparators",
    "Study": "studies.study",
    "Staircase": "studies.staircase",
    "plan": "studies.planning",
    "recover": "studies.recovery",
}
__all__ = [*_HOMES, "plots"]

if TYPE_CHECKING:
    from pystan2dsd import plots as plots
    from pystan2dsd.comparators import method_of_moments as method_of_moments
    from pystan2dsd.comparators import method_of_trial_means as method_of_trial_means
    from pystan2dsd.comparison import Comparison as Comparison
    from pystan2dsd.comparison import compare as compare
    from pystan2dsd.data import Trials as Trials
    from pystan2dsd.data import read_trials as read_trials
    from pystan2dsd.design import build as build
    from pystan2dsd.errors import InputError as InputError
    from pystan2dsd.errors import StanError as StanError
    from pystan2dsd.fitting import Fit as Fit
    from pystan2dsd.fitting import fit as fit
    from pystan2dsd.fitting import load as load
    from pystan2dsd.measures import measure as measure
    from pystan2dsd.measures import observed_measures as observed_measures
    from pystan2dsd.models.tables import log_likelihood as log_likelihood
    from pystan2dsd.models.tables import simulate as simulate
    from pystan2dsd.reporting import report as report
    from pystan2dsd.studies.planning import plan as plan
    from pystan2dsd.studies.recovery import recover as recover
    from pystan2dsd.studies.staircase import Staircase as Staircase
    from pystan2dsd.studies.study import Study as Study


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("pystan2dsd.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'pystan2dsd' has no attribute '{name}'")
    return getattr(import_module(f"pystan2dsd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
