"""One run on one engine: keeps its logs until it has an outcome, and makes the `Run`."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import NEVER, Ints
from neurosim.discrete.ticks import to_time, to_times
from neurosim.engines.base import Engine
from neurosim.kernels import Flips
from neurosim.model.recording import Recording
from neurosim.results.logs import FlipLog, SampleLog
from neurosim.results.run import Run
from neurosim.simulation.outcomes import CYCLE, OUTCOMES, OutcomeDetector


class Driver:
    def __init__(self, engine: Engine, recording: Recording, derives_samples: bool) -> None:
        """With `derives_samples`, samples are worked out from flips; else a process takes them."""
        self._engine, self._recording, self._derives_samples = engine, recording, derives_samples
        self._flips = FlipLog(engine.states.dtype) if recording.flips else None
        self.samples = recording.samples and SampleLog(recording.samples, engine.states[0])
        self._types = engine.batch.population.types_of(
            self.samples.variables if self.samples else ()
        )
        self._detector = OutcomeDetector(engine, self._keep, self._next_pause)

    def _keep(self, runs: Ints, counts: Ints, flips: Flips) -> None:
        if self._flips:
            self._flips.add(flips)
        if self.samples and self._derives_samples:
            self.samples.derive(flips, self._engine.tick, self._engine.variable)

    def _next_pause(self) -> int:
        """Variables leave no trace in the flips, so the engine has to stop for each sample."""
        if not (self.samples and self._derives_samples):
            return NEVER
        return self.samples.next_tick if self._types else self._engine.tick + self.samples.span

    def run(
        self,
        until: float | None,
        stop_early: bool,
        live_logs: Callable[[int], dict[str, Any]] = lambda horizon: {
            "processes": (),
            "_frames": {},
        },
    ) -> Run:
        """`live_logs` gives the fields of the `Run` that only the SimPy engine can fill."""
        engine, batch = self._engine, self._engine.batch
        stop_early, limit = checks.flag("stop_early", stop_early), batch.limit(until)
        if self.samples and batch.last_wake == NEVER:
            self.samples.check_length(min(limit, batch.cold_from) if stop_early else limit)

        endings = self._detector.follow(until, stop_early)
        outcome, period, tick, wakes, horizon = (int(column[0]) for column in endings)
        if engine.busy and until is None:
            logging.getLogger("neurosim").warning(
                "neurosim: stopped at the default limit, t = %g, with a process still alive; "
                "pass until=... to choose the time",
                to_time(engine.tick),
            )

        logs = live_logs(horizon)
        if self._types:
            logs["_frames"]["variables"] = self._variable_frame(horizon)
        samples = None
        if self.samples:
            # A frozen run gets the next sample too, so that its samples show how it ended.
            next_sample = -(-horizon // self.samples.every) * self.samples.every
            is_known = outcome > CYCLE and next_sample <= self._detector.limit
            samples = self.samples.through(next_sample if is_known else horizon, engine.states)
        return Run(
            network=batch.network,
            start=batch.network._coding.values(batch.starts[0]),
            neurons=batch.population.given,
            clock=batch.clock,
            links=batch.links,
            pathways=batch.pathways,
            temperature=batch.temperature,
            clamp=tuple(np.flatnonzero(~batch.free).tolist()),
            until=None if until is None else float(until),
            stop_early=stop_early,
            record=self._recording.listed(),
            seed=int(batch.seeds[0]),
            engine=engine.name,
            outcome=OUTCOMES[outcome],
            period=to_time(period) if outcome == CYCLE else None,
            time=to_time(tick),
            wakes=wakes,
            state=batch.network._coding.values(engine.states[0]),
            _flips=self._flips.so_far() if self._flips else None,
            _head_start=engine.head_start(),
            _samples=samples,
            **logs,
        )

    def _variable_frame(self, horizon: int) -> pd.DataFrame:
        assert self.samples
        count, size = horizon // self.samples.every + 1, self._engine.network.size
        times = to_times(np.arange(count) * self.samples.every)
        columns = {"time": times.repeat(size), "neuron": np.tile(np.arange(size), count)}
        for name, rows in self.samples.variables.items():
            values = np.concatenate(rows[:count])
            # A neuron that lacks the variable has NaN, and Python may have put a float in an int.
            with np.errstate(invalid="ignore"):
                typed: Any = values.astype(self._types[name])
            columns[name] = typed if (typed == values).all() else values
        return pd.DataFrame(columns)
