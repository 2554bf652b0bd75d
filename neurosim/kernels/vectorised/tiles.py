"""The sums of many states on a dense matrix, a tile of the weights at a time.

A tile stays in the cache while all the states use it, and its sums stay in registers.
"""

from neurosim._support.arrays import Bits, Ints, Sums
from neurosim.kernels.jit import compiled, shared
from neurosim.kernels.rule import Rule, Wiring
from neurosim.kernels.vectorised.vectors import cast, load, lowest_bit, pack, store, unsigned

_WORD = 64
LISTENERS = 128
SENDERS = 256  # so many weights of 8 bits add up within 16


@shared
def _list_senders(bits: int, first: int, size: int, starts: Ints, count: int) -> int:
    """Append where the weights begin of each sender that has a bit. Returns the new count."""
    while bits:
        starts[unsigned(count)] = (first + lowest_bit(bits)) * size
        count, bits = count + 1, bits & (bits - 1)
    return count


@shared
def _list_changes(states: Bits, row: int, first: int, movers: Ints, counts: Ints) -> None:
    """The senders of a tile that rose since the row before, and those that fell."""
    size, rises, falls = states.shape[1], 0, 0
    for sender in range(first, min(first + SENDERS, size), _WORD):
        overlap = max(0, sender + _WORD - size)
        place = row * size + sender - overlap
        now, before = load(states, place, _WORD), load(states, place - size, _WORD)
        rises = _list_senders(
            pack(now > before) & -1 << overlap, sender - overlap, size, movers[0], rises
        )
        falls = _list_senders(
            pack(now < before) & -1 << overlap, sender - overlap, size, movers[1], falls
        )
    counts[0], counts[1] = rises, falls


@shared
def _add_up(weights: Sums, column: int, movers: Ints, counts: Ints, totals: Sums) -> None:
    total = load(totals, 0, LISTENERS) * 0
    for k in range(counts[0]):
        total = total + cast(load(weights, movers[0, k] + column, LISTENERS), totals)
    for k in range(counts[1]):
        total = total - cast(load(weights, movers[1, k] + column, LISTENERS), totals)
    store(totals, 0, total)


@compiled
def fill_later_sums(
    wiring: Wiring, rule: Rule, states: Bits, movers: Ints, counts: Ints, totals: Sums, sums: Sums
) -> None:
    """As `fill_sums` from row 1 on. Those rows must hold zeros.

    `movers`, `counts` and `totals` are room to work in.
    """
    rows, size = states.shape
    for first in range(0, size, SENDERS):
        for row in range(1, rows):
            _list_changes(states, row, first, movers[row], counts[row])
        for column in range(0, size, LISTENERS):
            overlap = max(0, column + LISTENERS - size)  # the last tile ends with the matrix
            for row in range(1, rows):
                _add_up(wiring.weights, column - overlap, movers[row], counts[row], totals)
                if overlap:
                    for k in range(LISTENERS - overlap):
                        sums[row, unsigned(column + k)] += totals[unsigned(overlap + k)]
                else:
                    place = row * size + column
                    gained = cast(load(totals, 0, LISTENERS), sums)
                    store(sums, place, load(sums, place, LISTENERS) + gained)
    for row in range(1, rows):
        for k in range(size):
            change = sums[row, k] + (states[row, k] - states[row - 1, k]) * rule.own[k]
            sums[row, k] = sums[row - 1, k] + change * (1 - rule.low)
