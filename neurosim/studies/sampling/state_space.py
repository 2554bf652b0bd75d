"""Every state that the free neurons can take, beside the values of the clamped ones."""

from functools import cached_property

import numpy as np
import pandas as pd

from neurosim._support.arrays import Bits, Flags, Floats, Ints, States
from neurosim._support.limits import TooLargeError
from neurosim.model.network import Network
from neurosim.results.logs import pack
from neurosim.studies.ends import distinct_rows
from neurosim.studies.exact.graph import every_state
from neurosim.studies.exact.limits import MAX_VALUES

MAX_STATES = 2**20


class StateSpace:
    """A block of states for each setting of the clamped neurons that occurs in `starts`.

    Within a block the free neurons count up in binary, as in the index of `Exact.stationary`.
    `blocks` gives the block of each start, and `settings` one start for each block. With
    graded neurons, only these two have a meaning.
    """

    def __init__(self, network: Network, free: Flags, starts: States) -> None:
        self.network, self.free = network, free
        firsts, self.blocks = distinct_rows(pack(np.where(free, 0, starts)).view(np.uint8))
        self.settings, self._free_count = starts[firsts], int(free.sum())
        self.block_count, self.size = len(firsts), len(firsts) << self._free_count

    @property
    def _most_states(self) -> int:
        return min(MAX_STATES, MAX_VALUES // self.network.size)

    @property
    def is_listable(self) -> bool:
        return self.settings.dtype != float and self.size <= self._most_states

    def check_listable(self, remedy: str) -> None:
        if self.settings.dtype == float:
            raise ValueError(
                "graded neurons have real values, so their states have no frequencies. "
                "Ask for .means or .correlations, or pass observe=... to sample"
            )
        if self.size > (most := self._most_states):
            times = f"{len(self.settings):,} x " if len(self.settings) > 1 else ""
            raise TooLargeError(
                f"a table of states may have {most:,} rows; {self._free_count:,} free neurons "
                f"need {times}2^{self._free_count}. {remedy}"
            )

    @cached_property
    def states(self) -> Bits:
        """Indexed by block, state and neuron."""
        states = self.settings[:, None].repeat(1 << self._free_count, axis=1)
        states[:, :, self.free] = every_state(self._free_count)
        return states

    @cached_property
    def place_values(self) -> Ints:
        """What each neuron adds to the number of a state by being high."""
        values = np.zeros(self.network.size, np.int64)
        values[self.free] = 1 << np.arange(self._free_count)[::-1]
        return values

    def numbers(self, states: Bits, starts: Ints) -> Ints:
        """The numbers of `states`, which come from these rows of the starts."""
        blocks = self.blocks[starts] if len(self.settings) > 1 else 0
        return (blocks << self._free_count) + states @ self.place_values

    def energies(self, network: Network) -> Floats:
        """The energies, by block and state. `network` may be any network on the same neurons."""
        rows = self.states.reshape(-1, network.size)
        return np.reshape(network.energy(rows == 1), self.states.shape[:2])

    @cached_property
    def index(self) -> "pd.Index[str]":
        rows = self.states.reshape(-1, self.network.size)
        return pd.Index(self.network._coding.strings(rows), name="state")
