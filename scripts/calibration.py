"""Simulation-based calibration: where the truth comes from the prior, its rank among the draws is uniform.

Uniformity is judged by the simultaneous band of Säilynoja, Bürkner and Vehtari (2022).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from pystan2dsd.data import Reading, Trials
from pystan2dsd.design import Design, build
from pystan2dsd.design.simulation import simulate
from pystan2dsd.fitting import fit_design
from pystan2dsd.maths import Array
from pystan2dsd.studies import scoring
from pystan2dsd.studies.runner import Job

RANKED_DRAWS = 99
"""Thinned from the chain, so that they are nearly independent. Ranks run from 0 to this number."""
POINTS = np.arange(1, 20) / 20
"""Where the ranks' distribution function is checked."""
_STRENGTHS = (0.5, 1.0, 2.0)
_N_RATINGS = 4
_NULL_SAMPLES = 100_000


def replicate(job: Job, seed: int) -> dict[str, Any]:
    """Draw a truth from the default priors, simulate, fit, and rank the truth among the draws.

    The job names `model`, `options`, `people`, `trials` and `sampler`, and may give a `deadline`.
    With a `weight` other than 1, the likelihood counts each trial that many times, which is wrong on purpose.
    """
    rng = np.random.default_rng([seed, 1])
    blank = build(
        _blank_trials(job["people"], job["trials"], job.get("deadline")), job["model"], **job["options"]
    )
    coefficient = blank.prior_mean + blank.prior_sd * rng.standard_normal(len(blank.terms))
    spread = blank.spread_prior * np.abs(rng.standard_normal(len(blank.varying)))
    deviation = rng.normal(0, spread, (job["people"], len(spread)))
    design = blank.with_outcomes(simulate(blank, coefficient, deviation, rng))
    design.count = design.count * job["weight"]

    fit = fit_design(design, scoring.in_a_job(job["sampler"], seed))
    sampled = [
        np.concatenate(each) for each in (fit.draws.coefficient, fit.draws.spread, fit.draws.deviation)
    ]
    kept = np.linspace(0, len(sampled[0]) - 1, RANKED_DRAWS).astype(int)
    draws = _quantities(design, *(each[kept].astype(float) for each in sampled))
    truth = _quantities(design, coefficient[None], spread[None], deviation[None])
    return {
        "fits": [{"fitted": fit.name} | scoring.diagnostics(fit)],
        "ranks": {name: int(np.sum(draws[name] < truth[name])) for name in truth},
    }


@dataclass(frozen=True, eq=False)
class Uniformity:
    """Ranks held against a band that a correct program leaves, anywhere, with a chance of at most `alpha`."""

    excess: pd.DataFrame
    """For each quantity, the share of ranks below each of `POINTS`, less the share expected."""
    lower: Array
    upper: Array
    p_values: pd.Series
    """Each quantity's own, simultaneous over the points."""

    @classmethod
    def of(cls, ranks: pd.DataFrame, alpha: float = 0.05) -> "Uniformity":
        """`ranks` has a row for each replicate. Bonferroni's rule shares `alpha` among its columns."""
        n, rng = len(ranks), np.random.default_rng(0)
        possible = np.arange(n + 1)[:, None]
        # The two-sided tail probability of every count, at every point.
        tail = 2 * np.minimum(binom.cdf(possible, n, POINTS), binom.sf(possible - 1, n, POINTS))
        each_point = np.arange(len(POINTS))
        uniform = rng.multinomial(n, np.diff([0, *POINTS, 1]), _NULL_SAMPLES).cumsum(axis=1)[:, :-1]
        by_chance = np.sort(tail[uniform, each_point].min(axis=1))
        inside = tail >= by_chance[int(_NULL_SAMPLES * alpha / ranks.shape[1])]

        below = (ranks.to_numpy()[:, :, None] < np.round(POINTS * (RANKED_DRAWS + 1))).sum(axis=0)
        as_extreme = np.searchsorted(by_chance, tail[below, each_point].min(axis=1), side="right")
        return cls(
            excess=pd.DataFrame(below / n - POINTS, ranks.columns, POINTS),
            lower=inside.argmax(axis=0) / n - POINTS,
            upper=(n - inside[::-1].argmax(axis=0)) / n - POINTS,
            p_values=pd.Series((as_extreme + 1) / (_NULL_SAMPLES + 1), ranks.columns),
        )

    @property
    def outside(self) -> list[str]:
        """The quantities that leave the band."""
        return list(self.excess.index[((self.excess < self.lower) | (self.excess > self.upper)).any(axis=1)])


def _blank_trials(people: int, trials: int, deadline: float | None) -> Trials:
    stimulus = np.resize(np.outer(_STRENGTHS, [-1, 1]), trials)
    ids = np.repeat([f"{number + 1:03}" for number in range(people)], trials)
    table = pd.DataFrame({"participant": ids, "stimulus": np.tile(stimulus, people)})
    placeholders = table.assign(
        response=1, rating=1.0, rt=1.0, confidence_rt=1.0, **{"deadline": deadline} if deadline else {}
    )
    return Trials(placeholders, pd.DataFrame(index=table.index), Reading(n_ratings=_N_RATINGS))


def _quantities(design: Design, coefficient: Array, spread: Array, deviation: Array) -> dict[str, Array]:
    """Every coefficient and spread, the first participant's own values, and the log-likelihood.

    The last depends on the data. Without it, a program that ignored them would pass.
    """
    found = {f"{term.name}, group": coefficient[:, index] for index, term in enumerate(design.terms)}
    for place, index in enumerate(design.varying):
        found[f"{design.terms[index].name}, SD"] = spread[:, place]
        found[f"{design.terms[index].name}, one person"] = coefficient[:, index] + deviation[:, 0, place]
    return found | {
        "log-likelihood": design.log_likelihood(design.linear(coefficient, deviation)) @ design.count
    }
