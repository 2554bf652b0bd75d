"""What the referee needs of an engine. Engines only advance; they judge nothing."""

from abc import ABC, abstractmethod

from neurosim._support.arrays import Bits, Flags, Ints, Sums
from neurosim.engines.batch import Batch
from neurosim.kernels import Flips, Progress


class Engine(ABC):
    """Arrays have a row per run of the batch, and times are in ticks."""

    name: str
    stride: int  # stopping for the referee costs about as much as this many wakes

    batch: Batch
    states: Bits
    sums: Sums  # on each neuron's view
    free: Flags

    # Only users' processes, and so only the SimPy engine, ever change these.
    busy = False  # one of them is alive
    attended_until = 0  # when the last of them ended or acted
    interventions = 0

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
    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        """Whether a view would still change without a new flip, and the last message's arrival."""

    def last_booking(self) -> int:
        """The latest tick for which a user's process is waiting."""
        return 0

    def view_snapshot(self) -> bytes:
        """Whatever interventions have left in the views that recent flips do not account for."""
        return b""
