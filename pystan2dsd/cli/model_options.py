"""Model and sampler options on the command line. With several models, each takes those that apply to it."""

import argparse
from typing import Any

from pystan2dsd.errors import InputError, unknown

_OWN_OPTIONS = {
    "sensitivity": "curve (default), linear or per-level",
    "adjust": "all (default) lets each predictor also change the parameters that have no formula; none does not",
    "criteria": "shared (default) or per-response",
    "bound": "constant (default), exponential or linear",
    "timing": "separate, or simultaneous if one response gave choice and confidence",
    "tau-from": "estimate (default), or confidence-rt for each trial's own time",
    "truncation": "for meta-d: scaled (default) or hmeta-d",
    "perturbations": "for overcomplete: barrier (default), or moments, which biases sigma and theta by a fifth or more",
    "transform": "for overcomplete: none (default) or asymmetric",
    "scale": "required (default), or unidentified to allow a free sigma with nothing else fixed",
}
_SAMPLER = {
    "seed": (int, "makes the run repeatable"),
    "cores": (int, "default: all that are available"),
    "chains": (int, "default: 4"),
    "warmup": (
        int,
        "iterations per chain; this and the next three adapt until the fit converges, unless given",
    ),
    "draws": (int, "per chain"),
    "adapt-delta": (float, "nearer 1 means smaller steps"),
    "max-treedepth": (int, "limits the steps for one draw"),
    "method": (str, "nuts (default), or approximate for a quick look"),
}


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    for name, values in _OWN_OPTIONS.items():
        add(f"--{name}", metavar="VALUE", help=values)
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    add("--formula", **repeatable, help='such as "tau ~ anxiety"; this and the next five may be repeated')
    add(
        "--free", **repeatable, metavar="NAME", help="estimate a parameter that is off by default, such as sv"
    )
    add("--fixed", **repeatable, metavar="NAME=VALUE", help="hold a parameter, such as z=0 or g=0.7,1.2,1.7")
    add("--prior", "--priors", **repeatable, metavar="NAME=PRIOR", help='such as "tau=normal(-1, 0.5)"')
    add("--pooled", **repeatable, metavar="NAME", help="give everyone the same value of this parameter")
    add("--link", **repeatable, metavar="k=identity", help="let sensitivity be negative")
    add("--correlated", action="store_true", help="estimate correlations between parameters across people")
    add("--prior-only", action="store_true", help="ignore the outcomes and draw from the prior")


def add_sampler_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sampler").add_argument
    for name, (kind, meaning) in _SAMPLER.items():
        add(f"--{name}", type=kind, help=meaning)
    add("--quiet", action="store_true", help="show no progress bars")


def sampler_options(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, _SAMPLER) | {"progress": not args.quiet}


def options_by_model(args: argparse.Namespace, names: list[str]) -> dict[str, dict[str, Any]]:
    """The keywords of `build` for each model, apart from priors. Something that no model takes is refused."""
    from pystan2dsd.design.formulas import parameter_of
    from pystan2dsd.design.hierarchy import parameter_names
    from pystan2dsd.models import model_named

    own, kinds = _given(args, _OWN_OPTIONS), {name: model_named(name) for name in names}
    for option in own:
        if not any(option in kind.all_choices() for kind in kinds.values()):
            raise InputError(f"--{option.replace('_', '-')} does not apply to {' or '.join(names)}.")
    options = {
        name: {key: own[key] for key in kind.all_choices() if key in own} for name, kind in kinds.items()
    }
    parameters = {name: parameter_names(kind(**options[name])) for name, kind in kinds.items()}

    free, pooled = (
        [name.strip() for text in texts for name in text.split(",")] for texts in (args.free, args.pooled)
    )
    fixed = {
        name: text.split(",") if name == "g" else text for name, text in pairs(args.fixed, "--fixed").items()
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
            "correlated": args.correlated,
            "prior_only": args.prior_only,
        }
    return options


def pairs(texts: list[str], option: str) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} takes NAME=VALUE, not '{text}'.")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)}


def _given(args: argparse.Namespace, options: dict[str, Any]) -> dict[str, Any]:
    values = {name: getattr(args, name) for name in (option.replace("-", "_") for option in options)}
    return {name: value for name, value in values.items() if value is not None}
