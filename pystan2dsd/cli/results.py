"""The folder of results that `fit`, `compare` and `demo` write."""

import os
import shlex
import subprocess
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd

from pystan2dsd.cli.model_options import model_from, pairs, rule_from
from pystan2dsd.comparison import compare
from pystan2dsd.comparison.comparable import check_comparable
from pystan2dsd.data import Trials
from pystan2dsd.design import Design
from pystan2dsd.design.what_if import conditions
from pystan2dsd.errors import InputError, listing
from pystan2dsd.fitting import Fit, check_outcomes, fit_each, load
from pystan2dsd.fitting.effects import check_negligible, for_design
from pystan2dsd.fitting.own_models import Described
from pystan2dsd.fitting.storage import model_name
from pystan2dsd.folders import COMMAND, REPORT, claimed, companions, holds_study, set_aside
from pystan2dsd.measures import measure, opposing_column
from pystan2dsd.models import MODELS
from pystan2dsd.models.protocols import HasPerturbations
from pystan2dsd.output import as_csv, replacing, write_csv
from pystan2dsd.sampling.settings import Settings

NOT_CONVERGED = 3
_TABLES = (
    "group",
    "participants",
    "effects",
    "outcome_effects",
    "conditions",
    "measures",
    "perturbations",
    "correlations",
    "items",
    "learning",
)
_SHARED = (
    REPORT,
    *(path.name for path in companions(Path(REPORT))),
    "comparison.csv",
    "comparison_participants.csv",
)


def load_named(paths: list[Path], args: Namespace) -> dict[str, Fit]:
    """Under their models' names, or where those repeat, their files' names."""
    kinds = {kind.name: kind for kind in map(model_from, args.model)}
    fits = [
        load(path, kinds.get(model_name(path.expanduser()) or ""), rule_from(args.learning)) for path in paths
    ]
    for fit in fits:
        if isinstance(fit.design.model, Described):
            fit.design.model.refuse()
    for names in (
        [fit.name for fit in fits],
        [path.stem for path in paths],
        [str(path.with_suffix("")) for path in paths],
    ):
        if len(set(names)) == len(fits):
            return dict(zip(names, fits, strict=True))
    raise InputError("The same fit is named twice.")


def fit_and_report(
    designs: dict[str, Design], settings: Settings, args: Namespace, inputs: list[Path]
) -> int:
    negligible = _negligible(args, designs.values())
    for design in designs.values():
        check_outcomes(design)
    if len(designs) > 1 and not any(design.spec.prior_only for design in designs.values()):
        check_comparable(designs)
    with _folder_for_fits(args.out) as out:
        models = [*_models_in(out), *designs]
        results = {(out / name).resolve(): name for name in _files_of(models)}
        if clashing := [name for path in inputs if (name := results.get(path.expanduser().resolve()))]:
            raise InputError(
                f"The results would overwrite the input file {out / clashing[0]}. Choose another --out."
            )
        outdated = _outdated(out, designs)
        set_aside(out, [f"{name}.new.nc" for name in models])  # Left by a run that was killed.
        fits: dict[str, Fit] = {}
        with closing(fit_each(list(designs.values()), settings)) as finished:
            for fit in finished:
                # The draws are saved before anything else can fail, and the earlier set stays whole until they are.
                fit.save(new := out / f"{fit.name}.new.nc")
                set_aside(out, [] if fits else outdated)
                new.replace(out / f"{fit.name}.nc")
                fits[fit.name] = fit
                with replacing(out / COMMAND) as scratch:
                    scratch.write_text(_command(args, settings), encoding="utf-8")
                text = fit.printed(for_design(negligible, fit.design))
                print(text, f"Fitting took {fit.record['seconds']:.0f} s.", sep="\n", end="\n\n", flush=True)
        for fit in fits.values():
            _write_tables(fit, out, for_design(negligible, fit.design))
        return _write_report({name: fits[name] for name in designs}, out, settings.cores, negligible)


def compare_and_report(args: Namespace, cores: int) -> int:
    fits = load_named(args.fits, args)
    negligible = _negligible(args, [fit.design for fit in fits.values()])
    with _folder_for_fits(args.out) as out:
        given = {path.expanduser().resolve() for path in args.fits}
        own = {(out / f"{name}.nc").resolve() for name in _fits_in(out)}
        # A report on all of a folder's fits may take the place of one on some of them.
        if not own <= given and ((out / REPORT).exists() or not given <= own):
            raise InputError(f"{out} holds the results of other fits. Choose another --out.")
        return _write_report(fits, out, cores, negligible)


def _negligible(args: Namespace, designs: Iterable[Design]) -> dict[str, float]:
    given = pairs(getattr(args, "negligible", []), "--negligible")
    try:
        ranges = {name: float(text) for name, text in given.items()}
    except ValueError:
        raise InputError(f"--negligible takes NAME=NUMBER, not {listing(args.negligible)}.") from None
    check_negligible(ranges, designs)
    return ranges


