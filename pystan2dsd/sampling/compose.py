"""A Stan program, composed from stan/program.stan.jinja, the shared blocks and the models' own functions."""

import re
from collections.abc import Sequence
from functools import cached_property
from textwrap import fill, indent
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from pystan2dsd import paths
from pystan2dsd.models import MODELS, PROGRAMS, is_built_in
from pystan2dsd.models.base import Model
from pystan2dsd.models.protocols import HasTrialParameters
from pystan2dsd.models.rules import RULES, STARTING_VALUE, Rule
from pystan2dsd.observations import TIME
from pystan2dsd.sampling.signatures import Calls, RuleCall, stan_pieces

_INCLUDE = re.compile(r"^( *)#include (\S+) *\n", re.MULTILINE)
_WIDTH = 120


class Program:
    """With `plain`, it is Stan alone. Otherwise it needs the C++ in stan/fast."""

    def __init__(self, name: str, models: Sequence[Model], plain: bool, rules: Sequence[Rule] = ()) -> None:
        self.name, self.plain, self._models = name, plain, models
        self._rules = {rule: RuleCall(rule, not plain) for rule in rules}
        self._folders = [paths.STAN] if plain else [paths.STAN / "fast", paths.STAN]
        # A subclass may have changed what its parent's function does, so only a built-in model is accelerated.
        # The accelerated functions take what was learnt, which only a program with rules has.
        built_in = not plain and rules and all(type(model) in MODELS.values() for model in models)
        accelerated = self._read("functions/accelerated.stan") if built_in else ""
        self._trial_parameters = isinstance(models[0], HasTrialParameters)
        self.timed = any(TIME in model.outcomes for model in models)
        self._peaks = (
            self.timed
            and any(any(model.delays_of.values()) for model in models)
            and not self._trial_parameters
        )
        self.calls = {model.name: Calls(model, accelerated, self._peaks, bool(rules)) for model in models}
        self._accelerated = bool(accelerated)

    @classmethod
    def of(cls, model: Model, plain: bool = False) -> "Program":
        """The one that a model is sampled with, which it may share."""
        for name, kinds in PROGRAMS.items():
            if type(model) in kinds and is_built_in(model):
                return cls.shared(name, plain)
        return cls.alone(model, plain)

    @classmethod
    def shared(cls, name: str, plain: bool = False) -> "Program":
        return cls(name, [kind() for kind in PROGRAMS[name]], plain, list(RULES.values()))

    @classmethod
    def alone(cls, model: Model, plain: bool = True) -> "Program":
        return cls(
            "model_" + model.name.replace("-", "_"), [type(model)()], plain, list(filter(None, [model.rule]))
        )

    def without_cpp(self) -> "Program":
        return Program(self.name, self._models, True, list(self._rules))

    @property
    def source(self) -> str:
        """With its `#include` lines, which are relative to stan/."""
        having_code: list[Model | Rule] = [*self._models, *self._rules]
        environment = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
        text = environment.from_string(self._read("program.stan.jinja")).render(
            models=list(self.calls.values()),
            blocks=self._blocks(),
            rules=list(self._rules.values()),
            functions=dict.fromkeys(piece for each in having_code for piece in stan_pieces(each)),
            declarations=self._declarations(),
            plain=self.plain,
            accelerated=self._accelerated,
            timed=self.timed,
            peaks=self._peaks,
            ridge=any(calls.ridge_features for calls in self.calls.values()),
            trial_parameters=self._trial_parameters,
        )
        return re.sub(rf"^( *)(?![ /*]).{{{_WIDTH},}}$", _wrapped, text, flags=re.MULTILINE)

    @cached_property
    def code(self) -> str:
        """Whole, in one text."""
        return self._inlined(self.source)

    def data(self, model: Model, given: dict[str, Any]) -> dict[str, Any]:
        """For what is declared here. `given` has the model's constants. What is another model's gets 0."""
        self.calls[model.name].check_constants(given)
        data: dict[str, Any] = {calls.flag: int(name == model.name) for name, calls in self.calls.items()}
        for calls in self.calls.values():
            data |= {f"{name}_{part}": 0 for name in calls.parameters for part in ("column", "fixed")}
            for name, kind in calls.constants.items():
                data |= {name: 0} if kind in ("int", "real") else {f"n_{name}": np.size(given.get(name, []))}
        for rule, call in self._rules.items():
            data[call.flag] = int(bool(model.rule and model.rule.name == rule.name))
            names = [*call.parameters, STARTING_VALUE.name]
            data |= {f"{name}_{part}": 0 for name in names for part in ("column", "fixed")}
        return data | given

    def _blocks(self) -> dict[str, Calls]:
        """Each distinct likelihood, under the condition on which it is run."""
        every = self.calls.values()
        return {
            " || ".join(other.flag for other in every if calls.runs_like(other)): calls for calls in every
        }

    def _declarations(self) -> list[str]:
        lines = []
        for model, calls in zip(self._models, self.calls.values(), strict=True):
            lines += [f"int<lower=0, upper=1> {calls.flag};"] * (len(self.calls) > 1)
            lines += [
                f"vector<lower=0>[N] {name};" for name in ("rt", "confidence_rt") if name in calls.arguments
            ]
            lines += ["vector<lower=0>[N] contaminant_density;"] * bool(model.contaminant)
            for name in calls.parameters:
                lines += [f"int<lower=0, upper=P> {name}_column;", f"real {name}_fixed;"]
            lines += [f"vector[C] {name};" for name in model.participant_statistics]
            for name, kind in calls.constants.items():
                sized = f"vector[n_{name}]" if kind == "vector" else f"array[n_{name}] int"
                lines += (
                    [f"{kind} {name};"] if kind in ("int", "real") else [f"int n_{name};", f"{sized} {name};"]
                )
            lines += ["int<lower=0, upper=1> samples_trials;"] * self._trial_parameters
        for call in self._rules.values():
            lines += [f"int<lower=0, upper=1> {call.flag};"]
            for name in call.parameters:
                lines += [f"int<lower=0, upper=P> {name}_column;", f"real {name}_fixed;"]
        return list(dict.fromkeys(lines))

    def _inlined(self, text: str) -> str:
        return _INCLUDE.sub(lambda line: indent(self._inlined(self._read(line[2])), line[1]), text)

    def _read(self, name: str) -> str:
        path = next(
            (folder / name for folder in self._folders if (folder / name).exists()), paths.STAN / name
        )
        return path.read_text(encoding="utf-8")


def _wrapped(line: re.Match[str]) -> str:
    if "//" in line[0] or '"' in line[0]:
        return line[0]
    return fill(
        line[0], _WIDTH, subsequent_indent=line[1] + "    ", break_long_words=False, break_on_hyphens=False
    )
