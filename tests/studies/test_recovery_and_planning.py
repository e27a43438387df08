import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2
from pystan2dsd.cli import main
from pystan2dsd.studies import recovery as recovery_module
from pystan2dsd.studies.planning import plan
from pystan2dsd.studies.recovery import Generator, recover
from pystan2dsd.studies.scoring import Scores, unreliable
from pystan2dsd.studies.staircase import Staircase
from pystan2dsd.studies.study import Study
from pystan2dsd.studies.truth import Truth

QUICK = {"method": "approximate", "draws": 100, "seed": 1, "cores": 1, "progress": False}
STUDY = Study("2dsd", {"k": 0.6, "tau": 0.3, "g": [0.7, 1.1, 1.5]}, {"k": 0.5}, strengths=[0.5, 1, 2])


@pytest.fixture(scope="module")
def fits():
    trials = p2.read_trials(STUDY.simulate(8, 300, seed=1).table)
    return [p2.fit(trials, model, **QUICK) for model in ("2dsd", "sdt")]


@pytest.fixture(scope="module")
def slider_fit():
    study = Study(
        "2dsd", {"k": 0.06, "tau": 0.4}, {"k": 0.2}, strengths=Staircase(start=12, step=4, lowest=2)
    )
    table = study.simulate(5, 60, seed=1).table
    table["confidence"] = table["confidence"].clip(upper=65).mask(table.index % 13 == 0)
    return p2.fit(p2.read_trials(table), "2dsd", **QUICK)


def test_the_command_finds_what_the_design_recovers(tmp_path, fits):
    files = [str(tmp_path / f"{fit.name}.nc") for fit in fits]
    for fit, file in zip(fits, files, strict=True):
        fit.save(file)
    out = tmp_path / "out"
    assert main(["recover", *files, "--datasets", "2", "--cores", "1", "--quiet", "--out", str(out)]) == 0
    table = pd.read_csv(out / "parameter_recovery.csv").set_index(["model", "parameter"])
    k, z = table.loc["2dsd", "k"], table.loc["2dsd", "z"]
    assert (k.verdict, k.method, k.datasets) == ("trusted", "approximate", 2)
    assert k.correlation > 0.9 > z.correlation
    assert abs(k.bias) < 0.05
    assert 0.75 < table["coverage"].mean() < 1
    models = pd.read_csv(out / "model_recovery.csv")
    assert models.groupby("model")["individuals"].sum().tolist() == pytest.approx([1, 1])
    assert (models.query("model == selected")[["individuals", "group_by_prediction"]] > 0.5).all(axis=None)
    assert "Individual values of k" in (out / "report.html").read_text()


def test_another_fit_or_setting_reuses_nothing_and_leaves_no_old_table(
    tmp_path, fits, slider_fit, monkeypatch
):
    monkeypatch.setattr(recovery_module.Recovery, "_parameter_blocks", lambda *_: [])
    (tmp_path / "model_recovery.csv").touch()
    changes = [{}, {"draws": 50}, {"source": "estimates"}, {"seed": 2}, {"fits": slider_fit}]
    for count, change in [*enumerate(changes, 1), (len(changes), {})]:
        recover(**{"fits": fits[0], "datasets": 1, "out": tmp_path} | QUICK | change)
        assert len(list(tmp_path.glob("jobs/*.json"))) == count
    assert not (tmp_path / "model_recovery.csv").exists()


def test_estimates_as_the_source_are_the_participants_own_and_say_so(fits):
    result = recover(fits[0], source="estimates", datasets=1, **QUICK)
    own = fits[0].participants().query("parameter == 'k'")["mean"]
    assert result.points.query("parameter == 'k'")["truth"].to_numpy() == pytest.approx(own, rel=0.03)
    assert "shrunk" in str(result)


def test_quantile_bins_are_cut_again_with_the_real_ties_and_gaps(slider_fit):
    real = slider_fit.trials.table
    outcomes, truth = Generator(Truth.fitted(slider_fit), None, None).simulate(np.random.default_rng(1))
    assert pd.crosstab(real["participant"], outcomes["rating"]).equals(
        pd.crosstab(real["participant"], real["rating"])
    )
    assert outcomes["rating"].isna().equals(real["rating"].isna())
    by_accuracy = outcomes["rating"].groupby(outcomes["response"] * real["stimulus"] > 0).mean()
    assert by_accuracy[True] > by_accuracy[False] + 0.3
    assert "g" not in truth


