"""The widgets of the tab "Choose the order", and what each does to the walk."""

from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from neurosim.lab import components
from neurosim.lab.components import Button, Download, preset_choice, tie_choice
from neurosim.lab.presets import PRESETS
from neurosim.lab.walk import Walk
from neurosim.lab.words import as_csv, signed
from neurosim.plot.replay_page import replay


class OrderTab:
    def __init__(self) -> None:
        self._walk = Walk.of(next(iter(PRESETS)))
        self._earlier: list[Walk] = []
        self._picked: set[int] | None = None  # while several are being picked
        self.parts: dict[str, Any] = {
            "preset": preset_choice(),
            "tie": tie_choice(),
            "challenge": components.Text(),
            "network": components.NetworkDiagram(self._click),
            "several": Button("", self._pick_or_wake),
            "all": Button("Wake all at once", lambda: self._wake(*range(self._walk.network.size))),
            "undo": Button("Undo", self._undo),
            "reset": Button("Reset", lambda: self._start_at(self._walk.start)),
            "graph": components.StateGraph(self._start_at),
            "odds": components.Odds(),
            "steps": components.Text(),
            "code": components.Code(),
            "replay": Download("replay.html", self._replay),
        }
        for name in ("trajectory", "wake_log"):
            self.parts[f"{name}_csv"] = Download(f"{name}.csv", partial(self._csv, name))
        self.parts["preset"].param.watch(self._choose_preset, "value")
        self.parts["tie"].param.watch(self._choose_tie, "value")
        self._show()

    def _replay(self) -> str:
        return replay(self._walk.run, title=self._walk.preset).html

    def _csv(self, frame: str) -> str:
        return as_csv(getattr(self._walk.run, frame))

    def _choose_preset(self, event: Any) -> None:
        self._earlier.clear()
        self._become(Walk.of(event.new, self._walk.tie))

    def _choose_tie(self, event: Any) -> None:
        """The same order is played again, to show what the rule changes."""
        self._become(replace(self._walk, tie=event.new))

    def _click(self, neuron: int) -> None:
        if self._picked is None:
            self._wake(neuron)
        else:
            self._picked ^= {neuron}
            self._show()

    def _pick_or_wake(self) -> None:
        if self._picked:
            self._wake(*self._picked)
        else:
            self._picked = set() if self._picked is None else None
            self._show()

    def _wake(self, *neurons: int) -> None:
        self._step_to(self._walk.then(*neurons))

    def _start_at(self, state: str) -> None:
        self._step_to(replace(self._walk, start=state, wakes=()))

    def _step_to(self, walk: Walk) -> None:
        if walk != self._walk:
            self._earlier.append(self._walk)
        self._become(walk)

    def _undo(self) -> None:
        if self._earlier:
            self._become(replace(self._earlier.pop(), tie=self._walk.tie))

    def _become(self, walk: Walk) -> None:
        self._walk, self._picked = walk, None
        self._show()

    def _show(self) -> None:
        walk, parts, picked = self._walk, self.parts, self._picked
        with pn.io.hold():
            parts["challenge"].show(text=signed(PRESETS[walk.preset].challenge), role="note")
            parts["network"].show(
                title=walk.headline(), picked=list(picked or ()), **walk.diagram()
            )
            parts["graph"].show(**walk.graph())
            parts["odds"].show(
                title="Exact odds from here",
                lead="If neurons now woke one at a time, at random.",
                rows=[row._asdict() for row in walk.odds_rows()],
            )
            parts["steps"].show(
                text="" if walk.wakes else "None yet.", items=walk.steps(), role="log"
            )
            parts["code"].show(text=walk.python())
            parts["undo"].show(isDisabled=not self._earlier)
            parts["several"].show(
                label="Pick several" if picked is None else "Wake these" if picked else "Cancel",
                isPrimary=picked is not None,
            )
