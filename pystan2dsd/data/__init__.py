"""From the files that labs have to one tidy table of trials."""

from pystan2dsd.data.read import read_trials
from pystan2dsd.data.trials import Reading, Trials

__all__ = ["Reading", "Trials", "read_trials"]
