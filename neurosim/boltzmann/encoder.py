"""The encoder of Ackley, Hinton and Sejnowski (1985).

There are two groups of visible neurons. In each pattern, one neuron is on in each group, at the
same position. The groups are linked only through a few hidden neurons, so the machine has to invent
a code for the position.
"""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import Flags, Ints
from neurosim.boltzmann.learning import Learning, learn
from neurosim.model.network import Network, check_network
from neurosim.model.temperature import Steps
from neurosim.studies.sampling.state_space import StateSpace

# The most neurons in one visible group plus the hidden ones. Each cycle lists all their states.
MAX_JUDGED = 14

_DECAY = 0.005  # steps of a fixed size would let the weights grow until the machine freezes
_PROTOCOL: dict[str, Any] = {
    "units": "binary",
    "initial": 0,
    "rule": "sign",
    "rate": 2,
    "halving": None,
    "repeats": 2,
    "free_start": "random",
    "noise": (0.15, 0.05),
    "temperature": Steps([0, 2, 4, 6], [20, 15, 12, 10]),
    "burn_in": 10,
    "until": 20,
    "every": 1,
    "cycles": 20_000,
}


class _Task:
    def __init__(self, size: int, hidden: int) -> None:
        checks.whole_number("size", size, least=2)
        checks.whole_number("hidden", hidden, least=1)
        checks.number("size + hidden", size + hidden, most=MAX_JUDGED)
        self.size, self.patterns = size, np.tile(np.eye(size, dtype=np.int8), 2)
        groups = np.repeat([0, 1, 2], [size, size, hidden])
        is_hidden = groups == 2
        self.connections = (is_hidden[:, None] != is_hidden) | (
            (groups[:, None] == groups) & ~is_hidden
        )

        # A question clamps one group to one pattern. Its answers are the states of all the rest.
        blank, starts = Network(0 * self.connections), np.pad(self.patterns, ((0, 0), (0, hidden)))
        spaces = [StateSpace(blank, groups != side, starts) for side in (0, 1)]
        self.answers = np.concatenate([space.states[space.blocks] for space in spaces])
        wanted = np.tile(self.patterns, (2, 1))[:, None]
        self._is_right = (self.answers[:, :, : 2 * size] == wanted).all(axis=2)

    def examine(self, network: Network) -> tuple[Ints, Flags, Flags]:
        """Three arrays with an entry for each pattern.

        The first is the answer of lowest energy among those that show the pattern. The second says
        whether it is the only one with that energy. The third says whether it is lower than every
        wrong answer; it has a row for the left group clamped, and one for the right.
        """
        rows = self.answers.reshape(-1, network.size)
        energies = network.energy(rows == 1).reshape(self._is_right.shape)
        right = np.where(self._is_right, energies, np.inf)
        lowest = right.min(axis=1, keepdims=True)
        is_completed = ((energies > lowest) | self._is_right).all(axis=1)
        is_clear = (right == lowest).sum(axis=1) == 1
        return right.argmin(axis=1)[: self.size], is_clear[: self.size], is_completed.reshape(2, -1)

    def watch(self, network: Network) -> dict[str, Any]:
        best, is_clear, is_completed = self.examine(network)
        different = len({code.tobytes() for code in self.hidden_parts(best)[is_clear]})
        is_solved = different == self.size and bool(is_completed.all())
        return {"codes": different, "completed": int(is_completed.sum()), "solved": is_solved}

    def hidden_parts(self, best: Ints) -> Any:
        return self.answers[np.arange(self.size), best, 2 * self.size :]


def learn_encoder(size: int = 4, hidden: int = 2, **changes: Any) -> Learning:
    """Teach the encoder of Ackley, Hinton and Sejnowski (1985), by default the 4-2-4 encoder.

    It follows their protocol, and adds a little weight decay. Learning stops once the encoder is
    solved: all patterns have different codes, and each is completed from both sides (see `codes`).

    Parameters
    ----------
    size : int
        The number of neurons in each of the two visible groups, and so of patterns.
    hidden : int
        The number of hidden neurons.
    **changes
        Options for `learn`, such as `seed`. `decay=0` gives the published protocol alone, which
        sometimes gets stuck.

    Returns
    -------
    Learning
        The neurons are the left group, then the right group, then the hidden ones. The history has
        three more columns: the number of different `codes`, the number of patterns `completed`
        from the left plus those completed from the right, and whether the encoder is `solved`.

    Examples
    --------
    >>> ns.boltzmann.learn_encoder(seed=1).solved
    True
    """
    task = _Task(size, hidden)
    options: dict[str, Any] = {"connections": task.connections, "watch": task.watch}
    options |= {"decay": _DECAY} | changes
    return learn(task.patterns, hidden=hidden, **(_PROTOCOL | options))


def codes(network: Network, size: int = 4) -> pd.DataFrame:
    """The hidden code that an encoder has learnt for each pattern, found by listing all states.

    Parameters
    ----------
    network : Network
        The left group, then the right group, then the hidden neurons.
    size : int
        The number of neurons in each visible group.

    Returns
    -------
    pandas.DataFrame
        A row per pattern. `code` is the hidden state of lowest energy when the pattern is clamped.
        It is missing if two states tie. `from_left` says whether the pattern is completed from the
        left: with only the left group clamped, every state of lowest energy shows the pattern on
        the right group too. `from_right` says the same for the other direction.

    Examples
    --------
    >>> encoder = ns.boltzmann.learn_encoder(seed=1).network
    >>> sorted(ns.boltzmann.codes(encoder)["code"])
    ['00', '01', '10', '11']
    """
    hidden = check_network(network).size - 2 * checks.whole_number("size", size, least=2)
    if hidden < 1:
        raise ValueError(
            f"an encoder has two groups of size={size} neurons, and then hidden ones; "
            f"got {network.size} neurons"
        )
    task = _Task(size, hidden)
    best, is_clear, (from_left, from_right) = task.examine(network)
    strings = pd.Series(network._coding.strings(task.hidden_parts(best))).where(is_clear)
    columns = {"code": strings, "from_left": from_left, "from_right": from_right}
    return pd.DataFrame(columns).rename_axis("pattern")
