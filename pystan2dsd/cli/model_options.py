"""Model and sampler options on the command line. With several models, each takes those that apply to it."""

import argparse
import runpy
import traceback
from dataclasses import fields
from pathlib import Path
from typing import Any

from pystan2dsd.design.formulas import parameter_of
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.models import MODELS, model_class
from pystan2dsd.models.base import Model
from pystan2dsd.models.rules import Rule
from pystan2dsd.observations import CRITERIA
from pystan2dsd.sampling.settings import ADAPTABLE, Settings

_CHOICES = {name: option for model in MODELS.values() for name, option in model.all_choices().items()}
_SETTINGS = [each for each in fields(Settings) if each.metadata]


def model_from(text: str) -> type[Model]:
    """A built-in model's name, or a Python file that defines one model."""
    if not text.endswith(".py"):
        return model_class(text)
    return model_class(_defined_in(text, Model))


def rule_from(text: str | None) -> Any:
    """The same for a rule of learning."""
    return _defined_in(text, Rule) if text and text.endswith(".py") else text


def _defined_in(text: str, base: type) -> Any:
    if not (path := Path(text).expanduser()).is_file():
        raise InputError(f"There is no file {path}.")
    try:
        names = runpy.run_path(str(path), run_name="own_model")
    except Exception as error:  # The user's code may raise anything.
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"{path} stopped{where}. {type(error).__name__}: {error}") from error
    classes = {each for each in names.values() if isinstance(each, type) and each.__module__ == "own_model"}
    models = [each for each in classes if issubclass(each, base) and not classes & set(each.__subclasses__())]
    if len(models) != 1:
        kind = base.__name__
        raise InputError(
            f"{path} must define one {kind.lower()}, as a subclass of {kind}, and defines {len(models)}."
        )
    return models[0]


def add_own_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", action="append", default=[], metavar="FILE.py", help="for each fit of a model of your own"
    )
    parser.add_argument("--learning", metavar="FILE.py", help="for fits with a rule of learning of your own")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--negligible",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="the largest effect on a parameter or an outcome, such as rating or rt, that does not matter; repeatable",
    )


def add_choices(parser: argparse.ArgumentParser, hidden: str = "") -> Any:
    """The options that choose between variants of a model. Returns their group."""
    group = parser.add_argument_group("model")
    for name, option in _CHOICES.items():
        values = f"{', '.join(option.values)}; the first is the default"
        words = argparse.SUPPRESS if name == hidden else f"{option.meaning} ({values})"
        group.add_argument(f"--{name.replace('_', '-')}", metavar="VALUE", help=words)
    group.add_argument(
        "--option", action="append", default=[], metavar="NAME=VALUE", help="for a model of your own"
    )
    return group


def choices_from(args: argparse.Namespace) -> dict[str, Any]:
    given = _given(args, list(_CHOICES)) | pairs(args.option, "--option")
    return given | ({"learning": rule_from(args.learning)} if args.learning else {})


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = add_choices(parser).add_argument
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    add("--formula", **repeatable, help='such as "tau ~ anxiety"; this and the next five may be repeated')
    add(
        "--free", **repeatable, metavar="NAME", help="estimate a parameter that is off by default, such as sv"
    )
    add("--fixed", **repeatable, metavar="NAME=VALUE", help="hold a parameter, such as z=0 or g=0.7,1.2,1.7")
    add("--prior", "--priors", **repeatable, metavar="NAME=PRIOR", help='such as "tau=normal(-1, 0.5)"')
    add("--pooled", **repeatable, metavar="NAME", help="give everyone the same value of this parameter")
    add("--link", **repeatable, metavar="NAME=identity", help="let k be negative, or effects on t0 add up")
    add("--correlated", action="store_true", help="estimate correlations between parameters across people")
    add("--prior-only", action="store_true", help="ignore the outcomes and draw from the prior")


def add_sampler_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sampler").add_argument
    for each in _SETTINGS:
        adapts = "; adapts until the fit converges, unless given" * (each.name in ADAPTABLE)
        meaning = each.metadata["meaning"] + adapts
        add(f"--{each.name.replace('_', '-')}", type=each.metadata["kind"], help=meaning)
    add("--quiet", action="store_true", help="show no progress bars")


def sampler_options(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, [each.name for each in _SETTINGS]) | {"progress": not args.quiet}


def options_by_model(args: argparse.Namespace, kinds: dict[str, type[Model]]) -> dict[str, dict[str, Any]]:
    """The keywords of `build` for each model, apart from priors. Something that no model takes is refused."""
    own, names = choices_from(args), list(kinds)
    for option in own:
        if not any(option in kind.all_choices() for kind in kinds.values()):
            raise InputError(f"--{option.replace('_', '-')} does not apply to {' or '.join(names)}.")
    options = {
        name: {key: own[key] for key in kind.all_choices() if key in own} for name, kind in kinds.items()
    }
    parameters = {name: kind(**options[name]).parameter_names for name, kind in kinds.items()}

    free, pooled = (
        [name.strip() for text in texts for name in text.split(",")] for texts in (args.free, args.pooled)
    )
    fixed = {
        name: text.split(",") if name == CRITERIA.name else text
        for name, text in pairs(args.fixed, "--fixed").items()
    }
    links, known = pairs(args.link, "--link"), [each for own in parameters.values() for each in own]
    for name in [*free, *pooled, *fixed, *links, *map(parameter_of, args.formula)]:
        if name not in known:
            raise unknown(f"{' or '.join(names)} parameter", name, known)
    for name, has in parameters.items():
        options[name] |= {
            # A formula on another model's parameter brings its predictors, as adjustments.
            "formulas": [text for text in args.formula if parameter_of(text) in has or args.adjust != "none"],
            "free": [each for each in free if each in has],
            "pooled": [each for each in pooled if each in has],
            "fixed": {each: value for each, value in fixed.items() if each in has},
            "links": {each: value for each, value in links.items() if each in has},
            "rivals": list(kinds.values()),
            "correlated": args.correlated,
            "prior_only": args.prior_only,
        }
    return options


def pairs(texts: list[str], option: str) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} takes NAME=VALUE, not '{text}'.")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)}


def _given(args: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
