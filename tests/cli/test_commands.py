import subprocess
import sys

import pandas as pd
import pytest
from support import study

import pystan2dsd as p2
from pystan2dsd.cli import main
from pystan2dsd.models import MODELS

ROUGH = ["--method", "approximate", "--draws", "100", "--seed", "1", "--quiet"]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my données" / "study.csv"
    path.parent.mkdir()
    study("dynamic-2dsd", 6, 60).replace({"participant": {"p000": "=1+1", "p001": "007"}}).to_csv(
        path, index=False
    )
    return path


def test_fit_then_compare(file, capsys):
    out, again = file.parent / "résultats 1", file.parent / "again"
    options = ["--formula", "tau ~ anxiety", "--prior", "tau=normal(-1, 0.5)", "--seed", "1", "--cores", "8"]
    status = main(
        ["fit", str(file), "--model", "2dsd", "--model", "sdt", *options, "--quiet", "--out", str(out)]
    )
    fits = [p2.load(out / f"{name}.nc") for name in ("2dsd", "sdt")]
    assert status == (0 if all(fit.convergence.converged for fit in fits) else 3)
    assert [fit.design.spec.formulas for fit in fits] == [["tau ~ anxiety"]] * 2
    assert fits[0].design.spec.priors["tau"] == [-1, 0.5]
    assert "tau_coef[anxiety]" in pd.read_csv(out / "2dsd_group.csv")["variable"].tolist()
    assert {"'=1+1", "007"} < set(pd.read_csv(out / "sdt_participants.csv", dtype=str)["participant"])
    assert "predicts the choices and ratings best" in capsys.readouterr().out

    comparison = pd.read_csv(out / "comparison.csv")
    assert {"model", "elpd", "elpd_diff", "elpd_diff_se", "frequency", "protected_exceedance"} < set(
        comparison
    )
    assert main(["compare", str(out / "2dsd.nc"), str(out / "sdt.nc"), "--out", str(again)]) == status
    pd.testing.assert_frame_equal(pd.read_csv(again / "comparison.csv"), comparison)
    assert "For sdt, as adjustments anxiety could change k" in (again / "report.html").read_text(
        encoding="utf-8"
    )


def test_an_unconverged_fit_is_written_and_exits_with_3(file, tmp_path, capsys):
    arguments = ["--model", "ddm", "--chains", "2", "--warmup", "30", "--draws", "30"]
    assert main(["fit", str(file), *arguments, "--out", str(tmp_path / "out")]) == 3
    assert "Not converged" in capsys.readouterr().out
    assert "Not converged" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "out" / "ddm_perturbations.csv")) == 360


def test_demo(tmp_path, capsys):
    assert main(["demo", *ROUGH, "--out", str(tmp_path)]) == 0
    assert "simulated" in capsys.readouterr().out
    assert set(pd.read_csv(tmp_path / "comparison.csv")["method"]) == {"approximate"}
    assert set(pd.read_csv(tmp_path / "2dsd_group.csv")["method"]) == {"approximate"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "2dds"], "Did you mean '2dsd'"),
        (["--model", "sdt", "--strength", "coherence"], "coherence"),
        (["--model", "sdt", "--chains", "0"], "chains must be"),
        (["--model", "sdt", "--bound", "linear"], "--bound does not apply to sdt"),
        (["--model", "sdt", "--formula", "tau ~ anxiety"], "no sdt parameter 'tau'"),
        (["--model", "sdt", "--fixed", "c"], "NAME=VALUE"),
        (["--model", "sdt", "--fixed", "c=left"], "must be a number"),
        (["--model", "sdt", "--prior", "kk=normal(0,1)"], "Did you mean 'k'"),
        (["--model", "ddm", "--model", "overcomplete", "--perturbations", "moments"], "cannot be compared"),
    ],
)
def test_bad_input_exits_with_2_before_anything_is_written(file, tmp_path, capsys, arguments, message):
    assert main(["fit", str(file), *arguments, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_results_never_overwrite_the_input(file, capsys):
    named_like_a_result = file.rename(file.with_name("comparison.csv"))
    assert main(["fit", str(named_like_a_result), "--model", "sdt", "--out", str(file.parent)]) == 2
    assert "would overwrite the input" in capsys.readouterr().err


def test_a_new_fit_leaves_no_table_that_described_the_old_one(file, tmp_path):
    common = ["fit", str(file), *ROUGH, "--out", str(tmp_path / "out"), "--model", "2dsd"]
    assert main([*common, "--model", "sdt", "--formula", "tau ~ anxiety"]) == 0
    assert main(common) == 0
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert "sdt.nc" in left
    assert not left & {"2dsd_effects.csv", "comparison.csv"}
    assert p2.load(tmp_path / "out" / "earlier" / "1" / "2dsd.nc").design.spec.formulas == ["tau ~ anxiety"]


def test_help_and_check_leave_the_heavy_libraries_alone(file):
    code = "import sys; from pystan2dsd.cli import main; main(sys.argv[1:]); print('LOADED', *sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", code, "check", file], capture_output=True, encoding="utf-8"
    )
    assert not {"arviz", "arviz_stats", "cmdstanpy", "matplotlib"} & set(
        printed.stdout.split("LOADED")[1].split()
    )


def test_every_model_option_has_a_flag(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    shown = capsys.readouterr().out
    options = {option for model in MODELS.values() for option in model.all_choices()}
    assert [option for option in options if f"--{option.replace('_', '-')} " not in shown] == []
