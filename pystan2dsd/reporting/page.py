"""A self-contained HTML page, made of blocks. Whatever text goes into a block is escaped."""

import base64
import io
import os
import warnings
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from pystan2dsd import __version__, words
from pystan2dsd.output import replacing

Block = Markup

_DOTS_PER_INCH = 150
_SCREEN_PIXELS_PER_INCH = 100
_TEMPLATES = Environment(
    loader=PackageLoader("pystan2dsd.reporting"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_MACROS: Any = _TEMPLATES.get_template("blocks.html").module


def write_page(
    path: str | os.PathLike[str], title: str, sections: Mapping[str, list[Block]], subtitle: str = ""
) -> None:
    """`sections` has each heading's blocks. Empty ones are left out."""
    filled = {name: blocks for name, blocks in sections.items() if blocks}
    html = _TEMPLATES.get_template("base.html").render(
        title=title, subtitle=subtitle, sections=filled, version=__version__
    )
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8")


def heading(text: str) -> Block:
    return _MACROS.heading(text)


def paragraph(text: str) -> Block:
    return _MACROS.paragraph(text)


def callout(text: str, kind: Literal["answer", "good", "warning", "bad", "paste"] = "answer") -> Block:
    return _MACROS.callout(text, kind)


def bullets(items: Iterable[str]) -> Block:
    listed = list(items)
    return _MACROS.bullets(listed) if listed else Markup()


def cautions(items: Iterable[str]) -> Block:
    """Several warnings in one box."""
    listed = list(items)
    return _MACROS.warnings(listed) if listed else Markup()


def folded(title: str, blocks: Iterable[Block], *, is_open: bool = False) -> Block:
    """Blocks that a click on the title shows or hides."""
    return _MACROS.folded(title, list(blocks), is_open)


def table(frame: pd.DataFrame, caption: str = "", *, numeric: Collection[str] = ()) -> Block:
    """Without the index. Columns of numbers are set flush right, and so are those named in `numeric`."""
    flush_right = [name in numeric or frame[name].dtype.kind in "iuf" for name in frame]
    rows = [[_cell(value) for value in row] for row in frame.itertuples(index=False)]
    return _MACROS.table(list(frame), rows, flush_right, caption)


def figure(drawing: Figure, caption: str) -> Block:
    png = io.BytesIO()
    with warnings.catch_warnings():
        # Matplotlib's font lacks some scripts. The text and tables around a figure show such labels.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawing.savefig(png, format="png", dpi=_DOTS_PER_INCH)
    width = round(drawing.get_figwidth() * _SCREEN_PIXELS_PER_INCH)
    return _MACROS.figure(base64.b64encode(png.getvalue()).decode(), width, caption)


def number(value: float) -> str:
    return with_minus(words.number(value)) if np.isfinite(value) else "–"


def with_minus(text: str) -> str:
    """For text that has only numbers."""
    return "–" if text == "-" else text.replace("-", "−")


def interval(lower: float, upper: float) -> str:
    return f"{number(lower)} to {number(upper)}" if np.isfinite([lower, upper]).all() else "–"


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    return number(float(value)) if isinstance(value, Real) else str(value)
