"""The compiled engine: it owns the arrays on which `kernels.play` works."""

import numpy as np

from neurosim import kernels
from neurosim._support.arrays import Flags, Ints
from neurosim.engines.base import Engine
from neurosim.engines.batch import Batch
from neurosim.kernels import Flips, Inboxes, NeuronArrays, Progress, Queue
from neurosim.model.links import delays_differ, fates_differ, is_perfect
from neurosim.results.logs import blank_flips, part_of

MAX_IN_FLIGHT = 2**28  # slots for broadcasts or messages; at most 6 GB


class CompiledEngine(Engine):
    name = "compiled"
    stride = 2000

    def __init__(self, batch: Batch) -> None:
        self.batch, self.free = batch, batch.free
        self.states = batch.starts.copy()
        self.sums = batch.integers.sums(self.states)
        runs, size = self.states.shape
        channel, wiring = batch.channel, batch.integers.wiring

        views = self.states.repeat(np.diff(wiring.starts) if fates_differ(channel) else 1, axis=1)
        self._arrays = NeuronArrays(self.states, self.sums, views, self.free)
        counters, ring = np.zeros((2, runs), np.int64), np.zeros((2, runs, 16), np.int64)
        self._queue = Queue(batch.streams.links, *counters, *ring)
        self._inboxes: Inboxes | None = None
        if delays_differ(channel):
            self._inboxes = Inboxes(
                boxes=np.zeros((runs, size, 3), np.int64),
                pool=np.empty((16, 3 if channel.spread else 2), np.int64),
                stamps=(views if channel.spread else views[:, :0]).astype(np.int64),
                last_arrivals=np.zeros(runs, np.int64),
                looks=np.zeros(size, np.int64),
                next_looks=np.zeros(0, np.int64),
                dues=np.zeros(size, np.int64),
                places=np.zeros(size, np.int32),
                used=np.zeros(2, np.int64),
            )

        self._tick = 0
        self._scratch = blank_flips(0)
        self._progress = Progress(*np.zeros((3, runs), np.int64))

    @property
    def tick(self) -> int:
        return self._tick

    def progress(self) -> Progress:
        return self._progress

    def advance(self, runs: Ints, until: int) -> tuple[Ints, Flips]:
        counts = np.zeros(len(runs), np.int64)
        if until == self._tick:
            return counts, blank_flips(0)
        wakes = self.batch.wakes(runs, self._tick, until)
        if len(self._scratch.ticks) < wakes.ticks.size:
            self._scratch = blank_flips(wakes.ticks.size * 5 // 4)
        if self._inboxes and len(self._inboxes.next_looks) < wakes.ticks.shape[1]:
            room = np.zeros(wakes.ticks.shape[1] * 5 // 4, np.int64)
            self._inboxes = self._inboxes._replace(next_looks=room)

        integers, place = self.batch.integers, np.zeros(3, np.int64)
        while status := kernels.play(
            integers.wiring,
            integers.rule,
            self.batch.channel,
            self._arrays,
            self._queue,
            self._inboxes,
            runs,
            wakes,
            until,
            self._scratch,
            counts,
            self._progress,
            place,
        ):
            self._make_room(status)

        flips = part_of(self._scratch, slice(place[2]))
        self._tick = until
        return counts, flips

    def _make_room(self, status: int) -> None:
        if status == kernels.QUEUE_FULL:
            # Slots are found modulo the length, so two copies end to end are a valid longer ring.
            queue = self._queue
            _check_room(2 * queue.ticks.size)
            self._queue = queue._replace(ticks=np.tile(queue.ticks, 2), news=np.tile(queue.news, 2))
        elif status == kernels.POOL_FULL and self._inboxes is not None:
            old = self._inboxes.pool
            _check_room(2 * len(old))
            pool = np.empty((2 * len(old), old.shape[1]), np.int64)
            pool[: len(old)] = old
            self._inboxes = self._inboxes._replace(pool=pool)

    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        coming, last = np.zeros(len(runs), bool), np.zeros(len(runs), np.int64)
        channel = self.batch.channel
        if not is_perfect(channel):
            post = self._arrays, self._queue, self._inboxes
            kernels.check_pending_messages(
                self.batch.integers.wiring, channel, *post, runs, coming, last
            )
        return coming, last


def _check_room(slots: int) -> None:
    if slots > MAX_IN_FLIGHT:
        raise ValueError(
            f"the messages in flight must fit in {MAX_IN_FLIGHT:,} slots; this run needs more. "
            "Use shorter delays, one delay for all links, or announce='change'"
        )