def test_a_staircase_is_noticed_and_can_be_run_again(slider_fit):
    assert "seem to follow a staircase" in str(recover(slider_fit, datasets=1, **QUICK))
    generator = Generator(Truth.fitted(slider_fit), None, Staircase(step=4, lowest=2))
    outcomes, _ = generator.simulate(np.random.default_rng(1))
    s, people = outcomes["stimulus"], slider_fit.trials.table["participant"]
    assert set(s.abs().groupby(people).first()) == {12}
    assert set(s.abs().groupby(people).diff(-1)[outcomes["response"] * s < 0].dropna()) == {-4}


def test_failed_and_unconverged_fits_are_counted(fits, monkeypatch):
    statuses = iter(["unconverged", "failed", "converged"])

    def diagnostics(fit):
        if (status := next(statuses, "failed")) == "failed":
            raise p2.StanError("no luck")
        return {"status": status, "largest_rhat": 1.2, "smallest_ess": 30, "divergences": 2}

    monkeypatch.setattr(recovery_module.scoring, "diagnostics", diagnostics)
    result = recover(fits[1], datasets=3, **QUICK)
    assert result.parameters.loc[0, ["datasets", "unconverged", "failed"]].tolist() == [2, 1, 1]
    assert "1 of 2 fits did not converge" in str(result)
    assert "no luck" in str(result)
    with pytest.raises(p2.StanError, match="All 1 simulated data sets failed"):
        recover(fits[1], datasets=1, **QUICK)


def test_refusals(tmp_path, fits, slider_fit):
    for name in ("2dsd_group.csv", "report.html"):
        (tmp_path / name).touch()
    for message, arguments in {
        "takes a fit": {"fits": "2dsd.nc"},
        "datasets must be": {"datasets": 0},
        "source of true values": {"source": "fitted"},
        "Did you mean 'draws'": {"draw": 10},
        "cannot be compared": {"fits": [fits[0], slider_fit]},
        "holds the report of a fit": {"out": tmp_path},
    }.items():
        with pytest.raises(p2.InputError, match=message):
            recover(**{"fits": fits[0]} | QUICK | arguments)


def test_the_tables_of_known_estimates():
    rng, scores = np.random.default_rng(1), []
    for offset in (0, 100):
        a, b, noise = rng.normal(size=(3, 5000))
        people = {
            "a": {"truth": a + offset, "estimate": a + offset + noise + 0.5, "covered": a > 0},
            "b": {"truth": b, "estimate": a + noise, "covered": b > 9},
        }
        scores.append({"people": people})
    table = Scores(scores).parameters().set_index("parameter")
    numbers = table.loc["a", ["correlation", "bias", "coverage"]].tolist()
    assert numbers == pytest.approx([0.5**0.5, 0.5, 0.5], abs=0.025)
    assert table.loc["b", "verdict"] == "not trusted"
    matrix = Scores(scores).matrix().set_index(["estimate", "truth"])["partial_r2"].to_dict()
    assert matrix == pytest.approx(
        {("a", "a"): 0.5, ("b", "a"): 0.5, ("a", "b"): 0, ("b", "b"): 0}, abs=0.025
    )


def test_a_population_parameter_that_its_intervals_miss_is_named():
    table = pd.DataFrame({"variable": ["k_sd", "z_sd"], "coverage": [0.3, 0.7]})
    assert unreliable(table.assign(truth=0.2, bias=-0.1, datasets=10)) == [
        "k_sd (true 0.2, estimated 0.1, coverage 30%)"
    ]


def test_recovery_and_power_grow_with_the_study():
    study = Study(
        "sdt", {"k": 0.7, "c": 0, "g": [0.5, 1]}, {"k": 0.1, "c": 0.1}, {"k": -0.2, "c": 0}, [0.5, 1]
    )
    result = plan(study, people=12, trials=[12, 600], datasets=4, **QUICK)
    power = result.power.set_index(["parameter", "trials"])
    assert power.loc[("k", 600), "power"] == 1 > power.loc[("k", 12), "power"]
    assert power.loc[("k", 600), "mean_estimate"] == pytest.approx(-0.2, abs=0.05)
    assert power.loc["c", "power"].mean() < 0.3
    few, many = result.parameters.query("parameter == 'c'")["correlation"]
    assert few < 0.7 < many
    assert "c can be trusted at 600 trials" in str(result)
    assert "12 people × 600 trials" in str(result)
