"""From the files that labs have to one tidy table of trials."""

from pystan2dsd.data.read import read_trials
from pystan2dsd.data.summary import Facts, describe, facts
from pystan2dsd.data.trials import Reading, Trials

__all__ = ["Facts", "Reading", "Trials", "describe", "facts", "read_trials"]
