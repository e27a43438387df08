"""Row filters such as `session == 1 and rt < 4`, and new columns such as `dv = right - left`.

An expression is parsed and walked, never run.
"""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, has_label, label_keys, name_key, to_numbers, to_text
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError

_ORDERINGS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_ARITHMETIC = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS = {"abs": np.abs, "sign": np.sign, "sqrt": np.sqrt, "log": np.log, "exp": np.exp}
_LONGEST = 20_000
_FILTER_HELP = (
    "Compare columns with numbers or quoted text by ==, !=, <, <=, >, >=, in and not in, and join "
    "comparisons by and, or and not, as in: session == 1 and block in ['a', 'b']."
)
_COMPUTE_HELP = (
    f"Write NAME = EXPRESSION with columns, numbers, +, -, *, /, ** and {', '.join(_FUNCTIONS)}, as in: "
    "dv = right - left."
)


def matching_rows(
    cells: Cells, keyword: str, expression: str, id_column: str | None
) -> tuple[pd.Series, dict[str, list[float]]]:
    """The rows that pass the filter of the option `keyword`, and the columns that it looks at.

    Each column comes with the numbers that it is compared with by size.
    """
    with _understanding(keyword, expression, _FILTER_HELP):
        tree, quoted = _parsed(expression)
        walker = _Filter(cells, quoted, id_column)
        found = walker.test(tree).fillna(False).astype(bool)
    if not found.any():
        raise InputError(f"No row passes {option(keyword)}: {expression}")
    return found, walker.used


def with_computed(cells: Cells, definitions: Sequence[str], id_column: str | None) -> tuple[Cells, set[str]]:
    """The cells with the new columns, and the columns that must hold numbers in the rows that are trials."""
    numeric: set[str] = set()
    for definition in definitions:
        name, _, expression = str(definition).partition("=")
        with _understanding("compute", definition, _COMPUTE_HELP), np.errstate(all="ignore"):
            if not name_key(name := name.strip("` ")):
                raise SyntaxError
            if name_key(name) in map(name_key, cells.text):
                raise InputError(f"There is a column '{name}' already. Choose a new name.")
            tree, quoted = _parsed(expression)
            walker = _Arithmetic(cells, quoted, id_column)
            values = pd.Series(walker.value(tree), cells.text.index, dtype=float)
        numeric |= walker.numeric
        # Text, so that a division by zero is refused like any other cell that is no number.
        text = to_text(values + 0.0).mask(walker.complete & values.isna(), "not a number")
        cells = replace(cells, text=pd.concat([cells.text, text.rename(name)], axis=1))
        cells.notes.append(f"Column '{name}' was computed as {expression.strip()}.")
        numeric.add(name)
    return cells, numeric


@contextmanager
def _understanding(keyword: str, expression: str, advice: str) -> Iterator[None]:
    if len(str(expression)) > _LONGEST:
        raise InputError(f"{option(keyword)} must be text of at most {_LONGEST:,} characters.")
    try:
        yield
    except InputError as error:
        raise InputError(f"In {option(keyword)}: {error}") from None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(
            f"{option(keyword)} cannot understand '{expression}'. {advice} "
            "Put `backticks` around a column name with spaces or punctuation."
        ) from None


def _parsed(expression: str) -> tuple[ast.expr, dict[str, str]]:
    """The tree, and the column that each placeholder for a name in backticks stands for."""
    quoted: dict[str, str] = {}

    def placeholder(match: re.Match[str]) -> str:
        name = f"_column_{len(quoted)}"
        quoted[name] = match[1]
        return f" {name} "

    return ast.parse(re.sub(r"`([^`]+)`", placeholder, expression).strip(), mode="eval").body, quoted


