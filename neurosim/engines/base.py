"""What the layers above need of an engine: to advance, and to say whether its runs are at rest."""

from abc import ABC, abstractmethod

from neurosim._support.arrays import Flags, Floats, Ints, States, Sums
from neurosim.engines.batch import Batch
from neurosim.kernels import Flips, Progress
from neurosim.model.network import Network
from neurosim.model.routing import Routing
from neurosim.results.logs import HeadStart


class Engine(ABC):
    """Arrays have a row per run of the batch, and times are in ticks."""

    name: str
    stride: int  # stopping to look for an outcome costs about as much as this many wakes

    states: States
    sums: Sums  # on each neuron's view
    free: Flags

    # Only users' processes, and so only the SimPy engine, ever change these.
    network: Network
    routing: Routing
    busy = False  # the user has work waiting
    attended_until = 0  # when the last of that work ended or acted
    interventions = 0

    def __init__(self, batch: Batch) -> None:
        self.batch, self.network, self.routing = batch, batch.network, batch.routing
        self.states, self.free = batch.starts.copy(), batch.free.copy()
        self.sums = self.routing.sums(self.states)

    @property
    @abstractmethod
    def tick(self) -> int:
        """How far the runs that are still going have been played."""

    @abstractmethod
    def advance(self, runs: Ints, until: int) -> tuple[Ints, Flips]:
        """Play through `until`, or until the engine stops being `busy`.

        Returns the number of new flips in each run, and those flips, run after run. The next
        call may overwrite them.
        """

    @abstractmethod
    def progress(self) -> Progress:
        """How many wakes each run has had, and where its last flip falls among them."""

    @abstractmethod
    def variable(self, name: str) -> Floats:
        """A variable of each run's neurons. It is NaN for those whose class lacks it."""

    @abstractmethod
    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        """Whether a view would still change without a new flip, and the last message's arrival."""

    @abstractmethod
    def pending_changes(self, runs: Ints) -> Floats:
        """For each graded sender, the most by which a view of it can still move."""

    @abstractmethod
    def ask_neurons(self, runs: Ints, fields: Floats) -> Flags:
        """Whether `settled` holds for every free neuron, on these fields."""

    def head_start(self) -> HeadStart | None:
        """What the engine has found on its way, of the true sums at its flips."""
        return None

    def last_booking(self) -> int:
        """The latest tick for which a user's process is waiting."""
        return 0

    def view_snapshot(self) -> bytes:
        """Whatever interventions have left in the views that recent flips do not account for."""
        return b""

    def energies(self, runs: Ints | slice = slice(None)) -> Floats:
        """Of the true states."""
        integers = self.network._energy_integers(self.batch.population.is_graded)
        are_true = self.routing.is_perfect and not self._views_can_stay_wrong
        sums = self.sums[runs] if are_true and self.routing.first is integers else None
        return self.batch.population.energies(self.network, self.states[runs], sums)

    def are_settled(self, runs: Ints, sums: Sums | None = None) -> Flags:
        """Whether no free neuron would change at temperature 0. By default, on its view."""
        rows = slice(None) if len(runs) == len(self.states) else runs  # a slice copies nothing
        sums = self.sums[rows] if sums is None else sums
        if self.batch.population.is_ordinary_when_cold:
            return ~self.routing.has_unstable_neuron(self.states[rows], sums, self.free)
        return self.ask_neurons(runs, self.routing.fields(sums))

    def frozen_among(self, runs: Ints) -> Ints:
        """The runs whose neurons are settled, and which no message in flight can unsettle."""
        if not self.batch.population.can_settle:
            return runs[:0]
        runs = runs[self.are_settled(runs)]
        if not runs.size:
            return runs
        if not self.batch.population.is_graded:
            return runs[~self.check_pending_messages(runs)[0]]
        # Graded neurons send for ever, so they must be settled over all that their field can be.
        sums, ranges = self.sums[runs], self.routing.sum_ranges(self.pending_changes(runs))
        return runs[self.are_settled(runs, sums - ranges) & self.are_settled(runs, sums + ranges)]

    def stale_among(self, frozen: Ints) -> Ints:
        """The frozen runs in which a neuron would change if it knew the true state."""
        if not frozen.size or not self._views_can_stay_wrong:
            return frozen[:0]
        return frozen[~self.are_settled(frozen, self.routing.sums(self.states[frozen]))]

    @property
    def _views_can_stay_wrong(self) -> bool:
        has_own_lives = self.batch.population.has_own_lives
        return self.routing.is_lossy or has_own_lives or self.interventions > 0
