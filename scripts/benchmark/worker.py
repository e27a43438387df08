"""Calls one function of one job. It imports nothing else, so that it runs in the peers' Python too."""

import json
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

Result = dict[str, Any]


@dataclass(frozen=True)
class Folders:
    data: Path
    """The public CSV files."""
    work: Path
    """This job's own folder, for programs and draws."""


if __name__ == "__main__":
    target, data, work, answer = sys.argv[1:]
    module, function, *arguments = target.split(":")
    result = getattr(import_module(module), function)(Folders(Path(data), Path(work)), *arguments)
    Path(answer).write_text(json.dumps(result))
