"""The saved fit: netCDF in ArviZ's layout, holding only numbers, text and JSON. docs/fits.md describes it."""

import io
import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.data import Reading, Trials
from pystan2dsd.design import Design, Spec
from pystan2dsd.design.tasks import designed
from pystan2dsd.errors import InputError
from pystan2dsd.fitting.migration import migrated
from pystan2dsd.fitting.own_models import describe, described, described_rule, is_unchanged
from pystan2dsd.frames import TEXT
from pystan2dsd.models import MODELS, AnyModel, is_built_in, model_class
from pystan2dsd.output import replacing
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.settings import Settings

FORMAT_VERSION = 2
Parts = tuple[Design, Draws, xr.Dataset, Settings, dict[str, Any]]
_UNREADABLE = (OSError, KeyError, ValueError, TypeError, RuntimeError)
_SAMPLED = {
    "coefficient": ("term",),
    "spread": ("varying",),
    "deviation": ("person", "varying"),
    "correlation": ("varying", "other"),
    "item": ("item_number",),
    "item_spread": ("grouping",),
}


def as_dataset(table: pd.DataFrame) -> xr.Dataset:
    columns = {
        name: (
            "trial",
            column.to_numpy() if pd.api.types.is_numeric_dtype(column) else column.to_numpy(object),
        )
        for name, column in table.items()
    }
    return xr.Dataset(columns, {"trial": table.index.to_numpy()})


def write(
    path: str | os.PathLike[str],
    tree: xr.DataTree,
    design: Design,
    draws: Draws,
    settings: Settings,
    record: dict[str, Any],
) -> None:
    about_trials = _put_trials(tree, design)
    for number, part in enumerate(design.parts if design.all_trials.tasks else []):
        tree[f"task_{number}/observed_data"] = as_dataset(part.all_trials.table)
        about_trials.setdefault("tasks", {})[part.task] = _put_trials(tree[f"task_{number}"], part)
    sampled = {name: getattr(draws, name) for name in _SAMPLED if getattr(draws, name) is not None}
    tree["sampled"] = xr.Dataset(
        {name: (("chain", "draw", *_SAMPLED[name]), values) for name, values in sampled.items()},
        {"term": [term.name for term in design.terms]},
    )
    if draws.eta is not None:
        tree["sampled"]["eta"] = xr.DataArray(draws.eta, dims=("mean_and_sd", "row"))
    description = {
        "spec": asdict(design.spec),
        **about_trials,
        "settings": asdict(settings),
        "record": record,
    }
    if not is_built_in(design.model):
        description["model"] = describe(design, draws, settings.seed)
    tree.attrs = {"pystan2dsd_format": FORMAT_VERSION, "pystan2dsd": json.dumps(description, default=str)}
    # Built in memory, because HDF5 crashes the process when a write to disk fails.
    content = io.BytesIO()
    tree.to_netcdf(content, engine="h5netcdf")
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def _put_trials(tree: Any, design: Design) -> dict[str, Any]:
    """Adds what the tidy table lacks, and returns the description. A lab's other columns may be private."""
    trials = design.all_trials
    stored, descriptions = _numbers_only(trials.predictors[design.kept_columns])
    tree["constant_data"] = as_dataset(stored)
    if trials.slider is not None:
        tree["constant_data"]["slider"] = xr.DataArray(
            trials.slider.reindex(stored.index).to_numpy(float), dims="trial"
        )
    description = {"reading": asdict(trials.reading), "predictors": descriptions}
    if design.order and (run := trials.timeline):
        for name, table in (
            ("timeline", run.table),
            ("timeline_predictors", run.predictors[design.kept_columns]),
        ):
            stored, description[name] = _numbers_only(table)
            tree[name] = as_dataset(stored)
    return description


