"""Row filters such as `session == 1 and rt < 4`. The expression is parsed and walked, never run."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import pandas as pd

from pystan2dsd.data.cells import Cells, has_label, label_keys
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError

_ORDERINGS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_LONGEST = 20_000
_HELP = (
    "Compare columns with numbers or quoted text by ==, !=, <, <=, >, >=, in and not in, and join "
    "comparisons by and, or and not, as in: session == 1 and block in ['a', 'b']. "
    "Put `backticks` around a column name with spaces or punctuation."
)


def matching_rows(cells: Cells, expression: str, id_column: str | None) -> pd.Series:
    if not isinstance(expression, str) or len(expression) > _LONGEST:
        raise InputError(f"{option('where')} must be text of at most {_LONGEST:,} characters. {_HELP}")
    quoted: dict[str, str] = {}

    def placeholder(match: re.Match[str]) -> str:
        name = f"_column_{len(quoted)}"
        quoted[name] = match[1]
        return f" {name} "

    try:
        tree = ast.parse(re.sub(r"`([^`]+)`", placeholder, expression).strip(), mode="eval")
        return _Filter(cells, quoted, id_column).test(tree.body).fillna(False).astype(bool)
    except InputError as error:
        raise InputError(f"In {option('where')}: {error}") from None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f"{option('where')} cannot understand '{expression}'. {_HELP}") from None


class _Filter:
    """Tests give True, False or, where a needed cell is missing, NA, which `not` leaves NA."""

    def __init__(self, cells: Cells, quoted: dict[str, str], id_column: str | None) -> None:
        self.cells, self.quoted, self.id_column = cells, quoted, id_column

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
                return _ORDERINGS[type(op)](self.number(left), self.number(right))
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
            return self.cells.column(self.quoted.get(name, name))
        except InputError as error:
            raise InputError(f"{error} Text that is not a column's name needs quotes.") from None


def _constant(node: ast.expr) -> str | float:
    match node:
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
    raise SyntaxError
