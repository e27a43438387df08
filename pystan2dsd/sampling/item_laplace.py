"""The part of the Laplace approximation that is of items: each one's likelihood as a normal, given all else."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import expit

from pystan2dsd.design import Design
from pystan2dsd.design.items import Items
from pystan2dsd.maths import Array
from pystan2dsd.sampling.derivatives import item_derivatives, item_log_likelihood


@dataclass(frozen=True, eq=False)
class ItemLaplace:
    effect: Array
    information: Array
    gradient: Array
    """Of each item's log-likelihood, where its effect is 0."""
    spread: Array
    spread_error: Array

    @classmethod
    def none(cls) -> "ItemLaplace":
        return cls(*np.zeros((len(fields(cls)), 0)))

    @classmethod
    def at(cls, design: Design, coefficient: Array, deviation: Array) -> "ItemLaplace":
        """Around the design's `item_effect`. The new `effect` is one Newton step from there."""
        if not len(items := design.items):
            return cls.none()
        gradient, information = item_derivatives(design, design.linear(coefficient, deviation))
        gradient, spread = gradient + information * design.item_effect, items.spread_prior / 2
        sizes = np.bincount(items.group)
        for _ in range(50):
            variance = 1 / (information + spread[items.group] ** -2.0)
            resolved = information * variance
            effect = gradient * variance
            error = np.sqrt(2 / np.maximum(np.bincount(items.group, resolved**2), 1e-12)) * spread**2
            error = np.minimum(np.sqrt(spread**2 + error) - spread, 0.6 * items.spread_prior)
            # MacKay's update, with an imagined item that keeps the spread from 0, as for participants.
            count = 1 + np.bincount(items.group, resolved) * (1 - np.bincount(items.predictor_group) / sizes)
            squares = np.bincount(items.group, effect**2) + np.minimum(error, items.spread_prior / 2) ** 2
            spread = np.sqrt(2 * squares / (count + np.sqrt(count**2 + 4 * squares / items.spread_prior**2)))
        return cls(effect, information, gradient, spread, error)

    @classmethod
    def joined(cls, each: list["ItemLaplace"]) -> "ItemLaplace":
        return cls(*(np.concatenate([getattr(own, part.name) for own in each]) for part in fields(cls)))

    def toward_peak(self, design: Design, coefficient: Array, deviation: Array) -> Array:
        """For each item, the best of a few points on the way from the design's effect to this one."""
        shares = np.array([0, 0.1, 0.3, 0.6, 1])[:, None]
        effects = design.item_effect + shares * (self.effect - design.item_effect)
        each = [
            item_log_likelihood(design, design.linear(np.append(coefficient, own), deviation))
            for own in effects
        ]
        best = np.argmax(each - (effects / self.spread[design.items.group]) ** 2 / 2, axis=0)
        return effects[best, np.arange(len(best))]

    def place(self, items: Items, spread: Array, raw: Array) -> Array:
        """Effects from standard normal numbers, as in stan/blocks/items/coordinates.stan."""
        sd, widening = spread[items.group], np.sqrt(1 + self._mean_information(items) * spread**2)
        width = 1 / np.sqrt(1 + self.information * sd**2)
        widened = raw + items.predictors @ ((widening[items.predictor_group] - 1) * (items.regression @ raw))
        return sd * width * (widened + width * self.gradient * sd)

    def stan_data(self, items: Items) -> dict[str, Any]:
        return {
            "item_spread_unit": self._unit,
            "item_information": self.information,
            "item_gradient": self.gradient,
            "item_mean_information": self._mean_information(items),
            "item_shear": items.shear,
        }

    def spread_raw(self) -> tuple[Array, Array]:
        """Its centre and SD, as Stan samples it."""
        raw = np.log(np.expm1(self.spread / self._unit))
        return raw, np.minimum(self.spread_error / self._unit / expit(raw), 1)

    @property
    def _unit(self) -> Array:
        return np.maximum(self.spread, self.spread_error)

    def _mean_information(self, items: Items) -> Array:
        return np.bincount(items.group, self.information) / np.bincount(items.group)
