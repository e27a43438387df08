"""The plots show the data's own numbers, and the checks find what is wrong."""

import io

import numpy as np
import pytest
from matplotlib import pyplot

import pystan2dsd as p2
from pystan2dsd import plots
from pystan2dsd.checks import checks_of
from pystan2dsd.measures import observed_measures


def dots(axes):
    return [line.get_xydata() for line in axes.lines if line.get_marker() == "o"]


def scored(fit):
    table = fit.trials.table
    return table.assign(error=table["stimulus"] * table["response"] < 0, strength=table["stimulus"].abs())


def test_the_dots_are_the_data(rivals):
    pyplot.close("all")
    fit = rivals["wev"]
    table = scored(fit)
    share = table["response"].eq(1).groupby(table["stimulus"]).mean()
    np.testing.assert_allclose(dots(plots.psychometric(fit).axes[0])[0], share.reset_index())
    ratings = table.groupby("error")["rating"].value_counts(normalize=True).unstack()
    np.testing.assert_allclose(np.array(dots(plots.ratings_by_accuracy(fit).axes[0]))[..., 1], ratings)
    means = table.pivot_table("rating", "error", "strength")
    np.testing.assert_allclose(np.array(dots(plots.folded_x(fit).axes[0]))[..., 1], means)
    bits = observed_measures(fit.trials)["meta_i"].agg(["mean", "min", "median", "max"])
    np.testing.assert_allclose(dots(plots.meta_i(fit).axes[0])[0][:, 1], bits)
    assert not pyplot.get_fignums()


def test_the_dots_of_times_are_the_data(timed):
    table = scored(timed)
    medians = table.query("not error").groupby("strength")["rt"].median()
    np.testing.assert_allclose(dots(plots.quantile_probability(timed).axes[0])[2][:, 1], medians)
    slowest = table["rt"] > table.groupby("participant")["rt"].transform("quantile", 0.8)
    expected = table.loc[slowest & ~table["error"], "rating"].mean()
    assert dots(plots.confidence_by_time(timed).axes[0])[0][-1, 1] == pytest.approx(expected)


@pytest.mark.parametrize("by", ["response", "accuracy"])
def test_answers_after_minutes_do_not_stretch_the_times(timed, by):
    axes, table = plots.time_distributions(timed, by=by).axes[0], scored(timed)
    upward = dots(axes)[0]
    width = upward[1, 0] - upward[0, 0]
    shown = (table["response"] > 0 if by == "response" else ~table["error"]) & (
        table["rt"] < len(upward) * width
    )
    assert axes.get_xlim()[1] < 6
    assert upward[:, 1].sum() * width == pytest.approx(shown.mean())


def test_only_the_wrong_model_misfits(rivals):
    assert not any(check.misfit.any() for check in checks_of(rivals["wev"]).group.values())
    errors_when_easy = checks_of(rivals["sdt"]).group["folded_x"].misfit[1, -1]
    assert errors_when_easy < -3.5


def test_replicates_share_the_bias_of_meta_i(study, quick_fit):
    table = study("2dsd", [f"p{i}" for i in range(30)], n=78, tau=1e-4, g=[0.993, 1, 1.007])
    check = checks_of(quick_fit(table, "2dsd", fixed={"tau": 1e-4})).group["meta_i"]
    # Ratings tell next to nothing here, so all of this is bias.
    assert check.band[1, 0, 0] == pytest.approx(0.03, abs=0.005)
    assert not check.misfit.any()


def test_missing_ratings_are_missing_in_the_replicates_too(study, quick_fit):
    table = study("sdt")
    table.loc[:49, "rating"] = np.nan
    counts = checks_of(quick_fit(table, "sdt")).people["ratings"]
    assert counts.observed.sum(axis=(1, 2)).tolist() == [70, 120, 120, 120]
    assert (counts.replicated.sum(axis=(2, 3)) == [70, 120, 120, 120]).all()


def test_a_reversed_scale_is_the_worst_fitted(study, quick_fit):
    table = study("sdt", "abcdef", n=240)
    table["rating"] = table["rating"].mask(table["participant"] == "d", 5 - table["rating"])
    assert plots.worst_fitted(quick_fit(table, "sdt"), 2).axes[0].get_title() == "d"


def test_every_panel_says_that_it_is_approximate(rivals):
    titles = [axes.get_title() for axes in plots.folded_x(rivals).axes]
    assert titles == ["sdt (approximate)", "wev (approximate)"]
    ranked = [label.get_text() for label in plots.comparison(rivals).axes[0].get_yticklabels()]
    assert ranked == titles[::-1]


def test_participants_are_in_rising_order(rivals):
    axes = plots.participants(rivals["wev"], ["k"]).axes[0]
    expected = rivals["wev"].participants().query("parameter == 'k'").sort_values("mean")
    np.testing.assert_allclose(dots(axes)[0][:, 1], expected["mean"], rtol=1e-6)
    assert [label.get_text() for label in axes.get_xticklabels()] == list(expected["participant"])


def test_dollars_in_a_name_are_not_mathematics(rivals):
    figure = plots.psychometric({r"$\oops^$": rivals["sdt"]})
    figure.savefig(io.BytesIO())
    assert figure.axes[0].get_title() == r"\$\oops^\$ (approximate)"


def test_sample_paths_go_on_from_a_bound_for_tau():
    lines = [
        line.get_xydata() for line in plots.sample_paths(theta=1.5, z=0.2, tau=0.4, n_paths=3).axes[0].lines
    ]
    paths = [line for line in lines if len(line) > 2]
    assert len(paths) == 6
    for first, second in zip(paths[::2], paths[1::2], strict=True):
        assert first[0, 1] == 0.2 and abs(first[-1, 1]) == 1.5 > np.abs(first[:-1, 1]).max()
        assert second[0] == pytest.approx(first[-1])
        assert second[-1, 0] - second[0, 0] == pytest.approx(0.4)


def test_what_cannot_be_drawn_is_refused(rivals):
    for draw, message in [
        (lambda: plots.quantile_probability(rivals), "response times"),
        (lambda: plots.effects(rivals), "formula"),
        (lambda: plots.participants(rivals, ["nois"]), "Did you mean 'noise'"),
        (lambda: plots.worst_fitted(rivals), "one fit"),
        (lambda: plots.psychometric("sdt.nc"), "Expected a fit"),
        (lambda: plots.sample_paths(z=2), "between"),
    ]:
        with pytest.raises(p2.InputError, match=message):
            draw()
