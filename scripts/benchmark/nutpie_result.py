"""What the table needs of a peer's fit by nutpie."""

from importlib.metadata import version
from typing import Any

import arviz
from worker import Folders, Result


def summarised(draws: Any, population: list[str], package: str, folders: Folders) -> Result:
    summary = arviz.summary(draws, var_names=population, round_to="none")
    summary.to_csv(folders.work / "population.csv")
    return {
        "version": f"{version(package)} with nutpie {version('nutpie')}",
        "chains": draws.posterior.sizes["chain"],
        "smallest_ess": float(summary["ess_bulk"].min()),
        "largest_rhat": float(summary["r_hat"].max()),
        "divergences": int(draws.sample_stats["diverging"].sum()),
    }
