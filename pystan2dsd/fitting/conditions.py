"""Parameters at each level of a predictor, with the other predictors averaged over."""

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.design.what_if import levels_of, predictor_values
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.fitting.summaries import TYPICAL, group_summary, participant_summary
from pystan2dsd.sampling.draws import Draws


def by_level(design: Design, draws: Draws, column: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those of the median participant, and of each person at the levels that they had."""
    group, people = [], []
    for level in levels_of(design, column):
        at_level = posterior(design, draws, {column: level})
        typical = group_summary(design, at_level, with_diagnostics=False)
        typical = typical[typical["quantity"] == TYPICAL]
        group.append(typical.drop(columns="quantity").assign(level=level))
        had = design.trials.table["participant"][predictor_values(design)[column] == level]
        own = participant_summary(design, at_level[list(design.hierarchy.parameters)])
        people.append(own[np.isin(own["participant"], had.unique())].assign(level=level))
    return _level_first(pd.concat(group), 0), _level_first(
        pd.concat(people).sort_values("participant", kind="stable"), 1
    )


def _level_first(table: pd.DataFrame, position: int) -> pd.DataFrame:
    table.insert(position, "level", table.pop("level"))
    return table.reset_index(drop=True)
