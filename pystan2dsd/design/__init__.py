"""From trials and the user's wishes to a design: formulas, priors, and what is fixed."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pystan2dsd.data import Trials, read_trials
from pystan2dsd.data.options import as_list
from pystan2dsd.design.design import Design
from pystan2dsd.design.formulas import parameter_of
from pystan2dsd.design.misreadings import check_formula, check_sequence
from pystan2dsd.design.spec import Spec
from pystan2dsd.design.tasks import designed
from pystan2dsd.errors import InputError, in_task, unknown
from pystan2dsd.models import MODELS, AnyModel, model_class, options_of
from pystan2dsd.models.base import Model
from pystan2dsd.observations import CRITERIA

__all__ = ["Design", "Spec", "build"]


def build(
    trials: Trials | pd.DataFrame, model: AnyModel, *, rivals: Iterable[AnyModel] = (), **options: Any
) -> Design:
    """Lay a model over the trials without fitting it. Print the result to see its links and priors.

    Parameters
    ----------
    model
        The name of a built-in model, or a `Model` of your own.
    formulas
        Such as ["tau ~ anxiety", "theta ~ instruction"]. An effect within people differs between them, unless
        the formula ends in "+ (1 | participant)". "(1 | word)" gives each item an effect, and "lag(confidence)" is
        the previous trial's.
    learning
        "delta", "dual" or a `Rule` of your own. The stimulus is then the difference of two learnt values.
    adjust
        "all" lets every predictor also change the parameters that have no formula. "none" does not.
    free, fixed
        ["sv"] frees a parameter that is off by default; {"k": 1.0} holds one, in natural units.
    priors
        Replacements by name, on the link scale: {"tau": "normal(-1, 0.5)", "tau_sd": "half-normal(0.3)"}. One
        coefficient is named as in the summary, such as "tau_coef[anxiety]".
    links
        {"k": "identity"} lets sensitivity be negative, and {"t0": "identity"} makes effects on a delay additive.
    pooled
        Parameters that are the same for everyone.
    correlated
        Whether to estimate correlations between parameters across participants.
    careless
        "exclude" leaves out whoever seems to answer at random, and names them. "keep" fits everyone.
    prior_only
        Whether to ignore the outcomes and draw from the prior.
    rivals
        Models of your own that this one is to be compared with. A formula may then name their parameters.
    sensitivity, criteria, bound, timing, ...
        The model's own options.
    """
    if isinstance(trials, pd.DataFrame):
        trials = read_trials(trials)
    if not isinstance(trials, Trials):
        raise InputError(f"Expected trials from read_trials, not a {type(trials).__name__}.")
    kind = model_class(model)
    spec = Spec.of(kind.name, **options_of(model) | options)
    for task, own in trials.by_task.items():
        with in_task(task):
            for text in spec.formulas:
                check_formula(text, own)
    _check_subjects(spec, kind(**spec.options), [*MODELS, *as_list(rivals)])
    design = designed(trials, kind, spec)
    for part in design.parts:
        with in_task(part.task):
            check_sequence(part)
    return design


def _check_subjects(spec: Spec, model: Model, others: list[AnyModel]) -> None:
    """Another model's parameter brings its predictors, so that all models in a comparison have the same."""
    known = set(model.parameter_names)
    if len(known) < len(model.parameter_names):
        raise InputError(
            f"{model.name} and its rule of learning have a parameter of the same name. Rename one."
        )
    if model.options["adjust"] == "all":
        known |= {each.name for other in others for each in (*model_class(other)().all_parameters, CRITERIA)}
    for name in map(parameter_of, spec.formulas):
        if name not in known:
            raise unknown(f"{model.name} parameter", name, model.parameter_names)
