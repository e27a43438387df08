"""Every job, in the order of running. A function is named as `module:function:argument`, and takes `Folders` first."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    task: str
    """Jobs with the same task are compared."""
    program: str
    function: str
    prepare: str | None = None
    """Compiles, in an uncounted process. Any `compile_seconds` that either returns are taken off the CPU time."""
    in_peers_python: bool = False
    rows: str | None = None
    """Writes the trials first, in our own Python."""


STATIC = "`2dsd`, Space Observer, 200 people"
META_D = "`meta-d`, Space Observer, 200 people"
DDM = "`ddm`, Rouault 2018, 30 people"
CAVANAGH = "`ddm`, Cavanagh 2011, drift by `stim`"
COLLAPSE = "Exponential bound, 200 distinct drifts"
VARIABILITY = "Constant bound with sv, sz and st0"
ONE_DRIFT = "Exponential bound, one drift"
STATIC_GRADIENT = "Whole posterior of `2dsd`, Space Observer"
DDM_GRADIENT = "Whole posterior of `ddm`, Cavanagh"
OURS = "pystan2dsd"
NON_CENTRED, PLAIN = "Ours without the preconditioner", "Ours without the C++"

JOBS = {
    "stan-2dsd": Job(STATIC, "`static_2dsd.stan`", "stan_fits:fit_2dsd", "stan_fits:build_2dsd"),
    "pymc": Job(META_D, "PyMC", "pymc_meta_d:fit", in_peers_python=True, rows="stan_fits:write_rated_rows"),
    "stan-ddm": Job(DDM, "`ddm.stan`", "stan_fits:fit_ddm", "stan_fits:build_ddm"),
    "hssm": Job(CAVANAGH, "HSSM", "hssm_fit:fit", "hssm_fit:prepare", in_peers_python=True),
    "pyddm": Job(COLLAPSE, "PyDDM", "pyddm_likelihood:time_likelihood", in_peers_python=True),
    "stan-wiener": Job(VARIABILITY, "`wiener_lpdf`", "stan_wiener:time_gradient", "stan_wiener:prepare"),
    "non-centred-2dsd": Job(STATIC, NON_CENTRED, "our_parts:fit_non_centred:two_stage", "our_fits:prepare"),
    "non-centred-ddm": Job(CAVANAGH, NON_CENTRED, "our_parts:fit_non_centred:cavanagh", "our_fits:prepare"),
    "plain-2dsd": Job(
        STATIC_GRADIENT, PLAIN, "our_parts:time_gradient:two_stage:stan", "our_parts:prepare_plain"
    ),
    "plain-ddm": Job(DDM_GRADIENT, PLAIN, "our_parts:time_gradient:cavanagh:stan", "our_parts:prepare_plain"),
    "ours-2dsd": Job(STATIC, OURS, "our_fits:fit:two_stage", "our_fits:prepare"),
    "ours-meta-d": Job(META_D, OURS, "our_fits:fit:meta_d", "our_fits:prepare"),
    "ours-ddm": Job(DDM, OURS, "our_fits:fit:rouault", "our_fits:prepare"),
    "ours-cavanagh": Job(CAVANAGH, OURS, "our_fits:fit:cavanagh", "our_fits:prepare"),
    "ours-2dsd-gradient": Job(
        STATIC_GRADIENT, OURS, "our_parts:time_gradient:two_stage:c++", "our_fits:prepare"
    ),
    "ours-ddm-gradient": Job(DDM_GRADIENT, OURS, "our_parts:time_gradient:cavanagh:c++", "our_fits:prepare"),
    "ours-collapse": Job(COLLAPSE, OURS, "our_likelihoods:time_collapse", "our_fits:prepare"),
    "ours-one-drift": Job(ONE_DRIFT, OURS, "our_likelihoods:time_one_drift", "our_fits:prepare"),
    "ours-variability": Job(VARIABILITY, OURS, "our_likelihoods:time_variability", "our_fits:prepare"),
}
