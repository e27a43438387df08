"""Each trial's perturbation eta, for any fit of a diffusion with response times."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import norm

from pystan2dsd.design.simulation import replicates
from pystan2dsd.fitting import Fit
from pystan2dsd.maths.perturbations import no_barrier_moments
from pystan2dsd.models.protocols import HasPerturbations
from pystan2dsd.observations import CONTAMINANT
from pystan2dsd.plots.style import COLOURS, GREY, label_of, legend, one_task, panels

_DRAWS = 100
_REPLICATES = 20
_OUTCOMES = {1: ("with the drift", COLOURS[0]), -1: ("against the drift", COLOURS[1]), 0: ("no drift", GREY)}


def self_consistency(fit: Fit) -> Figure:
    """Both sides of the self-consistency equation for each trial, at the posterior means.

    The paper's form divides by the drift, so the second panel has the form that holds at zero drift too.
    """
    trials = _decisions(fit)
    trials = trials[trials["time"] > 0]
    noise = np.sqrt(trials["time"]) * trials["eta"]
    # Dividing by a tiny drift would magnify any error without limit.
    drift = trials["drift"].where(trials["drift"].abs() > 0.1 * trials["drift"].abs().mean())
    consistent = trials["rt"] - trials["time"] + (trials["bound"] - trials["start"] - noise) / drift
    reached = (trials["start"] + trials["drift"] * trials["time"] + noise) / trials["bound"].abs()

    figure, (times, evidence) = panels(2)
    for outcome, own in trials.groupby("outcome"):
        label, colour = _OUTCOMES[outcome]
        dots: dict[str, Any] = {"s": 9, "color": colour, "alpha": 0.5, "linewidths": 0, "rasterized": True}
        times.scatter(consistent[own.index], own["rt"], **dots)
        evidence.scatter(own["time"], reached[own.index], label=label, **dots)
    times.axline((0, 0), slope=1, color=GREY, linewidth=0.8, zorder=0)
    times.set(xlabel="self-consistent time (s)", ylabel="response time (s)")
    for side in (-1, 1):
        evidence.axhline(side, color=GREY, linewidth=0.8, zorder=0)
    evidence.set(xlabel="decision time (s)", ylabel="start + drift + noise, in bounds")
    times.set_title(label_of(fit.name, fit), loc="left", fontsize=10)
    legend(figure, *evidence.get_legend_handles_labels())
    return figure


def eta_by_outcome(fit: Fit) -> Figure:
    """The estimated eta, signed so that positive helps the drift, against both of its priors.

    The barrier prior is simulated from the fit. The no-barrier prior is the paper's normal approximation.
    """
    trials, rng = _decisions(fit), np.random.default_rng(fit.settings.seed)
    # Where there is no drift, +1 stands in for its direction.
    toward = np.where(trials["drift"] < 0, -1, 1)
    made = list(replicates(fit.design, *fit.draws.thinned(_REPLICATES), rng))
    simulated_eta, simulated_outcome = (
        np.concatenate([toward * replicate[name][trials.index] for replicate in made])
        for name in ("eta", "response")
    )
    eta, outcomes = toward * trials["eta"].to_numpy(), toward * np.sign(trials["bound"].to_numpy())
    edges = np.linspace(-1, 1, 41) * max(4, np.abs(eta).max())
    fine, step = np.linspace(edges[0], edges[-1], 400), edges[1] - edges[0]

    figure, axes = panels(2, sharex=True)
    for each, outcome in zip(axes, (1, -1), strict=True):
        own, (label, colour) = eta[outcomes == outcome], _OUTCOMES[outcome]
        each.hist(own, edges.tolist(), color=colour, alpha=0.45, label="estimated")
        expected = np.histogram(
            simulated_eta[(simulated_outcome == outcome) & ~np.isnan(simulated_eta)], edges
        )[0]
        each.stairs(expected / len(made), edges, color="black", label="barrier prior")
        if len(own):
            mean, sd = no_barrier_moments(len(own) / len(eta))
            counts = len(own) * step * norm.pdf(fine, outcome * mean, sd)
            each.plot(fine, counts, "--", color=GREY, label="no-barrier prior")
        each.set(xlabel="eta, toward the drift", ylabel="trials")
        each.set_title(f"{label_of(fit.name, fit)}: responses {label}", loc="left", fontsize=10)
    legend(figure, *axes[0].get_legend_handles_labels())
    return figure


def _decisions(fit: Fit) -> pd.DataFrame:
    """Posterior means in units of the noise, for the trials that are probably no contaminants.

    The index is the position among the fitted trials, and `bound` is the one that was reached.
    """
    design, model = one_task(fit).design, fit.design.model
    eta = fit.perturbations(_DRAWS).loc[fit.trials.table.index].reset_index()
    assert isinstance(model, HasPerturbations)
    means = np.empty((4, len(design.rows)))
    for part, rows, p in design.pieces(*fit.draws.thinned(_DRAWS)):
        terms = np.broadcast_arrays(*model.decision_terms(rows, p))
        means[:, part] = [np.atleast_2d(term).mean(axis=0) for term in terms]
    table = pd.DataFrame(means.T[design.row_of_trial], columns=["time", "bound", "start", "drift"])
    outcome = np.sign(table["drift"] * design.trial_rows.r).astype(int)
    return table.assign(rt=design.trial_rows.rt, eta=eta["mean"], outcome=outcome)[
        eta[CONTAMINANT.name] < 0.5
    ]
