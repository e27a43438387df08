"""Where the package's Stan programs and example data are, and where it caches."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from pystan2dsd.errors import StanError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
STAN = _BUNDLED / "stan"
EXAMPLES = _BUNDLED / "data"


def cache() -> Path:
    folder = Path(os.environ.get("PYSTAN2DSD_CACHE") or user_cache_path("pystan2dsd")).expanduser().resolve()
    if set(str(folder)) & set(" \t#$%&'\"(),:;="):
        raise StanError(
            f"Stan cannot compile in {folder}, because make does not allow spaces or punctuation in a path. "
            "Set the environment variable PYSTAN2DSD_CACHE to a folder without them."
        )
    return folder
