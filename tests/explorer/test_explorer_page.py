"""What the page plots, without a browser: its widgets are set, and its data are read back."""

import numpy as np
import pytest
from bokeh.document import Document
from bokeh.models import Plot, Slider
from scipy.special import expit, ndtr
from scipy.stats import entropy
from support import LBA_FILE, ROUGH, assert_counts_match, recorded, study

import pystan2dsd as p2
from pystan2dsd.cli.model_options import model_from
from pystan2dsd.explorer.page import FitPage, ModelPage
from pystan2dsd.explorer.scene import scene_of_fit, scene_of_model
from pystan2dsd.explorer.simulation import simulated
from pystan2dsd.explorer.sliders import sliders_of
from pystan2dsd.explorer.walks import sample_paths, typical_trial, walk_of
from pystan2dsd.models import MODELS


class Opened:
    def __init__(self, kind, subject):
        self.document = Document()
        self.page = kind(self.document, subject)

    def __getitem__(self, name):
        return self.document.select_one({"name": name})

    def set(self, **values):
        for name, value in values.items():
            self[name].value = value
        self.page.redraw()
        return self

    def curve(self, name):
        return np.array([self[name].data[axis] for axis in "xy"])

    def sliders(self, name):
        found = self.document.select({"type": Slider, "name": name})
        return [slider.value for slider in sorted(found, key=lambda slider: slider.title)]

    @property
    def titles(self):
        return {plot.title.text.split(" at ")[0] for plot in self.document.select({"type": Plot})}


def opened(model):
    return Opened(ModelPage, model_from(str(model)))


@pytest.mark.parametrize(
    ("model", "values", "share"),
    [
        ("sdt", {"k": 0.7, "c": 0.4}, lambda s: ndtr(0.7 * s - 0.4)),
        ("2dsd", {"k": 0.6}, lambda s: expit(2 * 0.6 * s)),
        ("ddm", {"k": 0.5, "theta": 1.6}, lambda s: expit(2 * 1.6 * 0.5 * s)),
    ],
)
def test_choices_follow_their_closed_forms(model, values, share):
    page = opened(model).set(**values)
    for words, sign in (("+1", 1), ("−1", -1)):
        strength, plotted = page.curve(f"Choices: stimulus {words}")
        assert plotted == pytest.approx(share(sign * strength), abs=0.02)


def test_times_have_the_area_and_the_mean_of_the_diffusion():
    page = opened("ddm").set(k=1.2, theta=0.8, t0=0.5)
    drift = 1.2 * page.curve("Choices: stimulus +1")[0]
    (time, correct), (_, error) = page.curve("Times: correct"), page.curve("Times: error")
    assert np.trapezoid(correct, time) == pytest.approx(expit(2 * 0.8 * drift).mean(), abs=0.015)
    mean = 0.5 + np.mean(0.8 / drift * np.tanh(0.8 * drift))
    assert np.average(time, weights=correct + error) == pytest.approx(mean, abs=0.02)


def test_ratings_and_meta_i_are_those_of_signal_detection():
    page = opened("sdt").set(k=0.8)
    strength, plotted = page.curve("Meta-I: what ratings tell of accuracy")
    edges = np.array([0, *page.sliders("g"), np.inf])
    correct, error = (np.diff(ndtr(edges - sign * 0.8 * strength[:, None])) for sign in (1, -1))
    joint = np.stack([correct, error], axis=1)
    nats = [entropy(each.sum(0)) + entropy(each.sum(1)) - entropy(each.ravel()) for each in joint]
    assert plotted == pytest.approx(nats / np.log(2), abs=0.012)
    assert page.curve("Ratings: error")[1] == pytest.approx(error.sum(0) / error.sum(), abs=0.015)
    assert page.curve("Confidence: correct")[1] == pytest.approx(
        correct @ [1, 2, 3, 4] / correct.sum(1), abs=0.04
    )


def test_sample_paths_end_as_the_simulator_s_trials_do():
    scene = scene_of_model(MODELS["dynamic-2dsd"](bound="linear"))
    changed = {"theta": 1.4, "z": -0.3, "omega": 0.5, "sv": 1.5, "sz": 0.8, "tau": 0.8, "bend": -0.5}
    values = scene.start | {name: np.array(value) for name, value in changed.items()}
    paths = sample_paths(walk_of(scene, values), 2000)
    table = simulated(scene, values).query(f"side * strength == {scene.trials.s[typical_trial(scene)]}")
    response = np.array([path.response for path in paths])
    assert (response > 0).mean() == pytest.approx(table["correct"].mean(), abs=0.04)
    time = np.mean([path.to_choice[0, -1] for path in paths])
    assert time + values["t0"] == pytest.approx(table["rt"].mean(), abs=0.04)
    rating = np.searchsorted(values["g"][0], response * [path.after_choice[1, -1] for path in paths])
    assert_counts_match(
        np.bincount(rating), table["rating"].value_counts(normalize=True).sort_index().to_numpy()
    )


def test_the_same_values_give_the_same_picture():
    page = opened("ddm")
    before, moved, back = (page.set(k=k).curve("Times: correct") for k in (1, 2, 1))
    assert np.array_equal(before, back) and not np.array_equal(before, moved)


