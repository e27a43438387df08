from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def study():
    """Three people's tidy trials, most of them correct, and more often so when strong."""
    rng = np.random.default_rng(0)
    size = 300
    stimulus = rng.choice([-1, 1], size) * rng.choice([0.1, 0.5, 1.5], size)
    return pd.DataFrame(
        {
            "participant": np.repeat(["p1", "p2", "p3"], size // 3),
            "stimulus": stimulus,
            "response": np.where(2 * stimulus + rng.normal(size=size) > 0, 1, -1),
            "rating": rng.integers(1, 5, size).astype(float),
            "rt": rng.integers(300, 2500, size) / 1000,
        }
    )


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content: str | bytes, name: str = "trials.csv") -> Path:
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
