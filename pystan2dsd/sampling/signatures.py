"""A model's Stan functions, and the calls to them. Each argument is filled by its name."""

import re
from textwrap import dedent
from typing import NamedTuple

from pystan2dsd.errors import InputError, unknown
from pystan2dsd.models.base import Model
from pystan2dsd.models.curve import CURVE
from pystan2dsd.models.rules import RULES, Rule
from pystan2dsd.observations import RATING_TIME, TIME

TRIAL_DATA = ("s", "r", "rating", "L", "rt", "confidence_rt")
_ALL_ROWS = ("count", "contaminant_density", "trial_raw")
_OF_AN_OPTION = {"value": "learnt_value[lesson_option[t, o]]"} | {
    name: f"lesson_{name}[t, o]" for name in ("outcome", "shown", "chosen")
}
_CURVE = [each.name for each in CURVE]
_COMMENT = re.compile(r"//.*?$|/\*.*?\*/", re.DOTALL | re.MULTILINE)
_FUNCTION = re.compile(r"^\s*(?:real|vector)\s+(\w+)\s*\(([^()]*)\)\s*\{", re.MULTILINE)
_ARGUMENT = re.compile(r"(?:data )?(real|int|vector|array ?\[ ?\] int) (\w+)")
_FOR_KERNELS = ("data array[] vector observed", "matrix edges", "array[,] int edge_at")
"""Arguments of other types, which the program declares itself."""


class Function(NamedTuple):
    name: str
    arguments: dict[str, str]
    """Each one's type."""


def functions_in(code: str, ending: str) -> list[Function]:
    """Those whose names end in this regular expression."""
    found = []
    for name, listed in _FUNCTION.findall(_COMMENT.sub("", code)):
        if re.search(f"{ending}$", name):
            texts = [" ".join(text.split()) for text in re.split(r",(?! ?\])", listed) if text.strip()]
            if odd := [text for text in texts if not (_ARGUMENT.fullmatch(text) or text in _FOR_KERNELS)]:
                raise InputError(f"In {name}, '{odd[0]}' must be a real, an int, a vector or an array[] int.")
            found.append(Function(name, {text.split()[-1]: _ARGUMENT.sub(r"\1", text) for text in texts}))
    return found


def stan_pieces(model: Model | Rule) -> list[str]:
    return [dedent(piece).strip() for piece in ([model.stan] if isinstance(model.stan, str) else model.stan)]


def option_flags(model: Model) -> dict[str, int]:
    """Such as bound_linear, which is 1 if the option `bound` is "linear"."""
    return {
        re.sub(r"\W", "_", f"{option.name}_{value}"): int(model.options[option.name] == value)
        for option in model.choices
        for value in option.values
    }


