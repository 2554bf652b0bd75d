"""Drives an engine from checkpoint to checkpoint, and judges how each run ends."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import NEVER, Ints
from neurosim.engines.base import Engine
from neurosim.kernels import Flips
from neurosim.simulation.cycles import CycleFinder, can_cycle

OUTCOMES = ("limit", "cycle", "fixed_point", "stale")
LIMIT, CYCLE, FIXED_POINT, STALE = range(4)


class Endings(NamedTuple):
    """An entry per run; times are in ticks."""

    outcomes: Ints
    periods: Ints  # 0 unless a cycle
    ticks: Ints  # of the last flip in a frozen run, otherwise of the stop
    wakes: Ints  # through `ticks`
    horizons: Ints  # how far logs are kept: past it, a run went on only to reach a checkpoint


class OutcomeDetector:
    """A frozen run is judged the same wherever checkpoints fall, so engines may differ in them."""

    def __init__(
        self,
        engine: Engine,
        on_flips: Callable[[Ints, Ints, Flips], None],
        longest_span: int = NEVER,
    ) -> None:
        self._longest_span = longest_span
        self._engine, self._batch, self._on_flips = engine, engine.batch, on_flips
        self._cycles = CycleFinder(engine) if can_cycle(engine.batch) else None
        self._outcomes, self._periods = np.zeros((2, len(engine.states)), np.int64)
        self._interventions = 0
        self.limit = 0  # the last tick that the latest call could have played

    def follow(self, until: float | None, stop_early: bool) -> Endings:
        """Play until every run has stopped. A single run can be followed again, for longer."""
        engine, began = self._engine, self._engine.tick
        last_wake = self._batch.timetable.end if stop_early or until is None else NEVER
        runs = np.arange(len(engine.states))
        stops = np.zeros_like(runs)
        if self._cycles:
            self._cycles.restart()  # looks may have been missed since the last call

        self._advance(runs, began)
        booked = max(began, engine.last_booking())
        while True:
            # A process that never ends must not put the default limit off for ever.
            since = booked if engine.busy else max(booked, engine.attended_until)
            self.limit = limit = self._batch.limit(until, since)
            self._judge(runs)
            stops[runs] = engine.tick
            if stop_early and not engine.busy:
                runs = runs[self._outcomes[runs] == LIMIT]
            if not runs.size or engine.tick >= limit:
                break
            if engine.tick >= last_wake and not engine.busy:
                stops[runs] = np.clip(engine.check_pending_messages(runs)[1], engine.tick, limit)
                self._advance(runs, int(stops[runs].max()))
                self._judge(runs[stops[runs] >= self._batch.cold_from])
                break
            self._advance(runs, min(limit, self._next_checkpoint(runs, stop_early)))

        wakes, last_flips, wakes_by_last_flip = engine.progress()
        # While the user has work waiting, anything may still happen.
        outcomes = np.where(engine.busy, LIMIT, self._outcomes)
        frozen = outcomes >= FIXED_POINT
        ended_early = frozen & stop_early
        return Endings(
            outcomes=outcomes,
            periods=self._periods * (outcomes == CYCLE),
            ticks=np.where(frozen, last_flips, stops),
            wakes=np.where(frozen, wakes_by_last_flip, wakes),
            horizons=np.where(
                ended_early, last_flips.clip(max(began, engine.attended_until)), stops
            ),
        )

    def _advance(self, runs: Ints, until: int) -> None:
        counts, flips = self._engine.advance(runs, until)
        self._on_flips(runs, counts, flips)
        if self._cycles:
            self._cycles.note(runs, counts, flips)
        if self._engine.interventions != self._interventions:
            self._interventions = self._engine.interventions
            self._outcomes[:], self._periods[:] = LIMIT, 0
            if self._cycles:
                self._cycles.wait_out_intervention()

    def _next_checkpoint(self, runs: Ints, stop_early: bool) -> int:
        batch, now = self._batch, self._engine.tick
        span = batch.stretch(len(runs))
        if now >= batch.timetable.end:
            span = NEVER
        elif stop_early:
            # Look often at first, and then at intervals that keep the overshoot in proportion.
            least = batch.timetable.span(max(self._engine.stride // len(runs), batch.network.size))
            span = min(span, max(least, (now - batch.cold_from) // 4, batch.cold_from - now))
        last_wake = batch.timetable.end if now < batch.timetable.end else NEVER
        checkpoint = min(now + min(span, self._longest_span), last_wake)
        undecided = runs[self._outcomes[runs] == LIMIT]
        return min(checkpoint, self._cycles.next_look(undecided)) if self._cycles else checkpoint

    def _judge(self, runs: Ints) -> None:
        engine, integers = self._engine, self._batch.integers
        runs = runs[self._outcomes[runs] == LIMIT]
        if engine.tick < self._batch.cold_from or not runs.size:
            return

        frozen = runs[
            ~integers.has_unstable_neuron(engine.states[runs], engine.sums[runs], engine.free)
        ]
        if frozen.size:
            frozen = frozen[~engine.check_pending_messages(frozen)[0]]
            self._outcomes[frozen] = FIXED_POINT
            if self._batch.channel.loss or engine.interventions:  # else every view is true by now
                states = engine.states[frozen]
                misled = integers.has_unstable_neuron(states, integers.sums(states), engine.free)
                self._outcomes[frozen[misled]] = STALE

        runs = runs[self._outcomes[runs] == LIMIT]
        if self._cycles and runs.size:
            self._periods[runs] = periods = self._cycles.look(runs)
            self._outcomes[runs[periods > 0]] = CYCLE
