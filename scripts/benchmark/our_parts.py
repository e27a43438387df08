"""What the preconditioner and the C++ each give, from our own programs without them."""

import cmdstanpy
import numpy as np
from cmdstan_program import sample, seconds_per_gradient
from our_fits import DESIGNS
from worker import Folders, Result

import pystan2dsd as p2
from pystan2dsd.models import MODELS
from pystan2dsd.sampling.build import compiled, executable
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.stan_data import initial_metric, non_centred_point, stan_data

_PLAIN = Program("plain", [MODELS["2dsd"](), MODELS["ddm"]()], plain=True)


def fit_non_centred(folders: Folders, design: str) -> Result:
    """With the C++, in the coordinates and under the sampler's settings of the hand-written programs."""
    built = DESIGNS[design](folders.data)
    start = non_centred_point(
        built, built.prior_mean, np.zeros((len(built.participants), len(built.varying)))
    )
    found = sample(
        executable(built.model), stan_data(built), folders.work, "coefficient", chains=2, inits=start
    )
    return found | {"version": p2.__version__}


def prepare_plain(folders: Folders) -> None:
    compiled(_PLAIN)


def time_gradient(folders: Folders, design: str, language: str) -> Result:
    """Of the whole posterior. The C++ changes only this, so a fit's sampling time changes in proportion."""
    built = DESIGNS[design](folders.data)
    laplace, plain = find_laplace(built), language == "stan"
    data = stan_data(built, laplace)
    cmdstanpy.write_stan_json(folders.work / "trials.json", _PLAIN.data(built.model, data) if plain else data)
    program, point = (
        compiled(_PLAIN) if plain else executable(built.model),
        0 * initial_metric(built, laplace),
    )
    seconds = seconds_per_gradient(program, folders.work, point.tolist(), 500 if plain else 5000)
    return {"version": p2.__version__, "gradient": True, "seconds_per_trial": seconds / len(built.trials)}
