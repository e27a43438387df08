"""The results as Markdown, between two markers of a page."""

import platform
from pathlib import Path

from jobs import JOBS, OURS
from worker import Result

START, END = "<!-- benchmark -->", "<!-- /benchmark -->"
FITS = ["Fit", "Program", "Chains", "CPU s", "Peak MB", "Smallest ESS", "Largest R-hat", "Divergences"]
FITS += ["ESS per CPU s", "Ours is faster by"]
LIKELIHOODS = ["Likelihood", "Program", "With gradient", "µs per trial"]
LIKELIHOODS += ["Error of a log density: median, largest", "Ours is faster by"]


def processor() -> str:
    info = Path("/proc/cpuinfo")
    names = [
        line for line in (info.read_text() if info.exists() else "").splitlines() if "model name" in line
    ]
    return names[0].partition(":")[2].strip() if names else platform.machine()


def write_table(results: dict[str, Result], page: Path) -> bool:
    """False, with the page untouched, if it lacks the markers."""
    before, _, rest = (page.read_text(encoding="utf-8") if page.exists() else "").partition(START)
    _, found, after = rest.partition(END)
    if found:
        replace_text(page, f"{before}{START}\n{markdown(results)}\n{END}{after}")
    return bool(found)


def replace_text(path: Path, text: str) -> None:
    """All or nothing. Importing the package's own helper would add to each child's peak memory."""
    scratch = path.with_name(f".{path.name}.writing")
    scratch.write_text(text, encoding="utf-8")
    scratch.replace(path)


def markdown(results: dict[str, Result]) -> str:
    ours = {JOBS[name].task: result for name, result in results.items() if JOBS[name].program == OURS}
    tasks = [job.task for job in JOBS.values()]
    fits, likelihoods = [], []
    for name in sorted(results, key=lambda name: tasks.index(JOBS[name].task)):
        job, result = JOBS[name], results[name]
        compared = job.program != OURS and job.task in ours
        ratio = f"{_figure(_speed(ours[job.task]) / _speed(result))}×" if compared else ""
        label = [job.task, f"{job.program} ({result['version']})"]
        if "smallest_ess" in result:
            fits.append([*label, *_fit_cells(result), ratio])
        else:
            likelihoods.append([*label, *_likelihood_cells(result), ratio])
    processors = " and ".join(sorted({result["processor"] for result in results.values()}))
    parts = [_grid(header, rows) for header, rows in [(FITS, fits), (LIKELIHOODS, likelihoods)] if rows]
    return "\n\n".join([*parts, f"One run of each, on one core of {processors}."])


def _speed(result: Result) -> float:
    if "smallest_ess" in result:
        return result["smallest_ess"] / result["cpu_seconds"]
    return 1 / result["seconds_per_trial"]


def _fit_cells(result: Result) -> list[str]:
    counts = [f"{result[key]:,.0f}" for key in ("chains", "cpu_seconds", "peak_megabytes", "smallest_ess")]
    return [*counts, f"{result['largest_rhat']:.3f}", str(result["divergences"]), _figure(_speed(result))]


def _likelihood_cells(result: Result) -> list[str]:
    errors = [f"{result[key]:.2g}" for key in ("median_error", "largest_error") if key in result]
    microseconds = _figure(1e6 * result["seconds_per_trial"])
    return ["yes" if result["gradient"] else "no", microseconds, ", ".join(errors) or "not measured"]


def _figure(number: float) -> str:
    """Three significant digits, never with an exponent."""
    return f"{float(f'{number:.3g}'):,.10g}"


def _grid(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] * 2 + ["--:"] * (len(header) - 2)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
