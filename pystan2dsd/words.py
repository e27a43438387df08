"""Numbers and lists as a reader would write them. All of it is ASCII, because it is printed too."""

from collections.abc import Iterable

import numpy as np


def number(value: float) -> str:
    """Three significant digits, or all the whole ones, and never an exponent."""
    return fixed([value], value, 3)[0]


def fixed(values: Iterable[float], scale: float, digits: int) -> list[str]:
    """With the decimals that give `scale` this many significant digits."""
    size = float(f"{abs(scale):.{digits}g}")
    decimals = int(np.clip(digits - 1 - np.floor(np.log10(size)), 0, 8)) if 0 < size < np.inf else 0
    return [f"{value:z,.{decimals}f}" if np.isfinite(value) else "-" for value in values]


def estimates(values: Iterable[float], width: float) -> list[str]:
    """To two digits of half the `width` of their interval."""
    return fixed(values, width / 2, 2)


def rounded(values: Iterable[float], scale: float) -> list[str]:
    """To three digits of `scale`, without needless zeros."""
    return [text.rstrip("0").rstrip(".") if "." in text else text for text in fixed(values, scale, 3)]


def probability(value: float) -> str:
    """Draws and integrals cannot show that a probability is exactly 0 or 1."""
    return (
        "-" if np.isnan(value) else "> 0.99" if value > 0.99 else "< 0.01" if value < 0.01 else f"{value:.2f}"
    )


def level_label(level: object) -> str:
    return f"{level:.10g}" if isinstance(level, float) else str(level)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
