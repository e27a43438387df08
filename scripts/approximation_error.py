"""How far the approximate method lands from saved NUTS fits, in their posterior SDs.

python scripts/approximation_error.py FIT.nc...
"""

import sys

import pystan2dsd as p2
from pystan2dsd.fitting import fit_design
from pystan2dsd.sampling.settings import Settings

print("| Fit | Seconds | Population's error: median, largest | Ratio of SDs: least, median ", end="")
print("| People's error: median, 95th percentile |")
print("|---|--:|--:|--:|--:|")
for path in sys.argv[1:]:
    exact = p2.load(path)
    rough = fit_design(exact.design, Settings.take_from({"method": "approximate", "seed": 1}))
    population, people = (
        ((ours["mean"] - theirs["mean"]) / theirs["sd"]).abs()
        for ours, theirs in ((rough.summary(), exact.summary()), (rough.participants(), exact.participants()))
    )
    ratio = rough.summary()["sd"] / exact.summary()["sd"]
    cells = [
        f"`{exact.name}`, {len(exact.design.participants)} people, {len(exact.trials):,} trials",
        f"{rough.record['seconds']:.1f}",
        f"{population.median():.2f}, {population.max():.2f}",
        f"{ratio.min():.2f}, {ratio.median():.2f}",
        f"{people.median():.2f}, {people.quantile(0.95):.2f}",
    ]
    print(f"| {' | '.join(cells)} |")
