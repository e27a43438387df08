"""Items that are crossed with people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import QUICK, ROUGH

import pystan2dsd as p2

FORMULA = "k ~ category + (1 | word)"
EFFECTS = np.random.default_rng(0).normal(0, 0.6, 40)


@pytest.fixture(scope="module")
def table():
    rng, (person, word) = np.random.default_rng(1), np.divmod(np.arange(30 * 120), 120)
    layout = pd.DataFrame(
        {"participant": person, "word": word % 40, "stimulus": rng.choice([-1, 1], len(person))}
    )
    layout["category"] = np.where(layout["word"] % 2, "rare", "common")
    return p2.simulate(layout, "sdt", seed=2, k=0.8 * np.exp(EFFECTS[layout["word"]]), g=[0.4, 0.9, 1.5])


@pytest.fixture(scope="module")
def fit(table):
    return p2.fit(table, "sdt", formulas=[FORMULA], **ROUGH)


def test_nuts_recovers_the_items_and_widens_their_categorys_interval(table, fit):
    sampled = p2.fit(table, "sdt", formulas=[FORMULA], adjust="none", **QUICK | {"draws": 150})
    for each in (sampled, fit):
        summary = each.summary()
        assert (
            summary.loc["k_item_sd[word]", "lower"] < EFFECTS.std() < summary.loc["k_item_sd[word]", "upper"]
        )
        assert np.corrcoef(each.items()["mean"], EFFECTS)[0, 1] > 0.9
        # That of a difference between two means of 20 items.
        assert summary.loc["k_coef[category[T.rare]]", "sd"] == pytest.approx(
            EFFECTS.std() * np.sqrt(2 / 20), rel=0.3
        )


def test_items_are_not_spread_and_are_no_coefficients(table):
    many = table.assign(word=np.arange(len(table)) % 900)
    design, without = (p2.build(many, "sdt", formulas=[text]) for text in (FORMULA, "k ~ category"))
    assert [term.name for term in design.terms] == [term.name for term in without.terms]
    assert (design.varying, len(design.items)) == (without.varying, 900)
    assert [each.parameter for each in design.items.groupings] == ["k"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("k ~ category + (1 | copy)", "'copy' have the same levels as 'category'"),
        ("k ~ (1 | person)", "'person' have the same levels as 'participant'"),
        ("k ~ (1 | gappy)", "'gappy' is missing on 1 trials"),
        ("k ~ category + (category | word)", r"write \(1 \| word\)"),
        ("k ~ (1 | wrod)", "Did you mean 'word'"),
    ],
)
def test_what_cannot_be_items_is_named(table, formula, message):
    more = {"copy": table["category"].str.upper(), "person": table["participant"] + 100}
    with pytest.raises(p2.InputError, match=message):
        p2.build(table.assign(**more, gappy=table["word"].mask(table.index == 3)), "sdt", formulas=[formula])


def test_the_verdict_names_an_item_on_which_the_chains_disagree(table):
    fit = p2.fit(table.query("participant < 4"), "sdt", formulas=["k ~ (1 | word)"], **QUICK | {"draws": 100})
    fit.draws.item[0, :, 7] += 5
    verdict = replace(fit).convergence
    assert verdict.stuck == ["word 7"] and "disagree on items word 7" in str(verdict)


def test_replicates_follow_known_items_and_draw_new_ones(fit):
    hard, easy = fit.items().sort_values("mean")["item"].iloc[[0, -1]]
    new = pd.DataFrame(
        {"participant": 0, "word": np.repeat([hard, easy, "unseen"], 300), "stimulus": 1, "category": "rare"}
    )
    accuracy = (fit.predict(100, new=new)["response"].reshape(100, 3, -1) > 0).mean(axis=2)
    assert accuracy[:, 0].mean() < 0.7 < 0.95 < accuracy[:, 1].mean()
    assert accuracy[:, 2].std() > 1.5 * accuracy[:, :2].std(axis=0).max()


def test_saving_comparing_recovering_and_reporting(table, fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal((loaded := p2.load(tmp_path / "fit.nc")).items(), fit.items())
    comparison = p2.compare(
        {"items": loaded, "none": p2.fit(table, "sdt", formulas=["k ~ category"], **ROUGH)}
    )
    assert comparison.table.set_index("model").loc["none", "elpd_diff"] < -100
    assert any("take the items' effects as known" in warning for warning in comparison.warnings)
    recovered = p2.recover(loaded, datasets=1, cores=1, progress=False).parameters.set_index("parameter")
    assert recovered.loc["k_item", "correlation"] > 0.85
    p2.report(loaded, tmp_path / "report.html")
    assert "Differences between items" in (tmp_path / "report.html").read_text(encoding="utf-8")
