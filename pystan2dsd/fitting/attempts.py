"""Sampling until the verdict holds, by changing only the settings that the user left open.

Chains that are merely short are extended. Chains that diverged or went apart are abandoned, and the next attempt
always has more careful settings, so no fit passes by being drawn again and again.
"""

import sys
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.fitting.convergence import MAX_RHAT, MAX_SHARE_AT_DEPTH, MIN_BFMI, MIN_ESS, Convergence
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.fitting.result import Fit
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.nuts import Chains
from pystan2dsd.sampling.settings import ADAPTABLE, Settings

# The budget.
MOST_DRAWS = 4000
ADAPT_DELTAS = (0.9, 0.97, 0.99, 0.998)
LONGEST_WARMUP = 600
DEEPEST_TREE = 12

_FAR_APART = 1.1
"""An R-hat that longer chains would hardly mend."""


def sample_until_converged(design: Design, laplace: Laplace, settings: Settings, stop: Event | None) -> Fit:
    abandoned: list[dict[str, Any]] = []

    def say(text: str) -> None:
        if settings.progress:
            print(text, file=sys.stderr)

    if "adapt_delta" in settings.automatic:
        settings = replace(settings, adapt_delta=_first_adapt_delta(design, laplace))
    say(f"Sampling {design.model.name} with seed {settings.seed}.")
    chains = Chains(design, laplace, settings, stop)
    record = {"abandoned": abandoned, "versions": {"CmdStan": chains.stan_version}}
    while True:
        fit = Fit(design, chains.draws, posterior(design, chains.draws), settings, record)
        if retry := _more_careful(settings, fit.convergence):
            reason, changes = retry
            say(f"{design.model.name} had {reason}. Starting again with more careful settings.")
            abandoned.append({name: getattr(settings, name) for name in ADAPTABLE} | {"reason": reason})
            # No shorter than the run that showed the fault, or a rare one would simply go unseen.
            settings = replace(settings, **changes)
            chains.restart(settings)
        elif more := _more_draws(settings, fit.convergence):
            settings = replace(settings, draws=settings.draws + more)
            say(f"Extending each chain of {design.model.name} to {settings.draws:,} draws.")
            chains.extend(more)
        else:
            return fit


def _first_adapt_delta(design: Design, laplace: Laplace) -> float:
    """With many deviations, their number usually keeps the steps too short to diverge."""
    n_deviations = len(design.participants) * len(design.varying) + len(design.items)
    # Fewer are enough where the contaminants were settled beforehand, since no trial then changes sides.
    enough = 100 if laplace.settled else 300
    return 0.7 if n_deviations >= 1000 else 0.8 if n_deviations >= enough else 0.9


def _more_careful(settings: Settings, verdict: Convergence) -> tuple[str, dict[str, Any]] | None:
    """Why to abandon these chains, and what to change."""
    faults: dict[str, tuple[str, Any]] = {}
    if verdict.divergences and (higher := [each for each in ADAPT_DELTAS if each > settings.adapt_delta]):
        many = verdict.divergences > 0.005 * settings.chains * settings.draws
        reason = f"{verdict.divergences:,} divergence{'s' * (verdict.divergences > 1)}"
        faults["adapt_delta"] = reason, higher[: 1 + many][-1]
    if verdict.share_at_max_depth > MAX_SHARE_AT_DEPTH and settings.max_treedepth < DEEPEST_TREE:
        faults["max_treedepth"] = "too many trees cut short", DEEPEST_TREE
    apart = verdict.largest_rhat > _FAR_APART or verdict.smallest_bfmi < MIN_BFMI
    # In very short chains those two are mostly noise.
    if apart and settings.draws >= 200 and settings.warmup < LONGEST_WARMUP:
        faults["warmup"] = "chains that mixed poorly", LONGEST_WARMUP
    faults = {name: fault for name, fault in faults.items() if name in settings.automatic}
    if not faults:
        return None
    reasons = " and ".join(reason for reason, _ in faults.values())
    return reasons, {name: value for name, (_, value) in faults.items()}


def _more_draws(settings: Settings, verdict: Convergence) -> int:
    """Effective draws grow with the draws, and R-hat's excess over 1 shrinks with them."""
    shortfall = max(
        MIN_ESS / max(min(verdict.smallest_ess, verdict.smallest_tail_ess), 1),
        (verdict.largest_rhat - 1) / (MAX_RHAT - 1),
        2 * bool(verdict.stuck),
    )
    if "draws" not in settings.automatic or not shortfall > 1:
        return 0
    more = 100 * int(np.ceil(settings.draws * (min(max(shortfall, 1.2), 2) - 1) / 100))
    return min(more, MOST_DRAWS - settings.draws)
