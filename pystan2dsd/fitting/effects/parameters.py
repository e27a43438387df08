"""What each predictor changes in the median participant's parameters, in their natural units."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import xarray as xr

from pystan2dsd.design import Design
from pystan2dsd.design.what_if import average_row
from pystan2dsd.fitting.effects.contrasts import Effect, contrasts
from pystan2dsd.fitting.posterior import median_participant
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.sampling.draws import Draws

_DRAWS_FOR_SPREAD = 100


def on_parameters(design: Design, draws: Draws, posterior: xr.Dataset) -> Iterator[Effect]:
    """With the other predictors averaged over."""
    coefficient, hierarchy = np.concatenate(draws.coefficient), design.hierarchy

    @cache
    def at(*setting: tuple[str, object]) -> tuple[Array, dict[str, Array]]:
        x = average_row(design, dict(setting))
        return x, median_participant(design, coefficient, x)

    for contrast, sources in contrasts(design).items():
        terms = [term for term in design.terms if term.source and term.source[0] in sources]
        # Each person's own bins erase what differs between people in their criteria.
        within = any(hierarchy.predictors[sources[0]].changes_within(column) for column in contrast.columns)
        start, end = contrast.ends(lambda setting: at(*setting.items())[0])
        for name in dict.fromkeys(term.parameter for term in terms):
            if name == CRITERIA.name and hierarchy.binned and hierarchy.adjusted and not within:
                continue
            before, after = (
                by_element(design, name, each)
                for each in contrast.ends(lambda setting, name=name: at(*setting.items())[1][name])  # type: ignore[misc]
            )
            own = [term.parameter == name for term in design.terms]
            linked = None if name == CRITERIA.name else coefficient @ ((end - start) * own)
            spreads = _spreads(design, name, posterior)
            for label in before:
                change = after[label] - before[label]
                # A predictor that the stimulus explains whole is no adjustment.
                if name in sources or change.std() > 1e-9 * abs(before[label].mean()):
                    yield Effect(
                        name,
                        contrast,
                        before[label].mean(),
                        change,
                        spreads[label],
                        label,
                        name not in sources,
                        linked,
                    )


def by_element(design: Design, name: str, values: Array) -> dict[str, Array]:
    """By label, with the draws along the first axis."""
    values, levels = values.reshape(len(values), -1), design.hierarchy.levels
    if name == CRITERIA.name:
        return {"average": values.mean(axis=1)}
    return dict(
        zip(levels.labels if levels and name == design.model.sensitivity else [""], values.T, strict=True)
    )


def _spreads(design: Design, name: str, posterior: xr.Dataset) -> dict[str, float]:
    values = posterior[name].to_numpy()[0, :_DRAWS_FOR_SPREAD]
    by_label = by_element(design, name, np.concatenate(values))
    varies = f"{name}_sd" in posterior
    return {
        label: float(np.sqrt(own.reshape(len(values), -1).var(axis=1, ddof=1).mean())) if varies else np.nan
        for label, own in by_label.items()
    }
