"""The widgets of the tab "Old news", and what each does to the position."""

import itertools
from typing import Any

import panel as pn

from neurosim.lab import components
from neurosim.lab.components import WIDGET_STYLE, Button, Download, preset_choice, tie_choice
from neurosim.lab.old_news import Action, Adversary, Position
from neurosim.lab.presets import PRESETS
from neurosim.lab.words import as_csv, signed
from neurosim.plot.replay_page import replay

_FIRST_PRESET = "Two rivals"  # its loop is the easiest to find


class NewsTab:
    def __init__(self) -> None:
        self.parts: dict[str, Any] = {
            "preset": preset_choice(),
            "tie": tie_choice(),
            "start": pn.widgets.Select(label="Start", **WIDGET_STYLE),
            "network": components.NetworkDiagram(lambda neuron: self._act("wake", neuron)),
            "messages": components.Messages(self._act),
            "deliver_all": Button("Deliver all", self._deliver_all),
            "views": components.Views(),
            "undo": Button("Undo", self._undo),
            "reset": Button("Reset", lambda: self._step_to(self._position.history()[0])),
            "verdict": components.Text(),
            "worst": Button("", self._follow_worst_case),
            "finding": components.Text(),
            "steps": components.Text(),
            "code": components.Code(),
            "steps_csv": Download("steps.csv", lambda: as_csv(self._position.frame())),
            "replay": Download("worst_case.html", self._replay),
        }
        self.parts["preset"].value = _FIRST_PRESET
        self._choose_preset()
        self.parts["preset"].param.watch(self._choose_preset, "value")
        for name in ("tie", "start"):
            self.parts[name].param.watch(self._begin, "value")

    def _choose_preset(self, *_: Any) -> None:
        start = PRESETS[self.parts["preset"].value].start
        symbols = "-+" if start[0] in "-+" else "01"
        states = map("".join, itertools.product(symbols, repeat=len(start)))
        self.parts["start"].param.update(options={signed(s): s for s in states}, value=start)
        self._begin()

    def _begin(self, *_: Any) -> None:
        choices = (self.parts[name].value for name in ("preset", "tie", "start"))
        self._position = Position.opening(*choices)
        self._earlier: list[Position] = []
        self._adversary, self._is_revealed = Adversary(self._position), False
        self._show()

    def _replay(self) -> str:
        return replay(self._adversary.worst.run(), title=self._position.preset).html

    def _act(self, action: Action, target: int) -> None:
        self._step_to(self._position.after(action, target))

    def _deliver_all(self) -> None:
        position = self._position
        for message in position.held:
            position = position.after("deliver", message.number)
        self._step_to(position)

    def _next_of_worst_case(self) -> Position | None:
        """None unless the worst case is on show, has steps left, and was followed so far."""
        if self._is_revealed:
            for here, following in itertools.pairwise(self._adversary.positions):
                if here.steps == self._position.steps:
                    return following
        return None

    def _follow_worst_case(self) -> None:
        position = self._next_of_worst_case() or self._adversary.positions[0]
        self._is_revealed = True
        self._step_to(self._position if self._adversary.worst.delay is None else position)

    def _step_to(self, position: Position) -> None:
        if position.steps != self._position.steps:
            self._earlier.append(self._position)
        self._position = position
        self._show()

    def _undo(self) -> None:
        if self._earlier:
            self._position = self._earlier.pop()
            self._show()

    def _show(self) -> None:
        position, parts, adversary = self._position, self.parts, self._adversary
        messages = [message._asdict() for message in position.held]
        is_followed = self._next_of_worst_case() is not None
        with pn.io.hold():
            parts["network"].show(
                title=position.headline(), messages=messages, **position.diagram()
            )
            parts["messages"].show(messages=messages)
            parts["deliver_all"].show(isDisabled=not messages)
            parts["views"].show(rows=position.view_rows())
            parts["undo"].show(isDisabled=not self._earlier)
            parts["verdict"].show(text=position.verdict(), role="status")
            parts["worst"].show(
                label="Next step of the worst case" if is_followed else "Show the worst case",
                isPrimary=is_followed,
            )
            parts["finding"].show(text=adversary.finding() * self._is_revealed, role="note")
            parts["steps"].show(
                text="" if position.steps else "None yet.", items=position.sentences(), role="log"
            )
            parts["code"].show(text=position.python())
            parts["replay"].show(isDisabled=adversary.worst.delay is None)