@pytest.mark.parametrize(
    ("model", "titles"),
    [
        ("sdt", {"Choices", "Ratings", "Confidence", "Meta-I"}),
        ("2dsd", {"Sample paths", "Choices", "Ratings", "Confidence", "Meta-I"}),
        ("ddm", {"Sample paths", "Choices", "Times"}),
        (LBA_FILE, {"Choices", "Times"}),
    ],
)
def test_only_the_panels_that_make_sense_are_shown(model, titles):
    assert opened(model).titles == titles


@pytest.mark.parametrize("model", MODELS)
def test_every_model_has_a_slider_for_each_parameter_under_each_option(model, monkeypatch):
    monkeypatch.setattr("pystan2dsd.explorer.simulation.N_TRIALS", 200)
    for name, option in MODELS[model].all_choices().items():
        for value in (
            option.values if name != "learning" and (model, name) != ("stopping-2dsd", "timing") else []
        ):
            scene = scene_of_model(
                MODELS[model](**{name: value} | ({"perturbations": "moments"} if name == "targets" else {}))
            )
            sliders = sliders_of(scene)
            assert {each.parameter for each in sliders} == set(scene.model.parameter_names)
            assert all(each.low <= scene.start[each.parameter][each.place] <= each.high for each in sliders)
            assert simulated(scene, scene.start)["correct"].mean() > 0.6
    assert opened(model)["problem"].text == ""


def test_a_second_stage_that_stops_itself_ends_at_its_own_bounds():
    page = opened("stopping-2dsd").set(up=0.5, down=1.5, up_rate=0, down_rate=0)
    assert max(page["Ratings' times: correct"].data["y"]) > 0.3
    scene = scene_of_model(MODELS["stopping-2dsd"]())
    values = scene.start | {
        name: np.array(value)
        for name, value in {"up": 0.5, "down": 1.5, "up_rate": 0, "down_rate": 0}.items()
    }
    for path in sample_paths(walk_of(scene, values), 8):
        gain = path.response * (path.after_choice[1, -1] - path.after_choice[1, 0])
        assert min(abs(gain - 0.5), abs(gain + 1.5)) < 0.15
    assert "one response gave both" in page.set(timing="simultaneous")["problem"].text


def test_an_option_brings_its_own_sliders_and_keeps_the_others():
    page = opened("ddm").set(theta=1.5).set(bound="linear").set(omega=0.5)
    time, height = page["Bounds"].data["xs"][0], page["Bounds"].data["ys"][0]
    assert height == pytest.approx(np.maximum(1.5 * (1 - 0.5 * time), 0))


def test_values_that_do_not_go_together_get_a_message_until_they_do():
    page = opened("ddm").set(theta=0.5, z=0.6)
    assert page["problem"].visible and "between the bounds" in page["problem"].text
    assert not page.set(z=0.1)["problem"].visible
    page.set(model="dynwev", timing="simultaneous", tau_from="confidence-rt")
    assert "no time of its own" in page["problem"].text
    assert not page.set(timing="separate")["problem"].visible


def test_a_fault_in_a_user_s_simulator_gets_a_message():
    class Faulty(model_from(str(LBA_FILE))):
        def simulate(self, rows, p, rng):
            return p["absent"]

    assert "KeyError: 'absent'" in Opened(ModelPage, Faulty)["problem"].text


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "fit.nc"
    table = study("2dsd", 3, 300, bend=-0.6)
    p2.fit(table, "2dsd", criteria="per-response", fixed={"z": 0.15}, **ROUGH).save(path)
    return p2.load(path)


def test_the_sliders_start_from_the_fit_s_values(saved):
    page, group, people = Opened(FitPage, saved), saved.summary(), saved.participants()
    for name in ("k", "tau", "bend"):
        assert page[name].value == pytest.approx(group.loc[f"{name}_group", "mean"])
    assert page["z"].value == 0.15
    criteria = saved.posterior["g_group"].mean(["chain", "draw"])
    assert sorted(page.sliders("g")) == pytest.approx(np.sort(criteria, axis=None))
    own = people.query("participant == 'p001' and parameter == 'k'")["mean"].item()
    assert page.set(participant="p001")["k"].value == pytest.approx(own, rel=1e-5)


def test_a_participant_is_drawn_with_their_own_data_and_curve(saved):
    page = Opened(FitPage, saved).set(participant="p002")
    own = saved.trials.table["participant"].eq("p002") & saved.trials.table["stimulus"].gt(0)
    table = saved.trials.table.assign(predicted=(saved.predict(200)["response"] > 0).mean(axis=0))[own]
    shares = (
        table.assign(observed=table["response"] > 0).groupby("stimulus")[["observed", "predicted"]].mean()
    )
    name = f"Choices: stimulus {saved.trials.reading.labels[1]}"
    assert page.curve(f"{name}, data") == pytest.approx(np.array([shares.index, shares["observed"]]))
    assert page.curve(name)[1] == pytest.approx(shares["predicted"].to_numpy(), abs=0.025)


def test_a_fit_s_deadline_and_levels_are_simulated():
    fit = p2.fit(recorded(study("ddm", 2, 200), "limit"), "ddm", sensitivity="per-level", **ROUGH)
    scene = scene_of_fit(fit)
    table = simulated(scene, scene.start | {"k": np.array([5.0, 0.0, 1.0]), "z": np.array(0.0)})
    assert table["rt"].max() <= fit.trials.table["deadline"].max() and table["response"].hasnans
    accuracy = table.groupby("strength")["correct"].mean()
    assert accuracy[0.4] > 0.9 and accuracy[1.0] == pytest.approx(0.5, abs=0.02)
