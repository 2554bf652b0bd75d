"""`anneal` behind dimod's interface. It needs the extra [dimod]."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.discrete import seeds
from neurosim.discrete.matrices import LARGEST
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.neurons import Metropolis, Neuron
from neurosim.model.temperature import MAX_LEVELS, Schedule, Steps
from neurosim.studies.annealing.anneal import anneal, annealing_schedule
from neurosim.studies.annealing.best_states import SWEEP
from neurosim.studies.annealing.schedule import USUAL_SWEEPS

try:
    import dimod
except ModuleNotFoundError as error:
    error.add_note('In a clone of neurosim, install it with: pip install ".[dimod]"')
    raise

_SCHEDULE_TYPES = ("linear", "geometric", "custom")
_UPDATE_RULES = {"Gibbs": Neuron, "Metropolis": Metropolis}


def network_of(bqm: Any) -> Network:
    """Convert a binary quadratic model (an Ising model or a QUBO) to a network.

    dimod adds a coupling to the energy where a network subtracts a weight, so the signs change.

    Parameters
    ----------
    bqm : dimod.BinaryQuadraticModel

    Returns
    -------
    Network
        It has a neuron for each of `bqm.variables`, in that order. Its energy is the model's energy
        without the offset.

    Examples
    --------
    >>> import dimod
    >>> from neurosim.dimod_sampler import network_of
    >>> network_of(dimod.BQM.from_ising({}, {("a", "b"): 2})).energy([1, -1])
    -2.0
    """
    vectors = bqm.to_numpy_vectors(variable_order=list(bqm.variables))
    linear, (rows, columns, couplings), _ = vectors
    pairs = sparse.coo_array((-couplings.astype(float), (rows, columns)), shape=(len(linear),) * 2)
    units = "spin" if bqm.vartype is dimod.SPIN else "binary"
    return Network(pairs + pairs.T, linear.astype(float), units=units)


def _check_betas(name: str, given: Any) -> Floats:
    betas = checks.numeric_array(name, given).astype(float)
    if betas.ndim != 1 or not len(betas) or not (betas >= 0).all():
        raise ValueError(
            f"{name} must be a list of inverse temperatures, each 0 or more; "
            f"got {checks.show(given)}"
        )
    return betas


def _beta_range(network: Network, given: Any) -> Floats:
    """The user's range, or else the range of the default schedule."""
    if given is None:
        temperatures = np.asarray(annealing_schedule(network).temperatures)
        return 1 / temperatures[temperatures > 0][[0, -1]] if temperatures.any() else np.ones(2)
    ends = _check_betas("beta_range", given)
    if len(ends) != 2:
        raise ValueError(f"beta_range must be a first and a last beta; got {checks.show(given)}")
    return ends


def _custom_betas(given: Any, beta_range: Any, sweeps: int | None, per_beta: int) -> Floats:
    betas = _check_betas("beta_schedule", given)
    if sweeps not in (None, len(betas) * per_beta):
        raise ValueError(
            f"beta_schedule and num_sweeps_per_beta make {len(betas) * per_beta} sweeps; "
            f"got num_sweeps={sweeps}. Leave num_sweeps out"
        )
    if beta_range is not None and not np.array_equal(beta_range, betas[[0, -1]]):
        raise ValueError(
            f"beta_schedule goes from {betas[0]:g} to {betas[-1]:g}; "
            f"got beta_range={checks.show(beta_range)}. Leave beta_range out"
        )
    return betas


def _spaced_betas(kind: str, ends: Floats, sweeps: int, per_beta: int) -> Floats:
    count, rest = divmod(sweeps, per_beta)
    if rest or count > MAX_LEVELS:
        raise ValueError(
            f"num_sweeps must be num_sweeps_per_beta times a whole number, at most {MAX_LEVELS:,}; "
            f"got {sweeps} and {per_beta}"
        )
    if count <= 1:  # a single step is made at the last beta
        return ends[2 - count :]
    if np.isinf(ends).any() or (kind == "geometric" and not ends.all()):
        raise ValueError(
            f"beta_range must be finite, and above 0 unless beta_schedule_type='linear'; "
            f"got {ends.tolist()}"
        )
    first, last = ends
    return np.linspace(first, last, count) if kind == "linear" else np.geomspace(first, last, count)


