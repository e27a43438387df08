"""A plain verdict on whether the draws can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pystan2dsd.errors import listing
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.settings import Settings

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_INDIVIDUAL_RHAT = 1.05
MIN_BFMI = 0.3
MAX_SHARE_AT_DEPTH = 0.1


@dataclass(frozen=True)
class Convergence:
    """R-hat and ESS are the worst among the population parameters. An approximate fit has none of these."""

    largest_rhat: float
    smallest_ess: float
    divergences: int
    smallest_bfmi: float
    share_at_max_depth: float
    problems: list[str]
    """Each names what is wrong and the next step."""
    approximate: bool = False
    smallest_tail_ess: float = np.nan
    stuck: list[str] = field(default_factory=list)
    """The participants and items on whom the chains disagree."""

    @property
    def converged(self) -> bool:
        return not self.problems and not self.approximate

    def __str__(self) -> str:
        if self.approximate:
            return (
                "Approximate: NUTS was not run. Use these numbers to explore, and fit with NUTS to publish."
            )
        # Rounded outward, so that each inequality holds as printed.
        rhat, bfmi = np.ceil(self.largest_rhat * 1000) / 1000, np.floor(self.smallest_bfmi * 100) / 100
        figures = (
            f"R-hat <= {rhat:.3f}, bulk ESS >= {np.floor(self.smallest_ess):,.0f} and tail ESS >= "
            f"{np.floor(self.smallest_tail_ess):,.0f} for every population parameter, "
            f"{self.divergences or 'no'} divergence{'' if self.divergences == 1 else 's'}, E-BFMI >= {bfmi:.2f}, "
            f"{self.share_at_max_depth:.0%} of draws at the deepest tree."
        )
        return " ".join(["Converged:" if self.converged else "Not converged:", figures, *self.problems])


def judge(
    summary: pd.DataFrame,
    draws: Draws,
    settings: Settings,
    participants: list[str],
    items: Sequence[str] = (),
) -> Convergence:
    if settings.method == "approximate":
        return Convergence(np.nan, np.nan, 0, np.nan, 0, [], approximate=True)
    energy, divergences = draws.stats["energy"], int(draws.stats["diverging"].sum())
    bfmi = float(np.min(np.mean(np.diff(energy) ** 2, axis=1) / energy.var(axis=1)))
    deepest = float(np.mean(draws.stats["tree_depth"] >= settings.max_treedepth))
    longer = f"--warmup {3 * settings.warmup} --draws {2 * settings.draws}"

    problems = []
    if len(apart := summary["r_hat"].fillna(np.inf).sort_values(ascending=False).loc[lambda r: r > MAX_RHAT]):
        problems.append(
            f"The chains disagree on {listing(apart.index, 4)}. Try {longer}; if that fails, fix or pool the parameter."
        )
    effective = summary[["ess_bulk", "ess_tail"]].fillna(0)
    if len(few := effective.min(axis=1).sort_values().loc[lambda ess: ess < MIN_ESS]):
        needed = 500 * int(np.ceil(1.5 * settings.draws * MIN_ESS / max(few.iloc[0], 40) / 500))
        problems.append(
            f"There are too few effective draws of {listing(few.index, 4)}. Try --draws {needed}."
        )
    stuck = []
    for kind, own, names in (
        ("participants", draws.deviation, participants),
        ("items", draws.item, items),
    ):
        if own is not None and (found := _stuck(own, names)):
            problems.append(
                f"The chains disagree on {kind} {listing(found)}. Look at their data, or try {longer}."
            )
            stuck += found
    if divergences:
        problems.append(
            f"Divergences can bias the draws. Try --adapt-delta {1 - (1 - settings.adapt_delta) / 5:.6g}, "
            "or pool a parameter that the data barely inform."
        )
    if bfmi < MIN_BFMI:
        problems.append(
            "The chains explore the tails poorly. Tighten the priors on the SDs between participants."
        )
    if deepest > MAX_SHARE_AT_DEPTH:
        problems.append(f"The sampler often stopped short. Try --max-treedepth {settings.max_treedepth + 2}.")
    rhat, (bulk, tail) = float(summary["r_hat"].max()), map(float, effective.min())
    return Convergence(rhat, bulk, divergences, bfmi, deepest, problems, smallest_tail_ess=tail, stuck=stuck)


def _stuck(draws: Array, names: Sequence[str]) -> list[str]:
    """By plain R-hat over chains, which is enough to see one stuck in another mode and quick for thousands."""
    chains = list(draws) if len(draws) > 1 else np.array_split(draws[0], 2)
    between = np.var([chain.mean(axis=0) for chain in chains], axis=0, ddof=1)
    within = np.mean([chain.var(axis=0) for chain in chains], axis=0)
    apart = (1 + between / within > MAX_INDIVIDUAL_RHAT**2).reshape(len(names), -1)
    return [name for name, own in zip(names, apart, strict=True) if own.any()]
