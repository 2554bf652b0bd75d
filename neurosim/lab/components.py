"""The parts of the page that Panel has no widget for. Each is drawn by a script in `web/`."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from neurosim.lab.presets import PRESETS, TIES
from neurosim.web import shared

WEB = Path(__file__).with_name("web")


def web_text(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


WIDGET_STYLE: dict[str, Any] = {
    "sizing_mode": "stretch_width",
    "margin": 0,
    "stylesheets": [shared("energy.css") + web_text("parts.css")],
}


class Part(JSComponent):  # type: ignore[misc]
    """A part of the page. `show` sends it content, and it calls `on_gesture` when a user acts."""

    shown = param.String("null")  # as JSON, which travels far faster than Bokeh's own encoding

    def __init__(self, on_gesture: Callable[..., None] | None = None) -> None:
        super().__init__(**WIDGET_STYLE)
        self._on_gesture = on_gesture

    def show(self, **content: Any) -> None:
        self.shown = json.dumps(content)

    def _handle_msg(self, data: str) -> None:
        assert self._on_gesture
        self._on_gesture(**json.loads(data))


def _script(name: str, *needs: str) -> str:
    """A part's own script, after the shared scripts that it uses."""
    return shared("numbers.js", "elements.js", *needs) + web_text("parts.js") + web_text(name)


class Text(Part):
    _esm = _script("text.js")


class Code(Part):
    _esm = _script("code.js")


class Canvas(Part):
    _esm = _script("canvas.js")


class PatternList(Part):
    _esm = _script("patterns.js")


class Loader(Part):
    _esm = _script("loader.js")


class Readings(Part):
    _esm = _script("readings.js")


class Odds(Part):
    _esm = _script("odds.js")


class Playback(Part):
    _esm = _script("playback.js", "player.js", "energy.js")


class NetworkDiagram(Part):
    _esm = _script("network.js")


class StateGraph(Part):
    _esm = _script("graph.js")


class Views(Part):
    _esm = _script("views.js")


class Messages(Part):
    _esm = _script("messages.js")


class Button(Part):
    """Panel's own button loses the keyboard's focus when it is disabled or changes colour."""

    _esm = _script("button.js")

    def __init__(self, label: str, action: Callable[[], None]) -> None:
        super().__init__(action)
        self._label = label
        self.show()

    def show(self, **content: Any) -> None:
        super().show(**{"label": self._label} | content)


class Download(Button):
    """Panel's own download is a link inside a button, and the keyboard cannot press it."""

    _esm = _script("download.js")

    def __init__(self, filename: str, content: Callable[[], str]) -> None:
        super().__init__(filename, lambda: pn.state.execute(self._send_file))
        self._content = content

    async def _send_file(self) -> None:
        """The file is made when it is asked for, on a thread, so the page stays live."""
        text = None
        try:
            text = await asyncio.to_thread(self._content)
        finally:
            self._send_msg(text)


def preset_choice() -> Any:
    return pn.widgets.Select(label="Network", options=list(PRESETS), **WIDGET_STYLE)


def tie_choice() -> Any:
    return pn.widgets.Select(label="On a field of 0, a neuron", options=TIES, **WIDGET_STYLE)
