"""Run pystan2dsd and its peers on the same data, one job at a time on one core, and write the table.

    python scripts/benchmark/run.py --data DIR --out DIR [--peers-python PATH] [--only JOB ...]

A job whose result is already in --out is skipped: delete JOB.json there to run it again.
HSSM, PyMC and PyDDM are installed from requirements.txt, best in an environment of their own.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from jobs import JOBS, Job
from measure import keep_to_one_core, measure
from table import END, START, markdown, processor, replace_text, write_table
from worker import Folders, Result

DOCS = Path(__file__).resolve().parents[2] / "docs" / "speed.md"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="folder of the public CSV files")
    parser.add_argument("--out", type=Path, required=True, help="folder for each job's result")
    parser.add_argument(
        "--peers-python", default=sys.executable, help="a Python that has HSSM, PyMC and PyDDM"
    )
    parser.add_argument(
        "--only", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help=", ".join(JOBS)
    )
    parser.add_argument("--table", type=Path, default=DOCS, help="Markdown file with the benchmark markers")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"--data must be a folder, and {arguments.data} is not one")
    return arguments


def run_job(job: Job, python: str, folders: Folders) -> Result:
    folders.work.mkdir(parents=True, exist_ok=True)
    if job.rows:
        measure(sys.executable, job.rows, folders)
    prepared = measure(python, job.prepare, folders) if job.prepare else {}
    result = prepared | measure(python, job.function, folders)
    result["cpu_seconds"] -= result.get("compile_seconds", 0)
    return result | {"processor": processor()}


def main() -> int:
    arguments = parse_arguments()
    keep_to_one_core()
    data, out = arguments.data.resolve(), arguments.out.resolve()
    files = {name: out / f"{name}.json" for name in JOBS}
    failed = []
    for name in arguments.only:
        if files[name].exists():
            continue
        print(f"Running {name}", flush=True)
        python = arguments.peers_python if JOBS[name].in_peers_python else sys.executable
        try:
            result = run_job(JOBS[name], python, Folders(data, out / name))
        except (subprocess.CalledProcessError, OSError) as error:
            # The other jobs may have an hour of work to do unattended.
            print(f"{name} failed: {error}", file=sys.stderr)
            failed.append(name)
        else:
            replace_text(files[name], json.dumps(result, indent=2))

    if results := {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}:
        print(markdown(results))
        if not write_table(results, arguments.table):
            print(f"The table was not saved: {arguments.table} needs {START} and {END}.", file=sys.stderr)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
