"""How `play` calls the compiled `wake` and `settled` of a user's neurons.

They are called through their addresses. So `play` is compiled once and kept on disk, and a new
class of neuron only has to compile its own few lines.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from neurosim._support.arrays import Flags, Floats, Index, Ints, Keys, States
from neurosim.kernels.jit import compiled, primitive, shared
from neurosim.kernels.random import draw, uniform
from neurosim.kernels.rule import Rule, value_of

# The `self` of a compiled method: these fields, and then a word for each variable.
_FIELDS = (
    [(name, float) for name in ("value", "field", "now", "elapsed", "temperature", "thermal_noise")]
    + [(name, np.int64) for name in ("_whole_value", "low", "high", "index", "_tie")]
    + [("_tick", np.int64), ("_draws", np.int64), ("_key", np.uint64)]
)
SELF = np.dtype((np.record, _FIELDS))


class Agents(NamedTuple):
    """The neurons' own code and variables."""

    wakes: Ints  # the address of each neuron's `wake`
    rests: Ints  # and of its `settled`
    graded: Flags
    variables: Ints  # [run, neuron, variable]; each is the 8 bytes of a float, int or bool
    last_wakes: Ints
    keys: Keys
    ticks_per_unit: float
    level_ticks: Ints  # at which each temperature begins, and then NEVER
    temperatures: Floats
    self: Any  # one record of SELF
    own: Ints  # the memory just after that record


@shared
def neuron_draw(key: Any, tick: int, neuron: int, number: int) -> float:
    """What `Neuron.random` gives. `number` counts the neuron's draws in this instant."""
    return uniform(draw(draw(key, tick), neuron), number)


@primitive
def _call(address: Any, record: Any, field: Any) -> Any:
    def emit(context: Any, builder: Any, function: Any, array: Any, number: Any) -> Any:
        pointer = context.make_array(record)(context, builder, array).data
        kind = ir.FunctionType(number.type, [pointer.type, number.type])
        return builder.call(builder.inttoptr(function, kind.as_pointer()), [pointer, number])

    return types.float64, emit


@shared
def prepare_self(
    agents: Agents, rule: Rule, run: Index, neuron: Index, tick: int, state: Any, field: float
) -> None:
    me, value = agents.self[0], value_of(rule, state)
    me.value, me._whole_value, me.field, me.index = value, value, field, neuron
    me.now = tick / agents.ticks_per_unit
    me.elapsed = (tick - agents.last_wakes[run, neuron]) / agents.ticks_per_unit
    me._key, me._tick, me._draws = agents.keys[run], tick, 0
    for word in range(len(agents.own)):
        agents.own[word] = agents.variables[run, neuron, word]


@shared
def call_wake(agents: Agents, rule: Rule, run: Index, neuron: Index, field: float) -> float:
    """The neuron's new value. It is NaN, and nothing is kept, if the user's code went wrong."""
    me = agents.self[0]
    value: float = _call(agents.wakes[neuron], agents.self, field)
    is_between, is_extreme = (rule.low < value) & (value < 1), (value == rule.low) | (value == 1)
    if not (is_extreme | (is_between & agents.graded[neuron])):  # one branch, which never surprises
        return np.nan
    agents.last_wakes[run, neuron] = me._tick
    for word in range(len(agents.own)):
        agents.variables[run, neuron, word] = agents.own[word]
    return value


@compiled
def find_settled(
    agents: Agents,
    rule: Rule,
    free: Flags,
    states: States,
    runs: Ints,
    tick: int,
    fields: Floats,
    are_settled: Flags,
) -> int:
    """Ask every free neuron of the runs. Returns the place of a run whose code failed, or -1."""
    me = agents.self[0]
    me.temperature = me.thermal_noise = 0.0
    for row, run in enumerate(runs):
        answer = 1.0
        for neuron in range(len(free)):
            if free[neuron] and answer == 1.0:
                field = fields[row, neuron]
                prepare_self(agents, rule, run, neuron, tick, states[run, neuron], field)
                answer = _call(agents.rests[neuron], agents.self, field)
        if np.isnan(answer):
            return row
        are_settled[row] = answer == 1.0
    return -1
