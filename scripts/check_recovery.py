"""Two simulated studies fitted with default settings, printed beside their truth.

python scripts/check_recovery.py
"""

import numpy as np
import pandas as pd

import pystan2dsd as p2


def stimuli(people: int, trials: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    person = np.repeat(np.arange(people), trials)
    stimulus = rng.choice([-1.6, -1.0, -0.4, 0.4, 1.0, 1.6], len(person))
    return pd.DataFrame({"participant": person, "stimulus": stimulus}), person


def show(fit: p2.Fit, truth: dict[str, float]) -> None:
    table = fit.summary().loc[list(truth), ["mean", "lower", "upper"]].assign(truth=truth.values())
    print(fit.convergence, table.round(3), sep="\n", end="\n\n", flush=True)


def collapsing_bound() -> None:
    rng, medians = np.random.default_rng(1), {"k": 1.2, "theta": 1.3, "omega": 0.6, "t0": 0.3}
    table, person = stimuli(12, 300, rng)
    own = {name: median * np.exp(rng.normal(0, 0.15, 12))[person] for name, median in medians.items()}
    trials = p2.simulate(table, "ddm", seed=1, bound="exponential", contaminant=0.03, **own)
    fit = p2.fit(trials, "ddm", bound="exponential", seed=1)
    show(fit, {f"{name}_group": median for name, median in (medians | {"contaminant": 0.03}).items()})


def effect_on_tau() -> None:
    rng = np.random.default_rng(2)
    table, person = stimuli(150, 160, rng)
    anxiety, unrelated, k_noise, tau_noise = rng.standard_normal((4, 150))[:, person]
    k, tau = 0.7 * np.exp(0.2 * k_noise), 0.5 * np.exp(-0.4 * anxiety + 0.2 * tau_noise)
    table = table.assign(anxiety=anxiety, unrelated=unrelated)
    trials = p2.simulate(table, "2dsd", seed=2, k=k, tau=tau, g=[0.7, 1.2, 1.7])
    fit = p2.fit(trials, "2dsd", formulas=["tau ~ anxiety + unrelated"], seed=1)
    show(fit, {"tau_coef[anxiety]": -0.4, "tau_coef[unrelated]": 0})


if __name__ == "__main__":
    collapsing_bound()
    effect_on_tau()
