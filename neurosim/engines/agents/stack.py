"""Many runs on SimPy, for studies of neurons that cannot be compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.engines.agents.engine import SimPyEngine
from neurosim.engines.base import Engine
from neurosim.engines.batch import Batch
from neurosim.kernels import Flips, Progress

_ONLY_RUN = np.zeros(1, np.int64)


class SimPyStack(Engine):
    """A SimPy engine for each run of a batch, which together look like one engine."""

    name, stride = SimPyEngine.name, SimPyEngine.stride

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self._engines = [SimPyEngine(batch.single(run)) for run in range(len(self.states))]
        self._tick = 0
        for engine in self._engines:
            engine.start()

    @property
    def tick(self) -> int:
        return self._tick

    def _columns(self, runs: Any, ask: Callable[[SimPyEngine], Any]) -> list[Any]:
        answers = (ask(self._engines[run]) for run in runs)
        return list(map(np.concatenate, zip(*answers, strict=True)))

    def advance(self, runs: Ints, until: int) -> tuple[Ints, Flips]:
        def advanced(engine: SimPyEngine) -> tuple[Any, ...]:
            counts, flips = engine.advance(_ONLY_RUN, until)
            return engine.states, engine.sums, counts, *flips

        self.states[runs], self.sums[runs], counts, *flips = self._columns(runs, advanced)
        self._tick = until
        return counts, Flips._make(flips)

    def progress(self) -> Progress:
        return Progress._make(self._columns(range(len(self._engines)), SimPyEngine.progress))

    def variable(self, name: str) -> Floats:
        return np.concatenate([engine.variable(name) for engine in self._engines])

    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        has_news, last = self._columns(
            runs, lambda engine: engine.check_pending_messages(_ONLY_RUN)
        )
        return has_news, last

    def pending_changes(self, runs: Ints) -> Floats:
        return np.concatenate([self._engines[run].pending_changes(_ONLY_RUN) for run in runs])

    def ask_neurons(self, runs: Ints, fields: Floats) -> Flags:
        rows = zip(runs, fields, strict=True)
        return np.concatenate(
            [self._engines[k].ask_neurons(_ONLY_RUN, row[None]) for k, row in rows]
        )
