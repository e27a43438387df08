"""The signs that a file was shuffled or sorted, and so has lost the order in which its trials were run."""

import re

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import name_key
from pystan2dsd.data.history import outcome_of
from pystan2dsd.data.options import option
from pystan2dsd.data.order import Order
from pystan2dsd.data.trials import Reading
from pystan2dsd.errors import InputError

_BLOCKS = "(block|session|run|day)(n|nr|no|num|number|id)?"
_MOST_LATE = 0.25
"""The share of a counter's numbers that may first appear after a higher one, as they do where rows were deleted."""
_MOST_CHANGES = 0.4
"""The share of trials on which a new block may begin."""
_NEEDED = "This model needs each person's trials in the order in which they were run"


def check_order(order: Order, reading: Reading, *, learns: bool, has_lags: bool) -> None:
    if "order" in (options := reading.options or {}):
        return
    names = [name for name in order.predictors if re.fullmatch(_BLOCKS, name_key(name))]
    blocks = order.predictors[[name for name in names if name not in options.get("ignore", [])]]
    person, chain = (pd.Series(each, order.table.index) for each in (order.person, order.chain))
    answered = order.table["response"].notna()
    if order.counters and all(
        _share_misplaced(order.predictors[name][answered].dropna(), chain, blocks) > _MOST_LATE
        for name in order.counters
    ):
        raise _refusal(order.counters[0])
    for name, values in blocks.items():
        known = values.dropna()
        if known.ne(known.groupby(person if has_lags else chain).shift()).mean() > _MOST_CHANGES:
            raise _refusal(name)
        # The order of whole blocks matters only where values are carried from one to the next.
        if learns and known.dtype == float and _late(known, chain).any():
            raise _refusal(name, f" If each of its levels has new options, add it to {option('context')}.")
    if order.counters:
        return
    shown = (
        {"reward": outcome_of(order.table, "reward")}
        if learns
        else {"stimulus": np.sign(order.table["stimulus"])}
    )
    for name, values in order.table.filter(["response", "rating", "rt"]).assign(**shown).items():
        if _is_sorted(values.dropna(), person, 4 if name in ("rating", "rt") else 1):
            raise InputError(
                f"{_NEEDED}, and these seem to be sorted by {name}. Name the columns that give their order with "
                f"{option('order')}."
            )


def _refusal(column: object, more: str = "") -> InputError:
    return InputError(
        f"{_NEEDED}, and column '{column}' shows that they are not. Name the columns that sort them with "
        f"{option('order')}, such as the block and the trial. If it says nothing of the order, set it aside with "
        f"{option('ignore')}.{more}"
    )


def _share_misplaced(counter: pd.Series, chain: pd.Series, blocks: pd.DataFrame) -> float:
    """Sorting by a counter that starts again in each block leaves its numbers in runs."""
    block = chain.groupby([chain, *(values for _, values in blocks.items())], dropna=False).ngroup()
    return max(_late(counter, block).mean(), counter.groupby(chain).diff().eq(0).mean())


def _late(values: pd.Series, group: pd.Series) -> pd.Series:
    """For each number in each group, whether it first appears after a higher one."""
    own = pd.DataFrame({"group": group[values.index], "value": values}).drop_duplicates()
    return own["value"].lt(own.groupby("group")["value"].cummax())


def _is_sorted(values: pd.Series, person: pd.Series, most_turns: int) -> bool:
    """Sorting by the stimulus and the response first would leave a few runs."""
    steps = values.groupby(person).diff()
    rises, falls = (each.groupby(person).sum() for each in (steps > 0, steps < 0))
    judged = (steps.groupby(person).size() >= 30) & (rises + falls > 0)
    return bool(judged.any() and np.minimum(rises, falls)[judged].le(most_turns).mean() > 0.9)