def _command(args: Namespace, settings: Settings) -> str:
    """As it was typed, with the seed that was used."""
    words = ["pystan2dsd", *args.typed, *["--seed", str(settings.seed)] * (args.seed is None)]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words) + "\n"


@contextmanager
def _folder_for_fits(out: Path) -> Iterator[Path]:
    with claimed(out) as folder:
        if holds_study(folder):
            raise InputError(f"{folder} holds the results of recover or plan. Choose another --out.")
        yield folder


def _outdated(out: Path, designs: dict[str, Design]) -> list[str]:
    """Every result but the fits of other models to the same trials."""
    trials = next(iter(designs.values())).all_trials
    staying = [name for name in _fits_in(out) if name not in designs and _is_of(out / f"{name}.nc", trials)]
    return _files_of(name for name in [*_models_in(out), *designs] if name not in staying)


def _files_of(models: Iterable[str]) -> list[str]:
    """What describes a fit comes before it, so that a run stopped while moving them leaves no orphan."""
    models = list(models)
    tables = [f"{model}_{table}.csv" for model in models for table in _TABLES]
    return [*_SHARED, COMMAND, *tables, *(f"{model}.nc" for model in models)]


def _fits_in(folder: Path) -> list[str]:
    return [name for name in _models_in(folder) if (folder / f"{name}.nc").exists()]


def _models_in(folder: Path) -> list[str]:
    """Those that may have results here. A fit that the user saved under another name is none of these."""
    saved = [path.stem for path in sorted(folder.glob("*.nc")) if model_name(path) == path.stem]
    return list(dict.fromkeys([*MODELS, *saved]))


def _is_of(path: Path, trials: Trials) -> bool:
    """Whether a saved fit is of these trials, going by the columns that it kept."""
    try:
        saved = load(path).design.all_trials
    except InputError:
        return False
    pairs = [
        (saved.table, trials.table),
        (saved.predictors, trials.predictors.reindex(columns=list(saved.predictors))),
    ]
    return all(as_csv(theirs) == as_csv(ours) for theirs, ours in pairs)


def _write_tables(fit: Fit, out: Path, negligible: dict[str, float]) -> None:
    write_csv(fit.summary().reset_index(), out / f"{fit.name}_group.csv")
    write_csv(fit.participants(), out / f"{fit.name}_participants.csv")
    if fit.design.hierarchy.predictors:
        write_csv(fit.effects(negligible=negligible), out / f"{fit.name}_effects.csv")
    if fit.design.hierarchy.predictors and not fit.design.spec.prior_only:
        write_csv(fit.effects("outcomes", negligible), out / f"{fit.name}_outcome_effects.csv")
    if columns := [
        name for name in conditions(fit.design) if all(name in conditions(own) for own in fit.design.parts)
    ]:
        parts = {name: pd.concat([fit.participants(by=name), fit.summary(by=name)]) for name in columns}
        table = pd.concat(parts, names=["predictor"]).reset_index(level=0)
        write_csv(table, out / f"{fit.name}_conditions.csv")
    write_csv(measure(fit, opposing_column(fit)), out / f"{fit.name}_measures.csv")
    if isinstance(fit.design.model, HasPerturbations):
        write_csv(fit.perturbations().reset_index(), out / f"{fit.name}_perturbations.csv")
    if fit.tasks:
        write_csv(fit.correlations(), out / f"{fit.name}_correlations.csv")
    if len(fit.design.items):
        write_csv(fit.items(), out / f"{fit.name}_items.csv")
    if fit.design.model.rule:
        write_csv(fit.learning().reset_index(), out / f"{fit.name}_learning.csv")


def _write_report(fits: dict[str, Fit], out: Path, cores: int, negligible: dict[str, float]) -> int:
    from pystan2dsd.reporting import report

    comparison = None
    if len(fits) > 1 and not all(fit.design.spec.prior_only for fit in fits.values()):
        comparison = compare(fits, cores=cores)
    set_aside(out, _SHARED)
    if comparison is not None:
        for table, file in (("table", "comparison.csv"), ("participants", "comparison_participants.csv")):
            each = (
                getattr(own, table).assign(outcomes=own.outcomes) for own in (comparison, *comparison.further)
            )
            write_csv(pd.concat(each), out / file)
        print(comparison, end="\n\n", flush=True)
        best = " and ".join(comparison.leaders)
        if fits[comparison.leaders[0]].design.hierarchy.predictors and not comparison.approximate:
            print(
                f"Read the effects under {best}. A model that fits worse can show effects that are not there.\n"
            )
    report(fits, out / REPORT, comparison, negligible)
    print(f"The report is {out / REPORT}")
    return NOT_CONVERGED if any(fit.convergence.problems for fit in fits.values()) else 0
