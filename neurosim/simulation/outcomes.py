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
    """It asks the engine whether a run is at rest, and so assumes no rule.

    Ordinary neurons that are frozen stay frozen, so engines may look at different times. A user's
    neurons may go on changing while they are settled. For them, all engines look at the same times.
    """

    def __init__(
        self,
        engine: Engine,
        on_flips: Callable[[Ints, Ints, Flips], None],
        next_pause: Callable[[], int] = lambda: NEVER,
    ) -> None:
        self._engine, self._batch = engine, engine.batch
        self._on_flips, self._next_pause = on_flips, next_pause
        self._cycles = CycleFinder(engine) if can_cycle(engine) else None
        self._outcomes, self._periods = np.zeros((2, len(engine.states)), np.int64)
        self._stays_frozen = self._batch.population.is_ordinary_when_cold
        self._interventions = 0
        self.limit = 0  # the last tick that the latest call could have played

    def follow(self, until: float | None, stop_early: bool) -> Endings:
        """Play until every run has stopped. A single run can be followed again, for longer."""
        engine, began = self._engine, self._engine.tick
        last_wake = self._batch.last_wake if stop_early or until is None else NEVER
        runs = np.arange(len(engine.states))
        stops = np.zeros_like(runs)
        if self._cycles:
            self._cycles.restart()  # looks may have been missed since the last call

        self._advance(runs, began)
        booked = max(began, engine.last_booking())
        while True:
            # A process that never ends must not put the default limit off for ever.
            since = booked if engine.busy else max(booked, engine.attended_until)
            self.limit = limit = self._batch.limit(until, since, may_cool=engine.busy)
            is_look = self._stays_frozen or (
                stop_early and self._next_look(engine.tick) == engine.tick
            )
            if is_look or engine.tick >= limit:
                self._judge(runs)
            stops[runs] = engine.tick
            if stop_early and not engine.busy:
                runs = runs[self._outcomes[runs] == LIMIT]
            if not runs.size or engine.tick >= limit:
                break
            if engine.tick >= last_wake and not engine.busy:
                stops[runs] = self._await_last_messages(runs, limit)
                break
            self._advance(runs, min(limit, self._next_checkpoint(runs, stop_early)))

        wakes, last_flips, wakes_by_last_flip = engine.progress()
        # While the user has work waiting, anything may still happen.
        outcomes = np.where(engine.busy, LIMIT, self._outcomes)
        frozen = outcomes >= FIXED_POINT
        ended_early = frozen & (stop_early and self._stays_frozen)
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
        if not self._stays_frozen:
            self._outcomes[runs] = LIMIT
        if self._engine.interventions != self._interventions:
            self._interventions = self._engine.interventions
            self._outcomes[:], self._periods[:] = LIMIT, 0
            if not can_cycle(self._engine):
                self._cycles = None
            else:
                self._cycles = self._cycles or CycleFinder(self._engine)
                self._cycles.wait_out_intervention()

    def _await_last_messages(self, runs: Ints, limit: int) -> Ints:
        """Once nobody wakes any more, each run stops when its messages have arrived."""
        engine = self._engine
        last_act = max(self._batch.last_wake, engine.attended_until)
        self._advance(runs, max(engine.tick, min(limit, engine.routing.released_by(last_act))))
        stops = np.clip(engine.check_pending_messages(runs)[1], engine.tick, limit)
        self._advance(runs, int(stops.max()))
        self._judge(runs[stops >= self._batch.cold_from])
        return stops

    def _next_look(self, tick: int) -> int:
        """From this tick on, when a user's neurons are first asked whether they are settled."""
        batch, look = self._batch, self._batch.cold_from
        if not batch.population.can_settle:
            return NEVER
        wait = int(min(batch.timetable.span(batch.network.size), batch.slowest_wait)) or 1
        while look < tick:
            look += max(wait, (look - batch.cold_from) // 4)
        return look

    def _next_checkpoint(self, runs: Ints, stop_early: bool) -> int:
        batch, now = self._batch, self._engine.tick
        span = NEVER if now >= batch.last_wake else batch.stretch(len(runs))
        if stop_early and not self._stays_frozen:
            span = min(span, self._next_look(now + 1) - now)
        elif stop_early and now < batch.last_wake:
            # Look often at first, and then at intervals that keep the overshoot in proportion.
            least = batch.timetable.span(max(self._engine.stride // len(runs), batch.network.size))
            span = min(span, max(least, (now - batch.cold_from) // 4, batch.cold_from - now))
        last_wake = batch.last_wake if now < batch.last_wake else NEVER
        checkpoint = min(now + span, self._next_pause(), last_wake)
        undecided = runs[self._outcomes[runs] == LIMIT]
        return min(checkpoint, self._cycles.next_look(undecided)) if self._cycles else checkpoint

    def _judge(self, runs: Ints) -> None:
        runs = runs[self._outcomes[runs] == LIMIT]
        if self._engine.tick < self._batch.cold_from or not runs.size:
            return
        frozen = self._engine.frozen_among(runs)
        self._outcomes[frozen] = FIXED_POINT
        self._outcomes[self._engine.stale_among(frozen)] = STALE

        runs = runs[self._outcomes[runs] == LIMIT]
        if self._cycles and runs.size:
            self._periods[runs] = periods = self._cycles.look(runs)
            self._outcomes[runs[periods > 0]] = CYCLE
