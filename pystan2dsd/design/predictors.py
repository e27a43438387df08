"""From a formula and the trials to centred, scaled columns, and back to the predictors' own units."""

from itertools import product
from math import prod
from typing import NamedTuple

import formulaic
import numpy as np
import pandas as pd
from formulaic.parser.types import Factor as Lookup
from formulaic.parser.types import Term as Product

from pystan2dsd.data import Trials
from pystan2dsd.data.history import Lag
from pystan2dsd.data.options import check_limit
from pystan2dsd.data.order import Order
from pystan2dsd.design.formulas import Factor, Formula
from pystan2dsd.errors import InputError, listing, unknown
from pystan2dsd.maths import Array
from pystan2dsd.observations import RATING
from pystan2dsd.words import level_label, rounded

MAX_TERMS = 50
_FUNCTIONS = {"log": np.log, "abs": np.abs, "square": np.square}


class Change(NamedTuple):
    column: str
    label: str
    words: str
    start: object
    end: object


class Column(NamedTuple):
    """One centred and scaled column of a formula."""

    label: str
    values: Array
    source: tuple[str, int]
    """The formula's parameter, and the column's position there."""
    within: bool
    """Whether it changes within someone."""
    trialwise: bool
    """Whether it does so from trial to trial, and not only from block to block."""
    needs_slope: bool
    sloped: bool
    scale: float
    """One unit of `values`, in the predictor's own units."""
    words: str


def predictor(trials: Trials, name: str, formula: str, lags: dict[str, Lag]) -> pd.Series:
    """A column that a formula names. It must be complete, and vary."""
    s, columns = trials.table["stimulus"], trials.reading.columns
    available = {"stimulus": s, "strength": s.abs()} | dict(trials.predictors.items())
    if name in lags:
        available[name] = pd.Series(lags[name].observed, s.index)
    if name == columns.get("task"):
        raise InputError(
            f"'{formula}' has '{name}', but each task has its own parameters already. Remove it."
        )
    if name not in available:
        if name in columns.values() or name in trials.table:
            raise InputError(f"In '{formula}', '{name}' is an outcome or the id, not a predictor.")
        raise unknown("column", name, available)
    values = available[name]
    if name in lags and not values.count():
        raise InputError(f"In '{formula}', the data have no values for {name}.")
    if (missing := values.isna()).any():
        raise InputError(
            f"'{name}' is missing on {missing.sum():,} trials, of participants "
            f"{listing(trials.table['participant'][missing].unique())}. Fill it in, or leave those rows out with "
            "--where."
            + " The words null, NA and nan count as missing, so respell them if they are real."
            * (values.dtype != float)
        )
    if values.nunique() == 1:
        raise InputError(f"'{name}' is the same on every trial, so it has no effect to estimate. Remove it.")
    return values