def _trials(tree: Any, description: dict[str, Any]) -> Trials:
    table = tree["observed_data"].to_dataset().to_dataframe().rename_axis(None).astype({"participant": "str"})
    reading, timeline, slider = Reading(**description["reading"]), None, tree["constant_data"].get("slider")
    if "timeline" in description:
        run, predictors = (
            _labelled(tree[name], description[name]) for name in ("timeline", "timeline_predictors")
        )
        timeline = Trials(run.astype(dict.fromkeys(run.select_dtypes("category"), TEXT)), predictors, reading)
    return Trials(
        table,
        _labelled(tree["constant_data"], description["predictors"]),
        reading,
        slider=None if slider is None else pd.Series(slider.to_numpy(), table.index),
        timeline=timeline,
        tasks={
            name: _trials(tree[f"task_{i}"], own)
            for i, (name, own) in enumerate(description.get("tasks", {}).items())
        },
    )


def model_name(path: Path) -> str | None:
    """That of a saved fit's model, or None for any other file."""
    try:
        with h5netcdf.File(path) as file:
            return json.loads(file.attrs["pystan2dsd"])["spec"]["model"]
    except _UNREADABLE:
        return None


def read(path: str | os.PathLike[str], model: AnyModel | None = None, learning: Any = None) -> Parts:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            version = int(tree.attrs["pystan2dsd_format"])
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer pystan2dsd (format {version}). Upgrade to open it."
                )
            return _parts(tree.load(), model, learning)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(
            f"{path} is not a fit saved by pystan2dsd, or it is damaged ({error!s:.200})."
        ) from error


def _parts(tree: xr.DataTree, model: AnyModel | None, learning: Any) -> Parts:
    description = json.loads(tree.attrs["pystan2dsd"])
    trials = _trials(tree, description)
    spec = Spec(**migrated(description["spec"], trials, tree.attrs["pystan2dsd_format"]))
    own = description.get("model")
    if own and "rule" in own:
        spec = replace(spec, options=spec.options | {"learning": learning or described_rule(own["rule"])})
    has_code = not own or ((model or own.get("built_in")) and (learning or "rule" not in own))
    kind = model_class(model or spec.model) if has_code else described(spec.model, own)
    # A model must be renamed once a built-in one takes its name.
    if kind.name != spec.model and not (own and spec.model in MODELS):
        raise InputError(f"This is a fit of {spec.model}, and the model given is {kind.name}.")
    design = designed(trials, kind, replace(spec, model=kind.name))
    sampled = {
        name: tree["sampled"][name].to_numpy() for name in [*_SAMPLED, "eta"] if name in tree["sampled"]
    }
    stats = tree["sample_stats"].data_vars if "sample_stats" in tree else {}
    draws = Draws(**sampled, stats={str(name): values.to_numpy() for name, values in stats.items()})
    same_terms = [term.name for term in design.terms] == tree["sampled"]["term"].to_numpy().tolist()
    if own and has_code and not (same_terms and is_unchanged(design, draws, own)):
        raise InputError(
            f"The model {spec.model} has changed since this fit was saved: it gives another likelihood. Fit it again, "
            "or open the fit without the model to see its tables."
        )
    if not same_terms:
        raise ValueError("its coefficients do not match its model")
    return (
        design,
        draws,
        tree["posterior"].to_dataset(),
        Settings(**description["settings"]),
        description["record"],
    )


def _numbers_only(predictors: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[str, list[str] | None]]]:
    """netCDF restricts names, so columns are numbered. Text becomes codes, which keeps its order and its gaps."""
    stored, descriptions = pd.DataFrame(index=predictors.index), []
    for index, (name, column) in enumerate(predictors.items()):
        labels = None if pd.api.types.is_numeric_dtype(column) else pd.Categorical(column)
        stored[f"predictor_{index}"] = column if labels is None else labels.codes.astype(np.int32)
        descriptions.append((str(name), None if labels is None else labels.categories.tolist()))
    return stored, descriptions


def _labelled(stored: Any, descriptions: list[Any]) -> pd.DataFrame:
    table = pd.DataFrame(index=stored["trial"].to_numpy())
    for index, (name, levels) in enumerate(descriptions):
        values = stored[f"predictor_{index}"].to_numpy()
        table[name] = values if levels is None else pd.Categorical.from_codes(values, levels)
    return table
