import numpy as np
import pandas as pd
from calibration import POINTS, RANKED_DRAWS, Uniformity, replicate
from scipy.special import ndtr


def test_uniform_ranks_leave_the_band_about_as_often_as_it_allows():
    rng = np.random.default_rng(1)
    band = Uniformity.of(pd.DataFrame(rng.integers(0, RANKED_DRAWS + 1, (100, 5))))
    ranks = rng.integers(0, RANKED_DRAWS + 1, (3000, 5, 100, 1))
    excess = (ranks < np.arange(5, 100, 5)).mean(axis=2) - POINTS
    assert 0.03 < ((excess < band.lower) | (excess > band.upper)).any(axis=(1, 2)).mean() < 0.062


def test_biased_narrow_and_wide_posteriors_leave_the_band():
    error = np.random.default_rng(1).normal(size=200)
    shares = {"right": error, "biased": error + 0.5, "narrow": error * 2, "wide": error / 2}
    check = Uniformity.of(np.floor(ndtr(pd.DataFrame(shares)) * 99.999))
    assert check.outside == ["biased", "narrow", "wide"]
    assert list(check.p_values.index[check.p_values < 0.05 / 4]) == check.outside


def test_a_likelihood_that_counts_trials_many_times_puts_the_truth_in_the_tails():
    job = {"model": "sdt", "options": {}, "people": 3, "trials": 60}
    job["sampler"] = {"method": "approximate", "draws": 100}

    def share_in_the_tails(weight):
        ranks = pd.DataFrame([replicate(job | {"weight": weight}, seed)["ranks"] for seed in range(5)])
        return (np.abs(ranks.filter(like="one person") - RANKED_DRAWS / 2) > 45).mean(axis=None)

    assert share_in_the_tails(1) < 0.3 < share_in_the_tails(50)
