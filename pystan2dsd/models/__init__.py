"""The built-in models, one to a file. A new one joins PROGRAMS."""

import re
from types import MappingProxyType
from typing import Any

from pystan2dsd.errors import InputError, listing, unknown
from pystan2dsd.models.base import Model
from pystan2dsd.models.curve import CURVE
from pystan2dsd.models.ddm import Diffusion
from pystan2dsd.models.dynamic_2dsd import DynamicTwoStage
from pystan2dsd.models.dynwev import DynamicVisibility, TimedVisibility
from pystan2dsd.models.gn import GaussianNoise
from pystan2dsd.models.logn import LognormalNoise
from pystan2dsd.models.meta_d import MetaD
from pystan2dsd.models.overcomplete import Overcomplete
from pystan2dsd.models.pda import PostDecisional
from pystan2dsd.models.pe import PositiveEvidence
from pystan2dsd.models.race import CorrelatedRace, IndependentRace
from pystan2dsd.models.rules import RULES
from pystan2dsd.models.sdt import SignalDetection
from pystan2dsd.models.stopping_2dsd import Stopping
from pystan2dsd.models.two_stage import TwoStage
from pystan2dsd.models.uvsd import UnequalVariance
from pystan2dsd.models.wev import WeightedVisibility
from pystan2dsd.observations import CHOICE, CRITERIA, KINDS, RATING, TIME, Rows

PROGRAMS: dict[str, tuple[type[Model], ...]] = {
    "static": (
        SignalDetection,
        TwoStage,
        GaussianNoise,
        LognormalNoise,
        WeightedVisibility,
        PostDecisional,
        PositiveEvidence,
        MetaD,
        UnequalVariance,
    ),
    "diffusion": (
        Diffusion,
        DynamicTwoStage,
        DynamicVisibility,
        TimedVisibility,
        IndependentRace,
        CorrelatedRace,
        Stopping,
    ),
    "overcomplete": (Overcomplete,),
}
"""Related models share a Stan program, so that comparing them takes one compile."""
MODELS = MappingProxyType({model.name: model for models in PROGRAMS.values() for model in models})

AnyModel = str | type[Model] | Model
# The criteria around a rating, the dimensions of a posterior, and the keywords of `simulate`.
_RESERVED = (
    *("low", "high", "other_low", "other_high"),
    *("chain", "draw", "criterion", "response", "strength", "difficulty", "correlation", "pair", "task"),
    *("table", "model", "seed", "walk", "eta"),
)


def model_class(model: AnyModel) -> type[Model]:
    """A built-in model by its name, or a user's own."""
    if isinstance(model, str):
        if model not in MODELS:
            raise unknown("model", model, MODELS)
        return MODELS[model]
    kind = model if isinstance(model, type) else type(model)
    if not issubclass(kind, Model):
        raise InputError(f"A model is a name, such as '2dsd', or a subclass of Model, not {model!r:.80}.")
    _check_definition(kind)
    return kind


def is_built_in(model: Model) -> bool:
    """With its rule of learning, if it has one."""
    return type(model) in MODELS.values() and (not model.rule or model.rule.name in RULES)


def options_of(model: AnyModel) -> dict[str, Any]:
    """Those that an instance was made with."""
    return model.options if isinstance(model, Model) else {}


def _check_definition(kind: type[Model]) -> None:
    required = ("name", "title", "parameters", "stan", "log_likelihood", "simulate")
    if missing := [part for part in required if getattr(kind, part, None) is getattr(Model, part, None)]:
        raise InputError(f"The model {kind.__name__} lacks {listing(missing)}.")
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", kind.name, re.ASCII):
        raise InputError(f"A model's name may have letters, digits and hyphens, unlike '{kind.name}'.")
    if MODELS.get(kind.name.lower(), kind) is not kind:
        raise InputError(f"{kind.__name__} has the name of the built-in model {kind.name}. Give it its own.")
    if kind.outcomes not in ((CHOICE, RATING), (CHOICE, TIME), (CHOICE, RATING, TIME), tuple(KINDS.values())):
        raise InputError(
            f"The outcomes of {kind.name} must be (CHOICE, RATING), (CHOICE, TIME), (CHOICE, RATING, TIME) or "
            "(CHOICE, RATING, TIME, RATING_TIME)."
        )
    names = [each.name for each in (*kind().all_parameters, CRITERIA, *CURVE)]
    derived = [
        f"{name}_{suffix}" for name in names for suffix in ("group", "sd", "coef", "slope", "term", "item")
    ]
    taken = {*Rows.__annotations__, *_RESERVED, *kind.all_choices(), *derived}
    for name in names:
        if names.count(name) > 1 or name in taken or not name.isidentifier():
            raise InputError(
                f"{kind.name} cannot have a parameter called '{name}'. That name is taken, or no word."
            )
