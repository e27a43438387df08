"""Hierarchical Bayesian models of choices, confidence and response times."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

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
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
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
    from pystan2dsd.models.tables import log_likelihood as log_likelihood
    from pystan2dsd.models.tables import simulate as simulate


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pystan2dsd' has no attribute '{name}'")
    return getattr(import_module(f"pystan2dsd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
