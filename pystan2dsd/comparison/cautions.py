"""What should make a reader trust a comparison less."""

from pystan2dsd.checks import checks_of
from pystan2dsd.comparison.loo import Loo
from pystan2dsd.comparison.selection import Selection
from pystan2dsd.errors import listing
from pystan2dsd.fitting import Fit

MAX_EVIDENCE_ERROR = 0.3


def doubts_about(fits: dict[str, Fit], winner: str) -> list[str]:
    if any(fit.approximate for fit in fits.values()):
        return []
    found = []
    if rough := [name for name, fit in fits.items() if not fit.convergence.converged]:
        found.append(f"{listing(rough)} did not converge")
    # Models of confidence share their parameters with the choices, so one can win by missing those less.
    check, how = (
        ("learning", "improve") if fits[winner].design.model.rule else ("psychometric", "follow the stimulus")
    )
    if any(checks_of(part).group[check].misfit.any() for part in fits[winner].parts):
        found.append(f"even {winner} misses how the choices {how}")
    predictors = {fit.design.hierarchy.predictor_names for fit in fits.values()}
    # One model with and without a predictor is a question of its own.
    if len(predictors) > 1 and len({fit.name for fit in fits.values()}) > 1:
        found.append("the models were not given the same predictors")
    for name, fit in fits.items():
        for kind in fit.design.model.inputs:
            if any(kind in other.design.model.outcomes for other in fits.values()):
                found.append(f"{name} was told the {kind.words}, which another model had to predict")
    return found


def warnings_on(fits: dict[str, Fit], loos: list[Loo], fixed: Selection, joint: Selection) -> list[str]:
    found = []
    if any(part.order for fit in fits.values() for part in fit.design.parts):
        found.append(
            "A trial that is left out of elpd keeps its effect on later trials, through lags and learnt values."
        )
    if len({len(fit.design.items) for fit in fits.values()}) > 1:
        found.append(
            "The frequencies take the items' effects as known, which favours a model that has more. Go by elpd."
        )
    for index, ((name, fit), score) in enumerate(zip(fits.items(), loos, strict=True)):
        if not fit.convergence.converged:
            state = "is approximate" if fit.approximate else "did not converge"
            found.append(f"{name} {state}, so its scores are rough.")
        if high := score.unreliable:
            found.append(
                f"{name}: {high:,} of {len(score.elpd):,} trials have a Pareto k above {score.k_limit:.2f}. "
                "Their share of elpd may be too favourable."
            )
        for selection, kind in ((fixed, "evidence"), (joint, "evidence in joint selection")):
            # An error matters only where the model is in the running for that person.
            rough = (selection.evidence_error[:, index] > MAX_EVIDENCE_ERROR) & (
                selection.responsibility[:, index] > 0.01
            )
            if rough.any():
                found.append(
                    f"{name}: the {kind} has a Monte Carlo SE above {MAX_EVIDENCE_ERROR} nats for "
                    f"{rough.sum():,} of {len(rough):,} participants."
                )
    return found
