"""A picture of the two stages, for teaching."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.plots.style import COLOURS, GREY, WIDTH, NotebookFigure, legend

_STEPS_PER_TYPICAL_DECISION = 500


def sample_paths(
    drift: float = 0.6,
    theta: float = 1.0,
    z: float = 0.0,
    tau: float = 0.5,
    g: Sequence[float] = (0.5, 1.2, 1.9),
    n_paths: int = 6,
    seed: int = 0,
) -> Figure:
    """Evidence drifts from z to a bound at ±theta, goes on for tau, and is rated by the criteria g."""
    if not (np.isfinite([drift, theta, tau]).all() and abs(z) < theta and tau > 0 and n_paths > 0):
        raise InputError("Sample paths need z between −theta and theta, and a positive tau and n_paths.")
    if not len(g) or (np.diff(g) <= 0).any():
        raise InputError("The criteria g must increase.")
    rng, step = np.random.default_rng(seed), theta**2 / _STEPS_PER_TYPICAL_DECISION
    figure = NotebookFigure((WIDTH, 4.6), layout="constrained")
    axes, *scales = figure.subplots(1, 3, sharey=True, width_ratios=[11, 1, 1])
    for _ in range(n_paths):
        first = _until_bound(drift, theta, z, step, rng)
        times = (len(first) - 1) * step + np.linspace(0, tau, 250)
        gains = rng.normal(drift * tau / 249, np.sqrt(tau / 249), 249)
        second, side = first[-1] + np.insert(gains.cumsum(), 0, 0), int(first[-1] < 0)
        axes.plot(np.arange(len(first)) * step, first, color=COLOURS[side], linewidth=0.7, alpha=0.4)
        axes.plot(times, second, color=COLOURS[side], linewidth=1.3)
        axes.plot(times[0], second[0], "o", color=COLOURS[side], markerfacecolor="white", zorder=4)
        for each, x in ((axes, times[-1]), (scales[side], 0.25)):
            each.plot(x, second[-1], "o", color=COLOURS[side], markeredgecolor="black", zorder=4)

    reach = max(*np.abs(axes.get_ylim()), np.abs(g).max() + 0.5, theta + 0.5)
    for bound in (-theta, theta):
        axes.axhline(bound, color="black", linewidth=1)
    axes.set_yticks([-theta, z, theta], ["−theta", "z", "+theta"])
    axes.set(xlabel="time (s)", ylabel="evidence for +1", xlim=(0, None), ylim=(-reach, reach))
    axes.spines[["top", "right"]].set_visible(False)
    edges = np.array([-reach, *g, reach])
    for scale, sign, colour in zip(scales, (1, -1), COLOURS, strict=False):
        for rating in range(1, len(edges)):
            low, high = sign * edges[rating - 1 : rating + 1]
            scale.axhspan(low, high, color=colour, alpha=0.45 * rating / len(edges), linewidth=0)
            scale.text(0.7, (low + high) / 2, str(rating), ha="center", va="center")
        scale.set(xlim=(0, 1), xticks=[], xlabel=f"rating\nafter {'+1' if sign > 0 else '−1'}")
        scale.tick_params(left=False)
        scale.spines[:].set_visible(False)
    handles = [
        Line2D([], [], color=GREY, linewidth=0.7, alpha=0.6),
        Line2D([], [], linestyle="", marker="o", color=GREY, markerfacecolor="white"),
        Line2D([], [], color=GREY, linewidth=1.6),
        Line2D([], [], linestyle="", marker="o", color=GREY, markeredgecolor="black"),
    ]
    legend(figure, handles, ["first stage", "choice", "second stage, lasting tau", "evidence that is rated"])
    return figure


def _until_bound(drift: float, theta: float, z: float, step: float, rng: np.random.Generator) -> Array:
    path = [z]
    while abs(path[-1]) < theta:
        path.append(path[-1] + rng.normal(drift * step, np.sqrt(step)))
    return np.clip(path, -theta, theta)