class Calls:
    """What stan/program.stan.jinja needs of one model. There, n counts rows and i patterns.

    `accelerated` is Stan code in which NAME_sum may stand in for NAME_log_likelihood, and NAME_answered_fast for
    NAME_answered. With `in_parts`, the rows from `from` to `to` are scored at a time, and their patterns run from
    `first` to `last`. With `may_learn`, the program has rules of learning.
    """

    def __init__(self, model: Model, accelerated: str, in_parts: bool, may_learn: bool) -> None:
        self._model, self._in_parts, code = model, in_parts, "\n".join(stan_pieces(model))
        self._may_learn = may_learn
        self._names = [each.name for each in model.all_parameters if each.name != model.omission]
        self.title, self.contaminant = model.title, model.contaminant
        self.flag = "is_" + model.name.replace("-", "_")
        self.lowest = "0" if model.positive_criteria else "-1e10"
        self.arguments: dict[str, str] = {}
        self.constants: dict[str, str] = {}
        """The arguments that are neither trials nor parameters, with their types."""

        if len(found := functions_in(code, "_log_likelihood")) != 1:
            raise InputError(
                f"The Stan code of {model.name} needs one function like `real NAME_log_likelihood(real s, ...)`, at "
                f"the start of a line, and has {len(found)}."
            )
        function, *_ = (
            functions_in(accelerated, "^" + found[0].name.replace("_log_likelihood", "_sum")) or found
        )
        self.takes_all_rows = "count" in function.arguments
        self.likelihood = self._call(function, self._all_rows() if self.takes_all_rows else self._one_row())
        self.slipped = (
            self._call(function, self._one_row(True)) if model.slip and not self.takes_all_rows else ""
        )

        self.timed, self.delay = (
            TIME in model.outcomes,
            " + ".join(f"{name}[i]" for name in model.delays) or "0",
        )
        self.answered = ""
        for each in functions_in(code, "_answered")[: self.timed]:
            fast, *_ = functions_in(accelerated, f"^{each.name}_fast") or [each]
            self.answered = self._call(fast, self._terms())
        unrated = {"rating": "0", "low": self.lowest, "high": "1e10"}
        unrated |= {"confidence_rt": "0"} if RATING_TIME in model.outcomes else {}
        at_node = self._one_row() | unrated | {"r": "term_r[t]", "rt": "node_rt"}
        self.at_node = "" if self.takes_all_rows else self._call(function, at_node)

        by_pattern = self._by_pattern("[i]")
        self.natural = {
            each.name.rpartition("_natural_")[2]: self._call(each, by_pattern)
            for each in functions_in(code, f"_natural_({'|'.join(self._names)})")
        }
        centre, unit = (self._optional(code, f"_criteria_{part}", by_pattern) for part in ("centre", "unit"))
        self.criteria_frame = (centre or "0", unit or "1") if centre or unit else None
        self.eta = self._optional(code, "_eta", self._all_rows()) if self.takes_all_rows else ""
        self.ridge_features = ""
        for each in functions_in(code, "_ridge_features"):
            leading = [f"leading[j, {position}]" for position, _ in enumerate(each.arguments, 1)]
            self.ridge_features = f"{each.name}({', '.join(leading)})"
        used = (*self.arguments, *self.natural, *model.delays, model.contaminant, model.slip)
        self.parameters = [name for name in self._names if name in used]

    def runs_like(self, other: "Calls") -> bool:
        """Whether one block of the program serves both."""
        own = ("title", "flag", "_model")
        return all(value == vars(other)[name] for name, value in vars(self).items() if name not in own)

    def check_constants(self, supplied: dict[str, object]) -> None:
        for name in self.constants.keys() - supplied.keys():
            known = [*(name for name in self._one_row() if not name.endswith("_column")), *supplied]
            raise unknown(f"value for the Stan function of {self._model.name} to take as", name, known)

    def _by_pattern(self, index: str) -> dict[str, str]:
        values = {name: name + index for name in (*self._names, *_CURVE, *self._model.participant_statistics)}
        return values | {f"{name}_column": f"{name}_column" for name in self._names}

    def _one_row(self, other_response: bool = False) -> dict[str, str]:
        values = {name: f"{name}[n]" for name in TRIAL_DATA} | self._by_pattern("[i]")
        values["r"] = "-" * other_response + values["r"]
        if sensitivity := self._model.sensitivity:
            values[sensitivity] = f"{sensitivity}[i] * gain"
        below, above = ("2 * sides - 1", "2 * sides") if other_response else ("1", "2")
        return values | {"low": f"edges[i, edge_at[{below}, n]]", "high": f"edges[i, edge_at[{above}, n]]"}

    def _all_rows(self) -> dict[str, str]:
        rows, patterns = ("[from:to]", "[first:last]") if self._in_parts else ("", "")
        return (
            {name: name + rows for name in (*TRIAL_DATA, *_ALL_ROWS)}
            | {name: name + rows.replace("[", "[:, ") for name in ("observed", "edge_at")}
            | {"pattern": "pattern_in_part[from:to]" if self._in_parts else "pattern"}
            | {"bent_s": self._bent(rows), "edges": "edges" + patterns}
            | {"learnt": f"n_lessons > 0 ? learnt{rows} : learnt" if rows else "learnt"}
            | self._by_pattern(patterns)
        )

    def _terms(self) -> dict[str, str]:
        by_row = {name: f"{name}[term_row]" for name in ("pattern", "confidence_rt")}
        return (
            by_row
            | {"bent_s": self._bent("[term_row]"), "r": "term_r", "rt": "term_rt"}
            | self._by_pattern("")
        )

    def _optional(self, code: str, ending: str, values: dict[str, str]) -> str:
        return "".join(self._call(each, values) for each in functions_in(code, ending)[:1])

    def _call(self, function: Function, values: dict[str, str]) -> str:
        self.arguments |= function.arguments
        self.constants |= {name: kind for name, kind in function.arguments.items() if name not in values}
        return f"{function.name}({', '.join(values.get(name, name) for name in function.arguments)})"

    def _bent(self, rows: str) -> str:
        bent = f"bent(s{rows}, pattern{rows}, bend, bend_saturation, log_ratio{rows}, log_cosh_ratio{rows})"
        return f"n_lessons > 0 ? learnt{rows} : {bent}" if self._may_learn else bent


class RuleCall:
    """What the program needs of a rule of learning. There, t counts lessons and o the two options."""

    def __init__(self, rule: Rule, accelerated: bool) -> None:
        self.flag = "learns_by_" + re.sub(r"\W", "_", rule.name)
        self.parameters = [each.name for each in rule.parameters]
        # The kernel takes a rate for good news and one for bad, and one rate serves as both.
        self.rates = ", ".join((self.parameters * 2)[:2]) * (accelerated and rule.name in RULES)
        if len(found := functions_in(stan_pieces(rule)[0], "_update")) != 1:
            raise InputError(
                f"The Stan code of {rule.name} needs one function like `real NAME_update(real value, ...)`, at the "
                f"start of a line, and has {len(found)}."
            )
        values = _OF_AN_OPTION | {name: f"{name}[i]" for name in self.parameters}
        for name in found[0].arguments.keys() - values.keys():
            raise unknown(f"value for the Stan function of {rule.name} to take as", name, values)
        self.update = f"{found[0].name}({', '.join(values[name] for name in found[0].arguments)})"
