"""What is explored: a model, the trials that it is simulated on, and the values that the sliders start from."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pystan2dsd.data import Reading
from pystan2dsd.design.criteria_steps import CriteriaSteps
from pystan2dsd.design.design import MEDIAN_PARTICIPANT
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.strengths import Levels
from pystan2dsd.fitting import Fit
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.observations import CRITERIA, RATING, Rows, Values
from pystan2dsd.parameter import LINKS, Parameter
from pystan2dsd.plots.style import label_of

# The experiment that is simulated where there is no fit.
STRENGTHS = (0.25, 0.5, 1.0, 1.5)
N_RATINGS = 4
SECONDS_TO_RATE = 0.7


@dataclass(frozen=True, eq=False)
class Scene:
    model: Model
    trials: Rows
    reading: Reading
    start: Values
    """One number for each parameter. The sensitivity has one for each of its `levels`, and the criteria have the
    shape (sides, L − 1)."""
    levels: Levels | None
    caption: str
    has_data: bool = False
    """Whether `trials` has outcomes to draw beside the simulation."""
    statistics: Values = field(default_factory=dict)
    """The model's `participant_statistics`."""


def scene_of_model(model: Model) -> Scene:
    """Without data, the sliders start from the centres of the priors."""
    stimulus = np.concatenate([STRENGTHS, np.negative(STRENGTHS)])
    table = pd.DataFrame({"stimulus": stimulus} | {kind.column: SECONDS_TO_RATE for kind in model.inputs})
    reading = Reading(n_ratings=N_RATINGS, labels=["−1", "+1"])
    trials = Rows.of(table, (*model.outcomes, *model.inputs), reading)

    start = {each.name: _typical_value(each, model) for each in (*model.all_parameters, *model.curve)}
    if not model.participant_statistics:  # The conversion may need those, and only data have them.
        start = model.natural(start, [each.name for each in model.parameters if each.status == "on"])
    if RATING in model.outcomes:
        start[CRITERIA.name] = _typical_criteria(model, start)
    levels = None
    if model.sensitivity and model.options["sensitivity"] == "per-level":
        levels = Levels("strength", list(STRENGTHS), np.abs(stimulus))
        start[model.sensitivity] = np.full(len(STRENGTHS), start[model.sensitivity])
    given = "".join(f" The {kind.words} are all {SECONDS_TO_RATE:g} s." for kind in model.inputs)
    return Scene(model, trials, reading, start, levels, f"Trials simulated from {model.title}.{given}")


def scene_of_fit(fit: Fit, participant: str | None = None) -> Scene:
    """The posterior means of one participant with their trials, or of the median participant with everyone's."""
    design, hierarchy = fit.design, fit.design.hierarchy
    owner = MEDIAN_PARTICIPANT if participant is None else design.participants.index(participant)
    start = {name: np.array(value, float) for name, value in (design.spec.fixed | hierarchy.fixed).items()}
    for name in hierarchy.parameters:
        draws = (
            fit.posterior[f"{name}_group"]
            if participant is None
            else fit.posterior[name].isel(participant=owner)
        )
        start[name] = draws.astype(float).mean(["chain", "draw"]).to_numpy()
    if CRITERIA.name in start:
        start[CRITERIA.name] = np.broadcast_to(
            start[CRITERIA.name], (hierarchy.sides, design.rows.n_ratings - 1)
        )

    own = np.flatnonzero((design.trial_owner == owner) | (participant is None))
    levels = hierarchy.levels and hierarchy.levels._replace(of_trial=hierarchy.levels.of_trial[own])
    whose, data = (
        ("the median participant", f"everyone's {len(own):,} trials, pooled")
        if participant is None
        else (f"participant {participant}", f"their {len(own):,} trials")
    )
    reading = fit.trials.reading
    caption = (
        f"Lines are {label_of(fit.name, fit)}, starting from {whose}. Circles are {data}. "
        f"On the sliders, +1 is the response “{reading.labels[1]}”."
    )
    if participant is not None and RATING in design.model.outcomes:
        caption += " With few trials, the data's meta-I is too high."
    statistics = {name: values[owner, ...] for name, values in design.participant_statistics.items()}
    trials = design.trial_rows.take(own)
    return Scene(design.model, trials, reading, start, levels, caption, True, statistics)


def _typical_value(parameter: Parameter, model: Model) -> Array:
    is_lapse = parameter.name in (model.contaminant, model.slip, model.omission)
    if parameter.neutral is not None and (is_lapse or parameter.status != "on"):
        return np.array(float(parameter.neutral))
    return LINKS[parameter.link].inverse(np.array(float(parameter.prior[0])))


def _typical_criteria(model: Model, p: Values) -> Array:
    steps = CriteriaSteps(model, N_RATINGS, first_slot=0)
    terms = steps.intercepts(varies=False, floor=0, priors=Priors({}))
    sizes = [
        LINKS[slot.link].inverse(np.array(term.prior[0]))
        for slot, term in zip(steps.slots(), terms, strict=True)
    ]
    centre, unit = model.criteria_frame(p)
    return (centre + unit * (np.array(sizes) @ steps.stack())).reshape(len(steps.sides), -1)