class _Filter:
    """Tests give True, False or, where a needed cell is missing, NA, which `not` leaves NA."""

    def __init__(self, cells: Cells, quoted: dict[str, str], id_column: str | None) -> None:
        self.cells, self.quoted, self.id_column = cells, quoted, id_column
        self.used: dict[str, list[float]] = {}

    def test(self, node: ast.expr) -> pd.Series:
        match node:
            case ast.BoolOp(op, parts):
                return reduce(
                    operator.and_ if isinstance(op, ast.And) else operator.or_, map(self.test, parts)
                )
            case ast.UnaryOp(ast.Not(), operand):
                return ~self.test(operand)
            case ast.Compare(first, ops, others):
                return reduce(operator.and_, map(self.compare, [first, *others], ops, others))
        raise SyntaxError

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> pd.Series:
        if self.column(left) is None and self.column(right) is None:
            raise SyntaxError
        match op, right:
            case (ast.Eq() | ast.NotEq(), _):
                found = self.equal(left, right)
            case (ast.In() | ast.NotIn(), ast.List(items) | ast.Tuple(items) | ast.Set(items)) if items:
                found = reduce(operator.or_, (self.equal(left, item) for item in items))
            case _ if type(op) in _ORDERINGS:
                sides = [self.number(left), self.number(right)]
                for column in filter(None, map(self.column, (left, right))):
                    self.used[column] += [side for side in sides if isinstance(side, float)]
                return _ORDERINGS[type(op)](*sides)
            case _:
                raise SyntaxError
        return (~found if isinstance(op, ast.NotEq | ast.NotIn) else found).astype("boolean")

    def equal(self, left: ast.expr, right: ast.expr) -> pd.Series:
        column, other = self.column(left), self.column(right)
        if column is None:
            return self.equal(right, left)
        text = self.cells.text[column]
        if other is not None:
            return label_keys(text) == label_keys(self.cells.text[other])
        value = _constant(right)
        if isinstance(value, str) and column == self.id_column:
            found = text == value
        else:
            found = has_label(
                text, [str(value), str(int(value))] if isinstance(value, bool) else [str(value)]
            )
        if not found.any():
            self.cells.notes.append(
                f"The row filter mentions {value!r}, which column '{column}' never holds."
            )
        return found

    def number(self, node: ast.expr) -> pd.Series | float:
        if (column := self.column(node)) is not None:
            return self.cells.numbers(column).astype("Float64")
        value = _constant(node)
        if isinstance(value, str):
            raise InputError(f"Only numbers can be compared by size, and '{value}' is text.")
        return float(value)

    def column(self, node: ast.expr) -> str | None:
        name = ast.unparse(node)
        if not re.fullmatch(r"\w+(\.\w+)*", name) or isinstance(node, ast.Constant):
            return None
        try:
            column = self.cells.column(self.quoted.get(name, name))
        except InputError as error:
            raise InputError(f"{error} Text that is not a column's name needs quotes.") from None
        self.used.setdefault(column, [])
        return column


class _Arithmetic(_Filter):
    """Text counts as missing here, because rows that are no trials may hold anything."""

    def __init__(self, cells: Cells, quoted: dict[str, str], id_column: str | None) -> None:
        super().__init__(cells, quoted, id_column)
        self.numeric: set[str] = set()
        self.complete = pd.Series(True, cells.text.index)
        """Rows that lack no input, so that a missing result is the arithmetic's fault."""

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.value(left), self.value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.value(operand)
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](self.value(argument))
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                # An unanswered trial is neither equal nor unequal to the right answer.
                passed = (test := _Filter(self.cells, self.quoted, self.id_column)).test(node)
                blanks = [self.cells.filled(column).isna() for column in test.used]
                return self._input(passed.astype("Float64").astype(float).mask(reduce(operator.or_, blanks)))
        if (column := self.column(node)) is None:
            raise SyntaxError
        self.numeric.add(column)
        return self._input(to_numbers(self.cells.filled(column)))

    def _input(self, values: pd.Series) -> pd.Series:
        self.complete &= values.notna()
        return values


def _constant(node: ast.expr) -> str | float:
    match node:
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
    raise SyntaxError
