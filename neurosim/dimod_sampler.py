"""`anneal` behind dimod's interface. It needs the extra [dimod]."""

from typing import Any

import numpy as np
from scipy import sparse

from neurosim._support import checks
from neurosim.discrete import seeds
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.network import Network
from neurosim.studies.annealing.anneal import anneal

try:
    import dimod
except ModuleNotFoundError as error:
    error.add_note('In a clone of neurosim, install it with: pip install ".[dimod]"')
    raise

_OPTIONS = ("jobs", "temperature", "clock", "links")


def network_of(bqm: Any) -> Network:
    """The network whose energy is the model's, less its offset, over `bqm.variables` in order.

    dimod adds its couplings to the energy, so they are weights negated.
    """
    vectors = bqm.to_numpy_vectors(variable_order=list(bqm.variables))
    linear, (rows, columns, couplings), _ = vectors
    pairs = sparse.coo_array((-couplings.astype(float), (rows, columns)), shape=(len(linear),) * 2)
    units = "spin" if bqm.vartype is dimod.SPIN else "binary"
    return Network(pairs + pairs.T, linear.astype(float), units=units)


class Sampler(dimod.Sampler):  # type: ignore[misc]
    """A dimod sampler whose reads are the best states of the runs of `anneal`."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keyword arguments that `sample` takes, as dimod lists them."""
        return {name: [] for name in ("num_reads", "num_sweeps", "seed", *_OPTIONS)}

    @property
    def properties(self) -> dict[str, Any]:
        """Empty; dimod requires it."""
        return {}

    def sample(
        self,
        bqm: Any,
        *,
        num_reads: int = LANES,
        num_sweeps: int = 1000,
        seed: int | None = None,
        **options: Any,
    ) -> Any:
        """Anneal a binary quadratic model, and keep the seed in the result's `info`.

        `options` are `anneal`'s jobs, temperature, clock and links.
        """
        options = self.remove_unknown_kwargs(**options)  # with a warning, as dimod requires
        runs = checks.whole_number("num_reads", num_reads, least=1)
        sweeps = checks.whole_number("num_sweeps", num_sweeps, least=1)
        root, states = seeds.resolve_seed(seed), np.empty((runs, 0), np.int32)
        if bqm.num_variables:
            states = anneal(network_of(bqm), runs=runs, sweeps=sweeps, seed=root, **options).states
        samples = states.astype(np.int8), bqm.variables
        return dimod.SampleSet.from_samples_bqm(samples, bqm, info={"seed": root})
