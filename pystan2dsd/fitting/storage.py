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
from pystan2dsd.errors import InputError
from pystan2dsd.fitting.migration import migrated
from pystan2dsd.fitting.own_models import describe, described, is_unchanged
from pystan2dsd.models import MODELS, AnyModel, model_class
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
    # Only the columns that the model uses are kept: the rest of a lab's file may be private.
    stored, descriptions = _numbers_only(design.all_trials.predictors[design.used_columns])
    tree["constant_data"] = as_dataset(stored)
    if (slider := design.all_trials.slider) is not None:
        tree["constant_data"]["slider"] = xr.DataArray(
            slider.reindex(stored.index).to_numpy(float), dims="trial"
        )
    sampled = {name: getattr(draws, name) for name in _SAMPLED if getattr(draws, name) is not None}
    tree["sampled"] = xr.Dataset(
        {name: (("chain", "draw", *_SAMPLED[name]), values) for name, values in sampled.items()},
        {"term": [term.name for term in design.terms]},
    )
    if draws.eta is not None:
        tree["sampled"]["eta"] = xr.DataArray(draws.eta, dims=("mean_and_sd", "row"))
    description = {
        "spec": asdict(design.spec),
        "reading": asdict(design.all_trials.reading),
        "predictors": descriptions,
        "settings": asdict(settings),
        "record": record,
    }
    if type(design.model) not in MODELS.values():
        description["model"] = describe(design, draws, settings.seed)
    tree.attrs = {"pystan2dsd_format": FORMAT_VERSION, "pystan2dsd": json.dumps(description)}
    # Built in memory, because HDF5 crashes the process when a write to disk fails.
    content = io.BytesIO()
    tree.to_netcdf(content, engine="h5netcdf")
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def model_name(path: Path) -> str | None:
    """That of a saved fit's model, or None for any other file."""
    try:
        with h5netcdf.File(path) as file:
            return json.loads(file.attrs["pystan2dsd"])["spec"]["model"]
    except _UNREADABLE:
        return None


def read(path: str | os.PathLike[str], model: AnyModel | None = None) -> Parts:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            version = int(tree.attrs["pystan2dsd_format"])
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer pystan2dsd (format {version}). Upgrade to open it."
                )
            return _parts(tree.load(), model)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(
            f"{path} is not a fit saved by pystan2dsd, or it is damaged ({error!s:.200})."
        ) from error


def _parts(tree: xr.DataTree, model: AnyModel | None) -> Parts:
    description = json.loads(tree.attrs["pystan2dsd"])
    table = tree["observed_data"].to_dataset().to_dataframe().rename_axis(None).astype({"participant": "str"})
    predictors = pd.DataFrame(index=table.index)
    for index, (name, levels) in enumerate(description["predictors"]):
        values = tree["constant_data"][f"predictor_{index}"].to_numpy()
        predictors[name] = values if levels is None else pd.Categorical.from_codes(values, levels)
    slider = tree["constant_data"].get("slider")
    slider = None if slider is None else pd.Series(slider.to_numpy(), table.index)
    trials = Trials(table, predictors, Reading(**description["reading"]), slider=slider)
    spec = Spec(**migrated(description["spec"], trials, tree.attrs["pystan2dsd_format"]))
    own = description.get("model")
    kind = described(spec.model, own) if own and model is None else model_class(model or spec.model)
    # A model must be renamed once a built-in one takes its name.
    if kind.name != spec.model and not (own and spec.model in MODELS):
        raise InputError(f"This is a fit of {spec.model}, and the model given is {kind.name}.")
    design = Design(trials, kind, replace(spec, model=kind.name))
    sampled = {
        name: tree["sampled"][name].to_numpy() for name in [*_SAMPLED, "eta"] if name in tree["sampled"]
    }
    stats = tree["sample_stats"].data_vars if "sample_stats" in tree else {}
    draws = Draws(**sampled, stats={str(name): values.to_numpy() for name, values in stats.items()})
    same_terms = [term.name for term in design.terms] == tree["sampled"]["term"].to_numpy().tolist()
    if own and model and not (same_terms and is_unchanged(design, draws, own)):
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