def _schedule_of(betas: Floats, per_beta: int, size: int) -> Steps:
    # A sweep's last neuron wakes at a whole time, so the temperature changes just after that.
    times = np.append(0, np.arange(1, len(betas)) * per_beta + 0.5 / size)
    return Steps(times, (1 / betas.clip(min=1 / LARGEST)).clip(max=LARGEST))


def _neuron_for(criteria: object) -> Neuron:
    """As in dwave-samplers, the case of the letters does not matter."""
    name = criteria.capitalize() if isinstance(criteria, str) else criteria
    return _UPDATE_RULES[checks.choice("proposal_acceptance_criteria", name, _UPDATE_RULES)]()


def _refuse_interrupts(interrupt_function: object) -> None:
    if interrupt_function is not None:
        raise ValueError(
            "interrupt_function is not supported, because the reads are made together and not one "
            "after another. Make several calls with fewer reads"
        )


class Sampler(dimod.Sampler, dimod.Initialized):  # type: ignore[misc]
    """Simulated annealing as a dimod sampler. Each read is one run of `anneal`.

    Its options have the names that they have in dwave-samplers' `SimulatedAnnealingSampler`.

    Examples
    --------
    >>> from neurosim.dimod_sampler import Sampler
    >>> found = Sampler().sample_ising({"a": 1}, {("a", "b"): 1}, num_reads=4, seed=0)
    >>> len(found), float(found.first.energy)
    (4, -2.0)
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keyword arguments of `sample`, each with the properties that concern it."""
        names = list(inspect.signature(self.sample).parameters)[1:]
        return {name: [] for name in names} | {"beta_schedule_type": ["beta_schedule_options"]}

    @property
    def properties(self) -> dict[str, Any]:
        """The values that `beta_schedule_type` may have."""
        return {"beta_schedule_options": _SCHEDULE_TYPES}

    def _starts(self, bqm: Any, given: Any, generator: str, reads: int | None, seed: int) -> Any:
        """A row for each read, with the variables in the model's order."""
        states = self.parse_initial_states(bqm, given, generator, reads, seed % 2**32)[0]
        return states.record.sample[:, [states.variables.index(name) for name in bqm.variables]]

    def sample(
        self,
        bqm: Any,
        *,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        seed: int | None = None,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        beta_range: ArrayLike | None = None,
        beta_schedule_type: str | None = None,
        beta_schedule: ArrayLike | None = None,
        num_sweeps_per_beta: int = 1,
        randomize_order: bool | None = False,
        proposal_acceptance_criteria: str = "Gibbs",
        interrupt_function: None = None,
        jobs: int = 1,
        temperature: float | Schedule | None = None,
        clock: Clock | None = None,
        links: AnyLinks = INSTANT,
    ) -> Any:
        """Anneal a binary quadratic model.

        A read is the best state of its run. If any of the four beta options is given, a read is the
        last state instead, as in dwave-samplers, so that it is a sample at the last beta.

        Parameters
        ----------
        bqm : dimod.BinaryQuadraticModel
        num_reads : int, optional
            By default 32, or one for each of `initial_states`.
        num_sweeps : int, optional
            By default 1,000, or the length of `beta_schedule`. A long `temperature` schedule or a
            slow `clock` makes the default longer, as in `anneal`. With 0, the reads are the starts.
        seed : int, optional
            By default a new one.
        initial_states : samples-like, optional
            The starts, in any form that `dimod.as_samples` takes. By default they are random.
        initial_states_generator : "random", "tile" or "none"
            What to do if there are fewer starts than reads: add random ones, repeat them, or fail.
        beta_range : (first, last), optional
            Inverse temperatures, 1 / T. By default the range of `annealing_schedule`.
        beta_schedule_type : "geometric", "linear" or "custom", optional
            How the betas are spaced within `beta_range`; by default "geometric".
        beta_schedule : list of numbers, optional
            Every beta, for the type "custom".
        num_sweeps_per_beta : int
            How many sweeps are made at each beta.
        randomize_order : bool
            Update neurons that are chosen at random. It means ``clock=ns.Poisson()``.
        proposal_acceptance_criteria : "Gibbs" or "Metropolis"
            The update rule. "Gibbs" is the ordinary neuron, and is much faster here.
        interrupt_function : None
            A function is refused.
        jobs, temperature, clock, links
            As for `anneal`. Values for each neuron, such as those of `Groups`, are in the order of
            `bqm.variables`. Give either `temperature` or the beta options.

        Returns
        -------
        dimod.SampleSet
            Its `info` holds the seed, and `beta_range` and `beta_schedule_type` if betas were used.
        """
        neurons = _neuron_for(proposal_acceptance_criteria)
        _refuse_interrupts(interrupt_function)
        if randomize_order is not None and checks.flag("randomize_order", randomize_order):
            if clock is not None:
                raise ValueError("randomize_order=True sets the clock, so leave out one of the two")
            clock = POISSON
        if num_reads is not None:
            num_reads = checks.whole_number("num_reads", num_reads, least=1)
        if num_sweeps is not None:
            num_sweeps = checks.whole_number("num_sweeps", num_sweeps, least=0)
        per_beta = checks.whole_number("num_sweeps_per_beta", num_sweeps_per_beta, least=1)
        info: dict[str, Any] = {"seed": seeds.resolve_seed(seed)}
        start: Any = "random"
        if initial_states is not None or initial_states_generator != "random":
            generator = initial_states_generator
            start = self._starts(bqm, initial_states, generator, num_reads, info["seed"])
            num_reads = len(start)
        if not bqm.num_variables:
            nothing = np.empty((num_reads or LANES, 0), np.int8)
            return dimod.SampleSet.from_samples_bqm((nothing, []), bqm, info=info)

        network, beta_options = network_of(bqm), (beta_range, beta_schedule_type, beta_schedule)
        uses_betas = per_beta > 1 or any(option is not None for option in beta_options)
        if uses_betas:
            if temperature is not None:
                raise ValueError("temperature and the beta options both set the schedule; give one")
            kind = "geometric" if beta_schedule_type is None else beta_schedule_type
            checks.choice("beta_schedule_type", kind, _SCHEDULE_TYPES)
            if (kind == "custom") != (beta_schedule is not None):
                raise ValueError("give beta_schedule and beta_schedule_type='custom' together")
            if kind == "custom":
                betas = _custom_betas(beta_schedule, beta_range, num_sweeps, per_beta)
                ends = betas[[0, -1]]
            else:
                ends = _beta_range(network, beta_range)
                sweeps = USUAL_SWEEPS if num_sweeps is None else num_sweeps
                betas = _spaced_betas(kind, ends, sweeps, per_beta)
            num_sweeps = len(betas) * per_beta
            temperature = _schedule_of(betas, per_beta, network.size) if num_sweeps else 0
            info |= {"beta_range": ends.tolist(), "beta_schedule_type": kind}

        result = anneal(
            network,
            runs=num_reads,
            sweeps=num_sweeps,
            seed=info["seed"],
            jobs=jobs,
            temperature=temperature,
            neurons=neurons,
            clock=SWEEP if clock is None else clock,
            links=links,
            start=start,
        )
        reads = (result.final_states if uses_betas else result.states).astype(np.int8)
        return dimod.SampleSet.from_samples_bqm((reads, bqm.variables), bqm, info=info)
