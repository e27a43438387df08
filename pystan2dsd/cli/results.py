"""The folder of results that `fit`, `compare` and `demo` write."""

from contextlib import closing
from pathlib import Path

from pystan2dsd.comparison import compare
from pystan2dsd.comparison.comparable import check_comparable
from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import Fit, check_outcomes, fit_each, load
from pystan2dsd.measures import measure
from pystan2dsd.output import prepare_folder, write_csv
from pystan2dsd.sampling.settings import Settings

NOT_CONVERGED = 3
_TABLES = ("group", "participants", "effects", "measures", "perturbations")
_SHARED = ("comparison.csv", "comparison_participants.csv", "report.html")


def load_named(paths: list[Path]) -> dict[str, Fit]:
    """Under their models' names, or where those repeat, their files' names."""
    fits = [load(path.expanduser()) for path in paths]
    for names in (
        [fit.name for fit in fits],
        [path.stem for path in paths],
        [str(path.with_suffix("")) for path in paths],
    ):
        if len(set(names)) == len(fits):
            return dict(zip(names, fits, strict=True))
    raise InputError("The same fit is named twice.")


def fit_and_report(designs: dict[str, Design], settings: Settings, out: Path, inputs: list[Path]) -> int:
    for design in designs.values():
        check_outcomes(design)
    if len(designs) > 1 and not any(design.spec.prior_only for design in designs.values()):
        check_comparable(designs)
    out = prepare_folder(out)
    for name in [*_SHARED, *(f"{model}_{table}.csv" for model in designs for table in _TABLES)]:
        if (out / name).resolve() in [path.expanduser().resolve() for path in inputs]:
            raise InputError(
                f"The results would overwrite the input file {out / name}. Choose another --out."
            )

    fits = {}
    with closing(fit_each(list(designs.values()), settings)) as finished:
        for fit in finished:
            fits[fit.name] = fit
            # The draws are saved before anything else can fail. What described an earlier fit goes with it.
            fit.save(out / f"{fit.name}.nc")
            for stale in [*_SHARED, *(f"{fit.name}_{table}.csv" for table in _TABLES)]:
                (out / stale).unlink(missing_ok=True)
            print(fit, f"Fitting took {fit.record['seconds']:.0f} s.", sep="\n", end="\n\n", flush=True)
    for fit in fits.values():
        _write_tables(fit, out)
    return compare_and_report({name: fits[name] for name in designs}, out, settings.cores)


def _write_tables(fit: Fit, out: Path) -> None:
    write_csv(fit.summary().reset_index(), out / f"{fit.name}_group.csv")
    write_csv(fit.participants(), out / f"{fit.name}_participants.csv")
    if fit.design.hierarchy.predictors:
        write_csv(fit.effects(), out / f"{fit.name}_effects.csv")
    write_csv(measure(fit), out / f"{fit.name}_measures.csv")
    if "rt" in fit.design.model.outcomes:
        write_csv(fit.perturbations().reset_index(), out / f"{fit.name}_perturbations.csv")


def compare_and_report(fits: dict[str, Fit], out: Path, cores: int) -> int:
    from pystan2dsd.reporting import report

    comparison = None
    if len(fits) > 1 and not all(fit.design.spec.prior_only for fit in fits.values()):
        comparison = compare(fits, cores=cores)
        write_csv(comparison.table, out / "comparison.csv")
        write_csv(comparison.participants, out / "comparison_participants.csv")
        print(comparison, end="\n\n", flush=True)
    report(fits, out / "report.html", comparison=comparison)
    print(f"The report is {out / 'report.html'}")
    return NOT_CONVERGED if any(fit.convergence.problems for fit in fits.values()) else 0
