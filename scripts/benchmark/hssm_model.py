"""Our `ddm` with `k ~ stim`, written for HSSM: the same links, priors and contaminants."""

from pathlib import Path
from typing import Any

import bambi
import hssm
import numpy as np
import pandas as pd
import pymc

# The link, the mean and SD of the intercept's prior, and the scale of the spread's. HSSM's a is theta,
# and the logit of its z is twice atanh(z / theta).
PARAMETERS = {
    "v": ("identity", 0, 2, 1),
    "a": ("log", 0, 0.7, 1),
    "z": ("logit", 0, 1, 1),
    "t": ("log", -1, 0.7, 0.5),
    "p_outlier": ("logit", -4, 1, 1),
}
# Centring samples better where the data tell people well apart, which they do not for these two.
NONCENTRED = {"z", "p_outlier"}
EFFECTS = ["WL", "WW"]


class Contaminant:
    """Either response, at a time with density 1 / (1 + rt)². HSSM leaves the response's half to us."""

    @staticmethod
    def dist() -> Any:
        return pymc.CustomDist.dist(logp=lambda rt: -pymc.math.log(2 * (1 + rt) ** 2))


def build_model(data: Path) -> hssm.HSSM:
    table = pd.read_csv(data / "cavanagh_2011.csv")[["subj_idx", "stim", "rt", "response"]]
    table["response"] = np.where(table["response"] > 0, 1, -1)
    # In a formula without an intercept, `stim` itself would get a column for LL too.
    table[EFFECTS] = pd.get_dummies(table["stim"], dtype=float)[EFFECTS]
    return hssm.HSSM(
        table,
        model="ddm",
        loglik_kind="analytical",
        include=[{"name": name, **_regression(name)} for name in "vazt"],
        p_outlier=_regression("p_outlier"),
        lapse=bambi.Prior("Contaminant", dist=Contaminant),
        prior_settings=None,
        # Its own starting values assume other links; the priors' centres are used instead.
        process_initvals=False,
    )


def _regression(name: str) -> dict[str, Any]:
    link, mean, sd, scale = PARAMETERS[name]
    location, spread = bambi.Prior("Normal", mu=mean, sigma=sd), bambi.Prior("HalfNormal", sigma=scale)
    common = dict.fromkeys(EFFECTS if name == "v" else [], bambi.Prior("Normal", mu=0, sigma=sd / 2))
    if name in NONCENTRED:
        terms, people = ["1", *common], bambi.Prior("Normal", mu=0, sigma=spread, noncentered=True)
        common["Intercept"] = location
    else:
        terms, people = ["0", *common], bambi.Prior("Normal", mu=location, sigma=spread, noncentered=False)
    formula = f"{name} ~ {' + '.join(terms)} + (1|subj_idx)"
    return {"formula": formula, "link": link, "prior": common | {"1|subj_idx": people}}
