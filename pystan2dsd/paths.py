"""Where the package's Stan programs and example data are, and where it caches."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
STAN = _BUNDLED / "stan"
EXAMPLES = _BUNDLED / "data"
PROGRAMS = _PACKAGE / "_bundled" / "programs"
"""Compiled ones, which only a platform wheel has."""


def cache() -> Path:
    return Path(os.environ.get("PYSTAN2DSD_CACHE") or user_cache_path("pystan2dsd")).expanduser().resolve()