class Predictors:
    """Averages give each participant the same weight, however many trials they have.

    With `varies`, the parameter differs between people, and so by default do the effects within them.
    """

    def __init__(self, formula: Formula, trials: Trials, varies: bool) -> None:
        self.formula = formula
        self._owner = trials.table["participant"]
        weight = 1 / self._owner.groupby(self._owner).transform("size").to_numpy()
        self.weight = weight / weight.sum()
        self._factors = formula.factors
        lagged = {factor.lagged for factor in self._factors if factor.lagged}
        self.lags = {
            lag.name: lag for name in sorted(lagged) for lag in [Lag(name, Order(trials), trials.reading)]
        }
        self.data = pd.DataFrame(
            {each.column: predictor(trials, each.column, formula.text, self.lags) for each in self._factors}
        )
        self._observed = {factor: self._transformed(factor, self.data) for factor in self._factors}
        self._levels = {
            factor: self._categories(factor) for factor in self._factors if self._is_category(factor)
        }
        # Counted before they are made, because crossing a few long categories makes millions.
        contrasts = {factor: len(levels) - 1 for factor, levels in self._levels.items()}
        widths = [prod(contrasts.get(factor, 1) for factor in term) for term in formula.terms]
        check_limit(sum(widths), MAX_TERMS, f"or more terms in '{formula.text}'")

        own_units = self._matrix(self.data, centred=False)
        self.names = [str(name) for name in own_units.columns[1:]]
        check_limit(len(self.names), MAX_TERMS, f"terms in '{formula.text}'")
        raw = own_units.to_numpy()[:, 1:]
        self._check_independent(raw)
        # Interactions are formed from centred numbers, so that no prior depends on where a scale has its 0.
        # A formula without its main effects means something else once centred, and is taken as written.
        for self._centred in (True, False):
            unscaled = self._matrix(self.data, self._centred).to_numpy()[:, 1:]
            self._mean, self.scale = self.weight @ unscaled, np.array([self.step(x) for x in unscaled.T])
            scaled = (unscaled - self._mean) / self.scale
            if self._solve_own_units(raw, scaled):
                break

        term_of = {
            i - 1: frozenset(each for each in self._factors if each.text in [f.expr for f in term.factors])
            for term, positions in own_units.model_spec.term_indices.items()
            for i in positions
        }
        within = pd.DataFrame(raw).groupby(self._owner.to_numpy()).nunique().gt(1).any().tolist()
        needing, trialwise = self._needing_slopes(), [name for name in self.data if self._is_trialwise(name)]
        sloped = needing * varies if formula.slopes is None else list(map(frozenset, formula.slopes))
        self.columns = []
        for i, name in enumerate(self.names):
            if formula.slopes and term_of[i] in sloped and not within[i]:
                raise InputError(
                    f"In '{formula.text}', {name} never changes within a participant, so it cannot have a "
                    "slope for each. Remove it from the brackets."
                )
            column = Column(
                name,
                scaled[:, i],
                source=(formula.parameter, i),
                within=within[i],
                trialwise=within[i] and any(factor.column in trialwise for factor in term_of[i]),
                needs_slope=within[i] and term_of[i] in needing,
                sloped=within[i] and term_of[i] in sloped,
                scale=self.scale[i],
                words=self._words(name),
            )
            self.columns.append(column)

    def changes_within(self, column: str) -> bool:
        return bool(self.data[column].groupby(self._owner).nunique().gt(1).any())

    def _needing_slopes(self) -> list[frozenset[Factor]]:
        """One term for each way of changing within people. A slope on condition also serves condition:group."""
        found: dict[frozenset[Factor], frozenset[Factor]] = {}
        changing = {factor for factor in self._factors if self.changes_within(factor.column)}
        for term in map(frozenset, sorted(self.formula.terms, key=len)):
            if term & changing:
                found.setdefault(term & changing, term)
        return list(found.values())

    def _is_trialwise(self, column: str) -> bool:
        """In the file's order, blocks change value far less often than a shuffle of them would."""
        codes = pd.Series(pd.factorize(self.data[column])[0], self.data.index)
        changes = codes.groupby(self._owner).diff().fillna(0).ne(0).sum()
        counts = codes.groupby(self._owner).value_counts()
        by_chance = len(codes) - (counts**2 / counts.groupby(level=0).transform("sum")).sum()
        return bool(changes > by_chance / 3)

    def step(self, values: Array) -> float:
        """A typical change: the gap between two values, or else an SD."""
        if len(np.unique(values)) == 2:
            return float(np.ptp(values))
        return float(np.sqrt(self.weight @ (values - self.weight @ values) ** 2))

    def contrasts(self) -> list[tuple[Change, ...]]:
        """Each predictor's own, then those of each interaction, which have a change for each of its predictors."""
        crossed = [tuple(dict.fromkeys(factor.column for factor in term)) for term in self.formula.terms]
        distinct = {frozenset(columns): columns for columns in [*zip(self.data), *crossed]}
        return [changes for columns in distinct.values() for changes in product(*map(self._changes, columns))]

    def _changes(self, column: str) -> list[Change]:
        values, lag = self.data[column], self.lags.get(column)
        if lag and lag.labels:
            (start, a), (end, b) = lag.labels.items()
            return [Change(column, f"{b} − {a}", f"{column}: {b} against {a}", start, end)]
        if lag and lag.outcome == RATING.column:
            return [
                Change(column, "+1 level", f"{column}: one level above the person's mean so far", 0.0, 1.0)
            ]
        levels = [own for factor, own in self._levels.items() if factor.column == column]
        if levels or values.nunique() == 2:
            first, *others = levels[0] if levels else sorted(values.unique())
            pairs = [(other, level_label(other), level_label(first)) for other in others]
            return [
                Change(column, f"{b} − {a}", f"{column}: {b} against {a}", first, other)
                for other, b, a in pairs
            ]
        mean, sd = self.weight @ values, self.step(values.to_numpy())
        centre, step = rounded([mean, sd], sd)
        words = f"{column}: 1 SD ({step}) above its mean of {centre}"
        return [Change(column, f"+1 SD ({step}) from the mean ({centre})", words, mean, mean + sd)]

    def _words(self, name: str) -> str:
        """For a column of the matrix, whose own name has a level as in group[T.b]."""
        for factor, (first, *others) in self._levels.items():
            for level in map(level_label, others):
                name = name.replace(
                    f"{factor.text}[T.{level}]", f"{factor.column} ({level} against {level_label(first)})"
                )
                name = name.replace(f"{factor.text}[{level}]", f"{factor.column} ({level})")
        return name

    def has_categories(self, column: str) -> bool:
        return any(factor.column == column for factor in self._levels)

    def levels(self, column: str) -> list[object]:
        """Empty for a predictor that is a number with more than two values."""
        changes = self._changes(column)
        is_category = column not in self.lags and (
            self.data[column].nunique() == 2 or self.has_categories(column)
        )
        return [changes[0].start, *(change.end for change in changes)] * is_category

    def columns_of(self, data: pd.DataFrame) -> Array:
        """The centred and scaled columns, for any trials."""
        return (self._matrix(data, self._centred).to_numpy()[:, 1:] - self._mean) / self.scale

    def average_with(self, setting: dict[str, object]) -> Array:
        """The average of each column had every trial had this setting."""
        return self.weight @ self.columns_of(self.data.assign(**setting))

    def _is_category(self, factor: Factor) -> bool:
        return factor.transform == "category" or not pd.api.types.is_numeric_dtype(self.data[factor.column])

    def _categories(self, factor: Factor) -> list[object]:
        levels = list(pd.Categorical(self.data[factor.column]).remove_unused_categories().categories)
        if len(levels) > MAX_TERMS:
            raise InputError(
                f"'{factor.column}' is read as {len(levels):,} categories ({listing(levels, 4)}), and the limit "
                f"is {MAX_TERMS}. If it is a number, declare the cells that are not with --missing."
            )
        if factor.reference and factor.reference not in map(level_label, levels):
            raise unknown(f"level of {factor.column}", factor.reference, map(level_label, levels))
        return sorted(levels, key=lambda level: level_label(level) != factor.reference)

    def _transformed(self, factor: Factor, data: pd.DataFrame) -> pd.Series:
        values = data[factor.column]
        if factor.transform in ("", "category"):
            return values
        if self._is_category(factor) or (factor.transform == "log" and (values <= 0).any()):
            kind = "positive numbers" if factor.transform == "log" else "numbers"
            raise InputError(f"{factor.text} needs {kind} in every row of '{factor.column}'.")
        if factor.transform == "scale":
            observed = self.data[factor.column].to_numpy()
            return (values - self.weight @ observed) / np.sqrt(np.cov(observed, aweights=self.weight, ddof=0))
        return _FUNCTIONS[factor.transform](values)

    def _matrix(self, data: pd.DataFrame, centred: bool) -> pd.DataFrame:
        frame = {}
        for factor in self._factors:
            values = self._transformed(factor, data)
            if levels := self._levels.get(factor):
                frame[factor.text] = pd.Categorical(values, levels).rename_categories(level_label)
            else:
                frame[factor.text] = values.to_numpy(float) - centred * (self.weight @ self._observed[factor])
        products = [
            Product([Lookup(each.text, eval_method="lookup") for each in term]) for term in self.formula.terms
        ]
        terms = formulaic.SimpleFormula([Product([Lookup("1", eval_method="literal")]), *products])
        return terms.get_model_matrix(pd.DataFrame(frame), context={})

    def _check_independent(self, raw: Array) -> None:
        centred = raw - raw.mean(axis=0)
        unexplained = np.zeros(len(self.names))
        diagonal = np.abs(np.diag(np.linalg.qr(centred, mode="r")))
        unexplained[: len(diagonal)] = diagonal
        for index in np.flatnonzero(unexplained <= 1e-7 * np.linalg.norm(centred, axis=0)):
            raise InputError(
                f"'{self.formula.text}' is collinear: {self.names[index]} follows from "
                f"{listing(['the intercept', *self.names[:index]])}. Remove one of them."
            )

    def _solve_own_units(self, raw: Array, scaled: Array) -> bool:
        """Finds `to_own_units`, such that scaled @ b = [1, raw] @ (to_own_units @ b), if there is one."""
        mean, sd = self.weight @ raw, raw.std(axis=0)
        standard = (raw - mean) / sd
        solution = np.linalg.lstsq(standard, scaled)[0]
        slopes = solution / sd[:, None]
        self.to_own_units = np.vstack([-mean @ slopes, slopes])
        return bool(np.allclose(standard @ solution, scaled, atol=1e-6))
