"""Plots of one fit or several. Each returns a matplotlib Figure, to change or to save."""

from pystan2dsd.plots.covariates import covariate
from pystan2dsd.plots.estimates import across_tasks, effects, items, participants
from pystan2dsd.plots.paths import sample_paths
from pystan2dsd.plots.perturbations import eta_by_outcome, self_consistency
from pystan2dsd.plots.predictive import (
    confidence_by_time,
    folded_x,
    learning_curve,
    meta_i,
    omissions,
    psychometric,
    quantile_probability,
    rating_times,
    ratings_by_accuracy,
    time_distributions,
    worst_fitted,
)
from pystan2dsd.plots.ranking import comparison

__all__ = [
    "across_tasks",
    "comparison",
    "confidence_by_time",
    "covariate",
    "effects",
    "eta_by_outcome",
    "folded_x",
    "items",
    "learning_curve",
    "meta_i",
    "omissions",
    "participants",
    "psychometric",
    "quantile_probability",
    "rating_times",
    "ratings_by_accuracy",
    "sample_paths",
    "self_consistency",
    "time_distributions",
    "worst_fitted",
]
