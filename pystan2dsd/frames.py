"""What pandas 3 does by default, for pandas 2 as well."""

import numpy as np
import pandas as pd

TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", np.nan)
)
"""Text in which a missing value stays NaN. In pandas 2, `str` would turn it into the word."""


def detached(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy whose changes do not reach the original, with the type of text that this pandas uses."""
    if not pd.__version__.startswith("2."):
        return frame.copy(deep=False)
    return frame.astype({name: object for name, kind in frame.dtypes.items() if kind == TEXT})
