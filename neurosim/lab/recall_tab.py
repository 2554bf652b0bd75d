"""The widgets of the tab "Recall", and what each does to the settings."""

import base64
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import NumeralTickFormatter

from neurosim.lab import components, drawings, recall, uploads
from neurosim.lab.components import WIDGET_STYLE, Button, Download
from neurosim.lab.drawings import art, painted
from neurosim.lab.latest import Latest
from neurosim.lab.recall import Recall, Settings
from neurosim.lab.uploads import Reading, UploadError
from neurosim.lab.words import as_csv, counted
from neurosim.plot.replay_page import replay

_UNDO_STEPS = 200
_MAX_SEED = 2**53 - 1  # a browser rounds larger numbers
_MOST_PREVIEWS = 4
_DRAWN = ("patterns", "chosen", "drawn_cue")  # what Undo restores


class RecallTab:
    def __init__(self, settings: Settings) -> None:
        self._settings = self._opening = settings
        self._earlier: deque[Settings] = deque(maxlen=_UNDO_STEPS)
        self._offered: dict[str, Reading] = {}  # of the last upload, if it was in doubt
        self._latest = Latest(lambda: self._settings, Recall, self._show_result)
        self.parts = self._controls() | self._drawing_tools() | self._results()
        self._show_drawings()
        self._show_result(Recall(settings))

    def _controls(self) -> dict[str, Any]:
        def slider(label: str, end: float, step: float, digits: str) -> Any:
            style = NumeralTickFormatter(format=digits)
            return pn.widgets.FloatSlider(
                label=label, end=end, step=step, format=style, tooltips=False, **WIDGET_STYLE
            )

        controls = {
            "rule": pn.widgets.Select(label="Learning rule", options=recall.RULES, **WIDGET_STYLE),
            "clock": pn.widgets.Select(label="Neurons wake", options=recall.CLOCKS, **WIDGET_STYLE),
            "noise": slider("Pixels flipped", 1, 0.01, "0%"),
            "delay": slider("Delay", recall.MAX_DELAY, 0.05, "0.[00]"),
            "loss": slider("Loss", 1, 0.01, "0%"),
            "temperature": slider("Temperature", recall.MAX_TEMPERATURE, 0.02, "0.[00]"),
            "seed": pn.widgets.IntInput(label="Seed", end=_MAX_SEED, **WIDGET_STYLE),
        }
        for name, control in controls.items():
            control.value = getattr(self._settings, name)
            control.param.watch(partial(self._set, name), "value")
        return controls

    def _drawing_tools(self) -> dict[str, Any]:
        return {
            "stored": components.PatternList(lambda index: self._apply(self._with(chosen=index))),
            "pattern": components.Canvas(self._paint_pattern),
            "cue": components.Canvas(self._paint_cue),
            "add": Button("Add", lambda: self._edit(self._settings.with_blank_added)),
            "remove": Button("Remove", lambda: self._edit(self._settings.without_chosen)),
            "undo": Button("Undo", self._undo),
            "corrupt": Button("New noise", lambda: self._corrupt(self._settings.noise_seed + 1)),
            "clear": Button("Clear cue", self._clear_cue),
            "size": pn.widgets.TextInput(
                label="Size of new patterns", placeholder="optional, such as 10x10", **WIDGET_STYLE
            ),
            "load": components.Loader(partial(self._upload, is_added=False)),
            "load_more": components.Loader(partial(self._upload, is_added=True)),
            "blank": Button("Start blank", lambda: self._edit(self._blank)),
            "notice": components.Readings(lambda words: self._load(self._offered[words])),
        }

    def _results(self) -> dict[str, Any]:
        def csv(name: str) -> str:
            return as_csv(recall.FRAMES[name](self._result))

        return {
            "warning": components.Text(),
            "odds": components.Odds(lambda run: self._apply(self._settings, shown=run)),
            "playback": components.Playback(),
            "code": components.Code(),
            "replay": Download("replay.html", lambda: replay(self._result.run).html),
            "patterns": Download("patterns.txt", lambda: drawings.as_file(self._settings.patterns)),
        } | {f"{name}_csv": Download(f"{name}.csv", partial(csv, name)) for name in recall.FRAMES}

    def _with(self, **changes: Any) -> Settings:
        return replace(self._settings, **changes)

    def _set(self, name: str, event: Any) -> None:
        if name == "seed" and (event.new is None or event.new < 0):
            event.obj.value = self._settings.seed
            return
        if name == "rule":  # a dense memory cannot lose messages
            self.parts["loss"].disabled = is_dense = event.new in recall.DENSE_POWERS
            if is_dense:
                self.parts["loss"].value = 0
        # A slider's steps add up to numbers such as 0.15000000000000002.
        value = round(event.new, 6) if isinstance(event.new, float) else event.new
        self._settings = self._with(**{name: value})
        if name == "noise":
            self._corrupt(self._settings.noise_seed)
        else:
            self._apply(self._settings)

    def _corrupt(self, seed: int) -> None:
        if self._settings.drawn_cue is not None:
            self._earlier.append(self._settings)
        self._apply(self._with(drawn_cue=None, noise_seed=seed))

    def _paint_pattern(self, cells: list[int], high: bool) -> None:
        now = self._settings
        self._edit(lambda: now.with_chosen_as(painted(now.patterns[now.chosen], cells, high)))

    def _paint_cue(self, cells: list[int], high: bool) -> None:
        self._edit(lambda: self._with(drawn_cue=painted(self._settings.cue, cells, high)))

    def _clear_cue(self) -> None:
        self._paint_cue(list(range(self._settings.cue.size)), high=False)

    def _size(self) -> tuple[int, int] | None:
        return drawings.parse_size(self.parts["size"].value_input or "")

    def _blank(self) -> Settings:
        shape = self._size() or self._settings.patterns.shape[1:]
        return self._settings.with_patterns(np.full((1, *shape), -1))

    def _upload(self, files: dict[str, str], total: int, is_added: bool) -> None:
        try:
            if total > uploads.MAX_BYTES:
                raise ValueError(
                    f"the page loads {uploads.MAX_BYTES:,} bytes at a time; got {total:,}. "
                    "To load larger files, start the lab with `neurosim lab FILE`"
                )
            contents = {name: base64.b64decode(text) for name, text in files.items()}
            size = self._settings.patterns.shape[1:] if is_added else self._size()
            self._load(uploads.read(contents, size), is_added)
        except ValueError as error:
            # The size of added patterns is fixed, so there is no other reading to offer.
            self._refuse(
                error, error.readings if isinstance(error, UploadError) and not is_added else {}
            )

    def _load(self, reading: Reading, is_added: bool = False) -> None:
        join = self._settings.with_more if is_added else self._settings.with_patterns
        self._keep(join(reading.patterns))
        text = f"{'Added' if is_added else 'Loaded'} {reading.description}"
        self.parts["notice"].show(text=text, role="status")

    def _edit(self, edited: Callable[[], Settings]) -> None:
        try:
            self._keep(edited())
        except ValueError as error:
            self._refuse(error, {})

    def _keep(self, settings: Settings) -> None:
        """Make a change that can be undone."""
        self._earlier.append(self._settings)
        self._apply(settings)

    def _refuse(self, error: ValueError, readings: dict[str, Reading]) -> None:
        self._offered = readings
        offers = [
            {
                "words": words,
                "count": counted(len(reading.patterns), "pattern"),
                "pictures": list(map(art, reading.patterns[:_MOST_PREVIEWS])),
            }
            for words, reading in readings.items()
        ]
        self.parts["notice"].show(
            text=f"{error}. Nothing was changed.", role="alert", offers=offers
        )

    def _undo(self) -> None:
        if self._earlier:
            earlier = self._earlier.pop()
            self._apply(self._with(**{name: getattr(earlier, name) for name in _DRAWN}))

    def _apply(self, settings: Settings, shown: int = 0) -> None:
        self._settings = replace(settings, shown=shown)
        self._show_drawings()
        pn.state.execute(self._latest.catch_up)

    def _show_drawings(self) -> None:
        settings, parts = self._settings, self.parts
        pictures, chosen = list(map(art, settings.patterns)), settings.chosen
        origin = "Noisy" if settings.drawn_cue is None else "Drawn"
        is_edited = settings.drawn_cue is not None or not np.array_equal(
            settings.patterns, self._opening.patterns
        )
        with pn.io.hold():
            parts["stored"].show(pictures=pictures, chosen=chosen, isEdited=is_edited)
            parts["pattern"].show(picture=pictures[chosen], caption=f"Pattern {chosen}")
            parts["cue"].show(picture=art(settings.cue), caption=f"{origin} cue")
            parts["load"].show(label="Load files", mostBytes=uploads.MAX_BYTES)
            parts["load_more"].show(label="Add files", mostBytes=uploads.MAX_BYTES)
            parts["notice"].show(text="")
            parts["add"].show(isDisabled=len(pictures) == drawings.MAX_PATTERNS)
            parts["remove"].show(isDisabled=len(pictures) == 1)
            parts["undo"].show(isDisabled=not self._earlier)

    def _show_result(self, result: Recall) -> None:
        self._result, parts, settings = result, self.parts, result.settings
        with pn.io.hold():
            parts["warning"].show(text=result.warning(), role="status")
            parts["odds"].show(
                title=result.headline(),
                lead=result.cause(),
                cue=art(settings.cue),
                rows=[row._asdict() for row in result.odds_rows()],
            )
            parts["playback"].show(
                title=f"Run {settings.shown}", story=result.story(), **result.playback()
            )
            parts["code"].show(text=settings.python())
