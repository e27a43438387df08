"""The page: menus and sliders on the left, and figures on the right. Each tab of the browser gets its own."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.models import Column, GridBox, PrintfTickFormatter, Row
from bokeh.models.widgets import Button, Div, Select, Slider

from pystan2dsd.errors import InputError
from pystan2dsd.explorer.figures import CurvesFigure, PathsFigure, plain
from pystan2dsd.explorer.panels import headline, panels_of
from pystan2dsd.explorer.scene import Scene, scene_of_fit, scene_of_model
from pystan2dsd.explorer.simulation import observed, simulated
from pystan2dsd.explorer.sliders import SliderSpec, sliders_of
from pystan2dsd.explorer.walks import has_walk
from pystan2dsd.fitting import Fit
from pystan2dsd.models import MODELS
from pystan2dsd.models.base import ADJUST, CARELESS, LEARNING, Model
from pystan2dsd.models.ddm import SCALE

_ONLY_FOR_FITTING = (LEARNING, ADJUST, CARELESS, SCALE)
_MEDIAN = "the median participant"
_WAIT_MS = 20
# Long labels wrap. The number has room of its own, so that a slider stays in place as its number changes.
# A handle does not glide, which would compete with the redraw.
_WIDGET_CSS = """
label, .bk-slider-title { white-space: normal; display: flex; justify-content: space-between; }
.bk-slider-value { flex: 0 0 4.5em; text-align: right; align-self: end; }
.noUi-origin { transition: none !important; }
"""


class Page:
    """What both pages share. A subclass fills `menus`, and says which scene they stand for."""

    def __init__(self, document: Document) -> None:
        self._document, self._waiting = document, False
        self._scene: Scene | None = None
        self._sliders: dict[SliderSpec, Slider] = {}
        self._figures: list[CurvesFigure | PathsFigure] = []
        self.menus, self._slider_column = (Column(sizing_mode="stretch_width") for _ in range(2))
        self._grid = GridBox(sizing_mode="stretch_width", name="figures")
        self._caption, self._simulation_line, self._data_line = (
            _text("caption"),
            _text("simulation"),
            _text("data"),
        )
        self._problem = _text("problem", color="#b00020", font_weight="bold")
        reset = Button(label="Reset the sliders", name="reset")
        reset.on_click(lambda: self.show())
        controls = Column(
            children=[self.menus, reset, self._slider_column], width=350, sizing_mode="stretch_height"
        )
        controls.styles = {"overflow": "hidden auto", "padding": "4px 14px 12px 8px", "background": "#f5f5f5"}
        lines = [self._caption, self._simulation_line, self._data_line, self._problem]
        results = Column(children=[*lines, self._grid], sizing_mode="stretch_both")
        results.styles = {"overflow": "hidden auto", "padding": "6px 8px", "min-width": "0"}
        document.title = "pystan2dsd explore"
        document.add_root(Row(children=[controls, results], sizing_mode="stretch_both"))

    def scene(self) -> Scene:
        raise NotImplementedError

    def show(self, keep_sliders: bool = False) -> None:
        """Make the sliders and the figures anew, for what the menus now say."""
        kept = {spec.label: slider.value for spec, slider in self._sliders.items() if keep_sliders}
        self._scene = None
        with self._problems_on_page():
            self._scene = scene = self.scene()
            self._sliders = {
                spec: self._slider(spec, kept.get(spec.label, scene.start[spec.parameter][spec.place]))
                for spec in sliders_of(scene)
            }
            data = observed(scene) if scene.has_data else None
            self._figures = [PathsFigure(scene)] if has_walk(scene.model) else []
            self._figures += [CurvesFigure(panel, data) for panel in panels_of(scene)]
            self._caption.text = scene.caption
            self._data_line.text = "" if data is None else f"Data: {headline(data, scene)}."
            self._data_line.visible = data is not None
            self.redraw()
            self._slider_column.children = list(self._sliders.values())
            columns = 3 if len(self._figures) > 4 else 2
            self._grid.update(
                children=[(each.figure, *divmod(i, columns)) for i, each in enumerate(self._figures)],
                cols=["minmax(0, 1fr)"] * columns,
            )

    def redraw(self) -> None:
        self._waiting = False
        if (scene := self._scene) is None:
            return
        values = {name: np.array(value) for name, value in scene.start.items()}
        for spec, slider in self._sliders.items():
            values[spec.parameter][spec.place] = slider.value
        with self._problems_on_page():
            table = simulated(scene, values)
            for each in self._figures:
                each.redraw(table, values)
            self._simulation_line.text = f"Model: {headline(table, scene)}."
            self._set_problem("")

    def _slider(self, spec: SliderSpec, value: Any) -> Slider:
        decimals = max(0, round(-np.log10(spec.step)))
        slider = Slider(
            title=plain(spec.label), start=spec.low, end=spec.high, step=spec.step, value=float(value)
        )
        slider.update(
            name=spec.parameter, sizing_mode="stretch_width", margin=(2, 5), stylesheets=[_WIDGET_CSS]
        )
        slider.update(format=PrintfTickFormatter(format=f"%.{decimals}f"), tooltips=False)
        slider.on_change("value", lambda attr, old, new: self._redraw_soon())
        return slider

    def _redraw_soon(self) -> None:
        """A drag sends many values. Waiting a moment skips those that are already out of date."""
        if not self._waiting:
            self._waiting = True
            self._document.add_timeout_callback(self.redraw, _WAIT_MS)

    @contextmanager
    def _problems_on_page(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._set_problem(str(error))
        except Exception as error:  # A user's own model may raise anything.
            self._set_problem(f"The model could not be simulated. {type(error).__name__}: {error}")

    def _set_problem(self, message: str) -> None:
        """The message takes the place of the model's numbers, and the figures fade, as they are out of date."""
        self._problem.update(text=message, visible=bool(message))
        self._simulation_line.visible = not message
        self._grid.styles = {"opacity": "0.2" if message else "1"}


