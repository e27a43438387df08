"""The Stan programs as a Stan user meets them."""

import json
import re
import subprocess

import numpy as np
import pytest
import write_stan_programs
from cmdstanpy import CmdStanModel
from support import QUICK, layout, plain_program, stanc

import pystan2dsd as p2
from pystan2dsd import paths

COMMITTED = write_stan_programs.programs()


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.name)
def test_a_committed_program_is_current_and_valid_stan(path, tmp_path):
    assert path.read_text(encoding="utf-8") == COMMITTED[path], "Run scripts/write_stan_programs.py."
    command = [stanc(), f"--include-paths={paths.STAN}"]
    subprocess.run([*command, f"--o={tmp_path / 'out.hpp'}", path], check=True)


def test_every_program_in_the_folder_is_a_generated_one():
    assert set(paths.STAN.glob("*.stan")) == set(COMMITTED)
    assert all(re.match("// Generated", source) for source in COMMITTED.values())


def test_a_fits_code_and_data_give_the_same_posterior_under_bare_cmdstanpy(tmp_path):
    """The first person's t0 has two peaks."""
    table = p2.simulate(layout(2, 150), "ddm", seed=0, k=1.2, theta=0.8, t0=np.repeat([0.5, 0.62], 150))
    table.loc[:8, "rt"] = 0.42 + np.linspace(0, 0.01, 9)
    fixed = {"theta": 0.8, "z": 0, "contaminant": 0.01}
    fit = p2.fit(table, "ddm", fixed=fixed, sensitivity="linear", pooled=["k"], **QUICK | {"draws": 1000})

    (code := tmp_path / "model.stan").write_text(fit.stan_code(), encoding="utf-8")
    described = subprocess.check_output([stanc(), "--info", code])
    data = fit.stan_data()
    assert json.loads(described)["inputs"].keys() <= data.keys()

    # The same code stands in this program beside the other models', which saves a compile.
    program, path = plain_program()
    sampler = {"chains": 1, "iter_warmup": 200, "iter_sampling": 700, "adapt_delta": 0.9, "seed": 1}
    bare = CmdStanModel(exe_file=path).sample(
        program.data(fit.design.model, data), output_dir=tmp_path, **sampler
    )

    coefficient, deviation = (bare.stan_variable(f"{name}_drawn") for name in ("coefficient", "deviation"))
    k, t0 = np.exp(coefficient[:, 0]), np.exp(coefficient[:, 1] + deviation[:, 0, 0])
    ours = fit.posterior.sel(participant="p000")
    assert data["n_peaks"] == 2
    assert 0.1 < (t0 < 0.42).mean() == pytest.approx(float((ours["t0"] < 0.42).mean()), abs=0.08)
    assert (k.mean(), k.std()) == pytest.approx((float(ours["k"].mean()), float(ours["k"].std())), abs=0.015)
