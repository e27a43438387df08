"""The panels as Bokeh figures. Each is made once, and a redraw sends the browser only its new numbers."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, DataRange1d, Range1d
from bokeh.models.annotations import Legend, LegendItem
from bokeh.plotting import figure

from pystan2dsd.explorer.panels import OUTCOME_COLOURS, Panel, outcome_words, round_up
from pystan2dsd.explorer.scene import Scene
from pystan2dsd.explorer.simulation import difficulty_labels, level_numbers
from pystan2dsd.explorer.walks import sample_paths, typical_trial, walk_of
from pystan2dsd.observations import RATING, TIME, Values

_N_PATHS = 8


def plain(text: str) -> str:
    """A user's text, which Bokeh must not read as mathematics. It would then read any HTML in it too."""
    return text.replace("$", "$\N{WORD JOINER}").replace("\\", "\\\N{WORD JOINER}")


class CurvesFigure:
    """Lines for the simulation, and circles for the data."""

    def __init__(self, panel: Panel, data: pd.DataFrame | None) -> None:
        self._panel, self._sources = panel, []
        self.figure = _figure(panel.title, panel.x_label, panel.y_label)
        if panel.y_range:
            low, high = panel.y_range
            self.figure.y_range = Range1d(start=low - 0.03 * (high - low), end=high + 0.03 * (high - low))
        else:
            self.figure.y_range = DataRange1d(start=0, range_padding=0.2)
        if panel.x_ticks:
            self.figure.xaxis.ticker = list(panel.x_ticks)
            self.figure.xaxis.major_label_overrides = {x: plain(text) for x, text in panel.x_ticks.items()}
        lines = {}
        for (words, curve), colour in zip(panel.curves.items(), panel.colours, strict=False):
            source = ColumnDataSource({"x": [], "y": []}, name=f"{panel.title}: {words}")
            self._sources.append(source)
            lines[words] = self.figure.line(source=source, color=colour, line_width=2)
            # A line through one point cannot be seen.
            self.figure.scatter(source=source, color=colour, size=4)
            if data is not None:
                circles = ColumnDataSource(_points(curve(data)), name=f"{panel.title}: {words}, data")
                self.figure.scatter(source=circles, color=colour, fill_alpha=0, size=8, line_width=1.3)
        _add_legend(self.figure, lines)

    def redraw(self, table: pd.DataFrame, values: Values) -> None:
        for source, curve in zip(self._sources, self._panel.curves.values(), strict=True):
            source.data = _points(curve(table))


class PathsFigure:
    """Thin up to the choice, and bold after it."""

    def __init__(self, scene: Scene) -> None:
        self._scene, stimulus = scene, scene.trials.s[typical_trial(scene)]
        self._right_answer = -1 if stimulus < 0 else 1
        at = f" at strength {abs(stimulus):.3g}" if scene.reading.coding != "response" else ""
        if levels := difficulty_labels(scene):
            at = f" at difficulty {levels[level_numbers(scene)[typical_trial(scene)]]}"
        unit = "s" if TIME in scene.model.outcomes else "the model's own unit"
        toward = (
            "the right answer"
            if scene.reading.coding == "accuracy"
            else f"the response {scene.reading.labels[1]}"
        )
        self.figure = _figure(f"Sample paths{at}", f"time ({unit})", f"evidence for {toward}")
        self.figure.x_range = Range1d(start=0, end=1)
        self._paths = [ColumnDataSource({"xs": [], "ys": [], "width": []}) for _ in range(2)]
        self._bounds = ColumnDataSource({"xs": [], "ys": []}, name="Bounds")
        self.figure.multi_line("xs", "ys", source=self._bounds, color="black", line_width=1.5)
        keys = {}
        for words, source, colour in zip(outcome_words(scene), self._paths, OUTCOME_COLOURS, strict=True):
            self.figure.multi_line("xs", "ys", source=source, color=colour, line_width="width", alpha=0.8)
            # The legend has lines of its own, because there may be no path of this kind.
            keys[words] = self.figure.line([np.nan], [np.nan], color=colour)
        if RATING in scene.model.outcomes:
            keys["after choice"] = self.figure.line([np.nan], [np.nan], color="grey", line_width=3)
        _add_legend(self.figure, keys)

    def redraw(self, table: pd.DataFrame, values: Values) -> None:
        walk = walk_of(self._scene, values)
        paths = sample_paths(walk, _N_PATHS)
        for source, response in zip(self._paths, (self._right_answer, -self._right_answer), strict=True):
            own = [path for path in paths if path.response == response]
            stages = [path.to_choice for path in own] + [path.after_choice for path in own]
            source.data = {
                "xs": [stage[0] for stage in stages],
                "ys": [stage[1] for stage in stages],
                "width": [0.6] * len(own) + [2.0] * len(own),
            }
        end = round_up(max(path.after_choice[0, -1] for path in paths))
        time = np.linspace(0, end, 200)
        self._bounds.data = {"xs": [time, time], "ys": [walk.height(time), -walk.height(time)]}
        self.figure.x_range.end = end


def _figure(title: str, x_label: str, y_label: str) -> Any:
    made: Any = figure(
        title=plain(title), tools="", toolbar_location=None, height=300, sizing_mode="stretch_width"
    )
    made.xaxis.axis_label, made.yaxis.axis_label = plain(x_label), plain(y_label)
    made.axis.axis_label_text_font_style, made.axis.minor_tick_line_color = "normal", None
    made.grid.grid_line_alpha = 0.5
    # With room for any tick labels, the frames line up unaided, and a redraw moves none of them.
    made.update(min_border_left=66, min_border_right=14, frame_align=False)
    return made


def _add_legend(made: Any, lines: dict[str, Any]) -> None:
    items = [LegendItem(label=plain(words), renderers=[line]) for words, line in lines.items()]
    legend = Legend(orientation="horizontal", location="left", border_line_color=None)
    legend.update(
        items=items,
        padding=0,
        margin=0,
        spacing=6,
        glyph_width=12,
        label_standoff=3,
        label_text_font_size="12px",
    )
    made.add_layout(legend, "above")


def _points(curve: pd.Series) -> dict[str, Any]:
    return {"x": curve.index.to_numpy(float), "y": curve.to_numpy(float)}
