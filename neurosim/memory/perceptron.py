"""The perceptron rule: correct the weights until every pattern is stable.

The weights are always a sum of the patterns' Hebbian terms, w_ij = sum of (c_i + c_j) x_i x_j. So
learning keeps only the *embedding strengths* c, one for each pattern and neuron, and builds the
matrix once at the end.
"""

import math

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim._support.chunks import product, run_in_thread
from neurosim.memory.learning import MAX_REAL_NEURONS, _real_network, _signs
from neurosim.model.network import Network
from neurosim.model.states import UNITS, StateLike

MAX_VALUES = 20_000_000  # patterns times neurons; learning holds about a dozen floats for each
MAX_EPOCHS = 20_000

_LEAST_FIELD = 1e-3  # so that a margin of 0 leaves no ties
_LEAST_STABILITY = 1e-3  # a field over the typical length of a neuron's weights (Gardner's kappa)


class NotStorableError(ValueError):
    """The perceptron rule found no weights that make every pattern stable.

    Attributes
    ----------
    network : Network
        The network at the end of learning. `stability` shows which patterns it holds.

    Examples
    --------
    >>> try:
    ...     ns.perceptron(["++++", "+++-"])
    ... except ns.NotStorableError as error:
    ...     print(error.network.is_stable(["++++", "+++-"]).tolist())
    [True, False]
    """

    network: Network


def perceptron(
    patterns: StateLike, *, margin: float = 1, units: str = "spin", tie: str = "high"
) -> Network:
    """Store patterns by the perceptron rule, with symmetric weights (Gardner's algorithm).

    The weights start at zero. Each epoch finds the neurons whose local field does not support a
    pattern strongly enough, and adds that pattern's Hebbian term to their weights. The step is in
    proportion to what the field lacks, and has momentum. The rule stores similar patterns, and more
    than N random ones.

    Parameters
    ----------
    patterns : (P, N) or (P, rows, columns) array, or a list of strings such as "+-+"
        Of -1 and 1, 0 and 1, or bools, as for `hebb`.
    margin : float
        Learning stops once every local field supports every pattern by at least this much. It is
        the `margin` that `stability` reports. With 0, learning stops as soon as the patterns are
        stable, which leaves narrower basins of attraction.
    units : "spin" or "binary"
        Binary units get the weights and thresholds that give them the same fields as spins.
    tie : "high", "low" or "keep"
        As for `Network`.

    Returns
    -------
    Network

    Raises
    ------
    NotStorableError
        If the patterns cannot all be made stable, for example because two of them differ in a
        single neuron.

    Examples
    --------
    >>> alike = ["++++++", "++++--", "+++-+-"]
    >>> table = ns.stability(ns.perceptron(alike, margin=2), alike)
    >>> bool(table["margin"].min() >= 2)
    True
    """
    signs, layout = _signs(patterns, "perceptron", MAX_REAL_NEURONS, MAX_VALUES)
    margin = checks.number("margin", margin, least=0, most=1e6)
    is_binary = checks.choice("units", units, UNITS) == "binary"
    checks.choice("tie", tie, ("high", "low", "keep"))  # before the long part
    spins = signs.astype(float)
    strengths, failure = _learn(spins, margin)
    half = product((strengths * spins).T, spins)
    if is_binary:  # a spin is 2 s - 1
        layout["thresholds"] = half.sum(axis=0) + half.sum(axis=1) - 2 * half.diagonal()
        half *= 2
    network = _real_network(half, layout, units, tie)
    if failure:
        error = NotStorableError(failure)
        error.network = network
        raise error
    return network


class _AlignedFields:
    """From embedding strengths to each neuron's field in each pattern, times its value there."""

    def __init__(self, spins: Floats) -> None:
        self._spins = spins
        self._is_wide = len(spins) <= spins.shape[1]  # multiply in the order that is cheaper
        self._gram = product(spins, spins.T) if self._is_wide else product(spins.T, spins)

    def largest_gain(self) -> float:
        """An upper bound on the eigenvalues of this linear map."""
        return 2 * run_in_thread(lambda: np.linalg.eigvalsh(self._gram), self._gram.size)[-1]

    def __call__(self, strengths: Floats) -> Floats:
        spins, terms = self._spins, strengths * self._spins
        if self._is_wide:
            fields = product(product(spins, terms.T), spins) + product(self._gram, terms)
        else:
            half = product(terms.T, spins)
            fields = product(spins, half + half.T)
        return fields * spins - 2 * strengths.sum(axis=0)  # without the self-connections


def _learn(spins: Floats, margin: float) -> tuple[Floats, str]:
    """The embedding strengths, and why they do not store the patterns, if they do not.

    This is Nesterov's gradient descent on the sum of the squared shortfalls of the fields.
    """
    aligned_fields = _AlignedFields(spins)
    rate = 1 / aligned_fields.largest_gain()
    # Aim past the margin, because a step in proportion to the shortfall never quite removes it.
    enough, target = max(margin * (1 + 1e-9), _LEAST_FIELD), 1.01 * margin + 0.1
    strengths, fields, velocity, field_velocity = np.zeros((4, *spins.shape))
    streak = 0
    for _ in range(MAX_EPOCHS):
        momentum = streak / (streak + 3)
        shortfalls = np.maximum(target - fields - momentum * field_velocity, 0)
        response = aligned_fields(shortfalls)
        velocity = momentum * velocity + rate * shortfalls
        field_velocity = momentum * field_velocity + rate * response
        strengths += velocity
        fields += field_velocity
        if fields.min() >= enough:
            return strengths, ""
        if _corrections_cancel(shortfalls, response):
            return strengths, _explain("no symmetric weights make every pattern stable", fields)
        # Drop the momentum when it carries the weights uphill.
        streak = streak + 1 if np.vdot(shortfalls, field_velocity) > 0 else 0
    return strengths, _explain(f"the patterns were not learnt in {MAX_EPOCHS:,} epochs", fields)


def _corrections_cancel(shortfalls: Floats, response: Floats) -> bool:
    """Whether the corrections add up to almost nothing, which proves that no weights will do.

    Take any weights whose aligned fields are all at least m. Their dot product with the sum of the
    corrections is at least 2 m times the sum of the shortfalls. So if the sum of the corrections
    is short, m is tiny compared with those weights (Farkas's lemma).
    """
    length = math.sqrt(max(0.0, 2 * float(np.vdot(shortfalls, response))))
    return length * math.sqrt(shortfalls.shape[1]) < 2 * _LEAST_STABILITY * shortfalls.sum()


def _explain(failure: str, fields: Floats) -> str:
    pattern, neuron = np.unravel_index(fields.argmin(), fields.shape)
    return (
        f"{failure}; the weakest field is at neuron {neuron} of pattern {pattern}. There may be "
        f"too many patterns ({len(fields):,} for {fields.shape[1]:,} neurons), or two that differ "
        "in a single neuron. Use fewer patterns, or the projection rule with tie='keep'"
    )
