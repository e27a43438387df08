"""The models, one to a file. A new one joins this list."""

from pystan2dsd.errors import unknown
from pystan2dsd.models.base import Model
from pystan2dsd.models.ddm import Diffusion
from pystan2dsd.models.dynamic_2dsd import DynamicTwoStage
from pystan2dsd.models.dynwev import DynamicVisibility, TimedVisibility
from pystan2dsd.models.gn import GaussianNoise
from pystan2dsd.models.logn import LognormalNoise
from pystan2dsd.models.meta_d import MetaD
from pystan2dsd.models.overcomplete import Overcomplete
from pystan2dsd.models.pda import PostDecisional
from pystan2dsd.models.pe import PositiveEvidence
from pystan2dsd.models.sdt import SignalDetection
from pystan2dsd.models.two_stage import TwoStage
from pystan2dsd.models.wev import WeightedVisibility

MODELS: dict[str, type[Model]] = {
    model.name: model
    for model in (
        SignalDetection,
        TwoStage,
        GaussianNoise,
        LognormalNoise,
        WeightedVisibility,
        PostDecisional,
        PositiveEvidence,
        MetaD,
        Diffusion,
        DynamicTwoStage,
        DynamicVisibility,
        TimedVisibility,
        Overcomplete,
    )
}


def model_named(name: str) -> type[Model]:
    if not isinstance(name, str) or name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
