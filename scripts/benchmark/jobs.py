"""Every job, in the order of running. A function is named as `module:function` and takes `Folders`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    task: str
    """Jobs with the same task are compared."""
    program: str
    function: str
    prepare: str | None = None
    """Compiles, in an uncounted process. Any `compile_seconds` it returns are taken off the CPU time."""
    in_peers_python: bool = False


STATIC = "`2dsd`, Space Observer, 200 people"
DDM = "`ddm`, Rouault 2018, 30 people"
CAVANAGH = "`ddm`, Cavanagh 2011, drift by `stim`"
COLLAPSE = "Exponential bound, 200 distinct drifts"
VARIABILITY = "Constant bound with sv, sz and st0"
ONE_DRIFT = "Exponential bound, one drift"
OURS = "pystan2dsd"

JOBS = {
    "stan-2dsd": Job(STATIC, "`static_2dsd.stan`", "stan_fits:fit_2dsd", "stan_fits:build_2dsd"),
    "stan-ddm": Job(DDM, "`ddm.stan`", "stan_fits:fit_ddm", "stan_fits:build_ddm"),
    "hssm": Job(CAVANAGH, "HSSM", "hssm_fit:fit", "hssm_fit:prepare", in_peers_python=True),
    "pyddm": Job(COLLAPSE, "PyDDM", "pyddm_likelihood:time_likelihood", in_peers_python=True),
    "stan-wiener": Job(VARIABILITY, "`wiener_lpdf`", "stan_wiener:time_gradient", "stan_wiener:prepare"),
    "ours-2dsd": Job(STATIC, OURS, "our_fits:fit_2dsd", "our_fits:prepare"),
    "ours-ddm": Job(DDM, OURS, "our_fits:fit_ddm", "our_fits:prepare"),
    "ours-cavanagh": Job(CAVANAGH, OURS, "our_fits:fit_cavanagh", "our_fits:prepare"),
    "ours-collapse": Job(COLLAPSE, OURS, "our_likelihoods:time_collapse", "our_fits:prepare"),
    "ours-one-drift": Job(ONE_DRIFT, OURS, "our_likelihoods:time_one_drift", "our_fits:prepare"),
    "ours-variability": Job(VARIABILITY, OURS, "our_likelihoods:time_variability", "our_fits:prepare"),
}
