"""A user's own model in a saved fit. The file describes it, but holds none of its code."""

import json
from dataclasses import asdict
from typing import Any, ClassVar, NoReturn

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.fitting.effects import Effects
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.models import MODELS
from pystan2dsd.models.base import Model, Option
from pystan2dsd.models.rules import RULES, Rule
from pystan2dsd.observations import KINDS
from pystan2dsd.parameter import Parameter
from pystan2dsd.sampling.draws import Draws


class Described(Model):
    """Stands in for the model. It is enough for the fit's tables, and refuses whatever would need its code."""

    description: ClassVar[dict[str, Any]]

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"This fit of {self.name} is of a model of your own, and a saved fit holds no code. It gives only its "
            "tables, unless you give the model with --model FILE.py, or with load(path, model=...) in Python."
            + " Give a rule of learning with --learning FILE.py, or learning=."
            * ("rule" in self.description)
        )

    log_likelihood = simulate = natural = refuse

    def effects(self, on: str, task: str) -> pd.DataFrame:
        return pd.DataFrame(**self.description["effects"][on][task])


def describe(design: Design, draws: Draws, seed: int) -> dict[str, Any]:
    model = design.model
    if isinstance(model, Described):
        return model.description
    each = draws.by_task(design)
    effects = {
        part.task: Effects(part, own, posterior(part, own), seed)
        for part, own in zip(design.parts, each, strict=True)
    }
    kinds = ["parameters", *["outcomes"] * (not design.spec.prior_only)]
    description = {
        name: getattr(model, name) for name in ("title", "positive_criteria", "typical_criterion", "notes")
    }
    description |= {
        name: [kind.column for kind in own]
        for name, own in (("outcomes", type(model).outcomes), ("inputs", model.inputs))
    }
    description |= {
        "parameters": [asdict(each) for each in model.parameters],
        "choices": model.choices,
        "log_likelihood": _log_likelihood(design, draws),
        # They are in natural units, which only the model can work out.
        "effects": {
            on: {task: own.table(on, {}).to_dict("split", index=False) for task, own in effects.items()}
            for on in kinds
        },
        "built_in": type(model) in MODELS.values(),
    }
    if (rule := model.rule) and rule.name not in RULES:
        description["rule"] = {
            "name": rule.name,
            "title": rule.title,
            "parameters": list(map(asdict, rule.parameters)),
        }
    return json.loads(json.dumps(description, default=lambda number: number.tolist()))


def described(name: str, description: dict[str, Any]) -> type[Model]:
    parts = {key: description[key] for key in ("title", "positive_criteria", "typical_criterion", "notes")}
    parts |= {key: tuple(KINDS[column] for column in description[key]) for key in ("outcomes", "inputs")}
    parts["parameters"] = [Parameter(**each) for each in description["parameters"]]
    parts["choices"] = tuple(Option(*each) for each in description["choices"])
    return type("Described", (Described,), parts | {"name": name, "description": description})


def described_rule(description: dict[str, Any]) -> type[Rule]:
    """It goes with a described model, which refuses whatever would need its code."""
    parts = description | {"parameters": [Parameter(**each) for each in description["parameters"]]}
    return type("DescribedRule", (Rule,), parts | {"stan": "", "update": None})


def is_unchanged(design: Design, draws: Draws, description: dict[str, Any]) -> bool:
    return bool(np.isclose(_log_likelihood(design, draws), description["log_likelihood"], rtol=1e-7))


def _log_likelihood(design: Design, draws: Draws) -> float:
    return float(design.count @ design.log_likelihood(design.linear(*(each[0] for each in draws.thinned(1)))))