class ModelPage(Page):
    """The built-in models and the one that is shown first, with their options."""

    def __init__(self, document: Document, first: type[Model]) -> None:
        super().__init__(document)
        self._kinds = {**MODELS, first.name: first}
        self._model = _menu("model", "model", sorted(self._kinds), self._choose_model, first.name)
        self._choose_model()

    def scene(self) -> Scene:
        options = {name: menu.value for name, menu in self._options.items()}
        return scene_of_model(self._kinds[self._model.value](**options))

    def _choose_model(self) -> None:
        self._options = {
            name: _menu(name, option.meaning, option.values, lambda: self.show(keep_sliders=True))
            for name, option in self._kinds[self._model.value].all_choices().items()
            if option not in _ONLY_FOR_FITTING
        }
        self.menus.children = [self._model, *self._options.values()]
        self.show()


class FitPage(Page):
    """A saved fit, whose model and options stay as they were fitted."""

    def __init__(self, document: Document, fit: Fit) -> None:
        super().__init__(document)
        self._fit, model = fit, fit.design.model
        self._person = _menu("participant", "participant", [_MEDIAN, *fit.design.participants], self.show)
        options = _text("options")
        options.text = "Fitted with " + ", ".join(
            f"{name} = {model.options[name]}"
            for name, option in model.all_choices().items()
            if option not in _ONLY_FOR_FITTING
        )
        self.menus.children = [self._person, options]
        self.show()

    def scene(self) -> Scene:
        return scene_of_fit(self._fit, None if self._person.value == _MEDIAN else self._person.value)


def _menu(
    name: str, title: str, values: Iterable[str], changed: Callable[[], None], chosen: str = ""
) -> Select:
    options: list[Any] = list(values)
    menu = Select(name=name, title=title, options=options, value=chosen or options[0])
    menu.update(sizing_mode="stretch_width", margin=(2, 5), stylesheets=[_WIDGET_CSS])
    menu.on_change("value", lambda attr, old, new: changed())
    return menu


def _text(name: str, **styles: str) -> Div:
    """Never read as HTML or as mathematics."""
    css: Any = {key.replace("_", "-"): value for key, value in styles.items()}
    return Div(name=name, render_as_text=True, disable_math=True, styles=css, margin=(2, 5))
