"""Make cues from patterns, and compare states with patterns."""

import math
import numbers
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.discrete import seeds
from neurosim.model.labels import labels_of, like
from neurosim.model.network import Network
from neurosim.model.overlaps import overlap_weights, overlap_weights_in
from neurosim.model.selections import NeuronsLike, masked_neurons
from neurosim.model.states import (
    BINARY,
    SPIN,
    UNITS,
    State,
    StateLike,
    Units,
    as_array,
    pattern_bits,
    pattern_rows,
)


def corrupt(pattern: StateLike, fraction: float, *, seed: int | None = None) -> State:
    """Make a noisy cue: a copy of a pattern in which randomly chosen values are flipped.

    Parameters
    ----------
    pattern : array or string
        Its values are -1 and 1, 0 and 1, or bools.
    fraction : float
        The share to flip. Of N values, exactly `round(fraction * N)` are flipped, so that is the
        Hamming distance between the cue and the pattern.
    seed : int, optional
        The same seed flips the same positions.

    Returns
    -------
    array
        It has the pattern's shape and the pattern's two values. Bools become -1 and 1. If the
        pattern is a Series or a DataFrame with labels, so is the cue.

    Examples
    --------
    >>> heart = ns.example_patterns()[0]
    >>> cue = ns.corrupt(heart, 0.25, seed=0)
    >>> cue.shape, int((cue != heart).sum())
    ((12, 12), 36)
    """
    bits, units = pattern_bits("pattern", pattern)
    count = round(checks.number("fraction", fraction, least=0, most=1) * bits.size)
    keys = seeds.streams([seeds.resolve_seed(seed)]).corruption
    bits.ravel()[seeds.shuffles(keys, bits.size)[0, :count]] ^= 1
    return _with_labels(units.values(bits), pattern)


def _with_labels(cue: State, pattern: Any) -> Any:
    """A cue keeps its pattern's labels, so that it also meets a network by label."""
    if labels_of(pattern) is None:
        return cue
    return type(pattern)(cue, *pattern.axes)


class Masked(NamedTuple):
    """The result of `mask`, which has an example.

    Attributes
    ----------
    cue : array
        The pattern, with its hidden part overwritten.
    known : array
        The neurons that are not hidden. Pass them as `clamp=`.
    """

    cue: State
    known: Ints


def mask(
    pattern: StateLike, hidden: Any = 0.5, *, fill: str = "random", seed: int | None = None
) -> Masked:
    """Make a partial cue, for pattern completion: hide a part of a pattern.

    Parameters
    ----------
    pattern : array or string
        Its values are -1 and 1, 0 and 1, or bools.
    hidden : float, mask or index
        The part to hide, in one of three forms.

        - A share of the values. They are taken from the end, which is the bottom of a picture.
        - A mask that is True or 1 where a value is hidden. It is flat or has the pattern's shape.
        - A NumPy index into the pattern, such as `np.s_[:, 6:]`, or `[2, 5]`. For a picture, a
          list of numbers selects rows.
    fill : "random" or "blank"
        What replaces the hidden values. "random" uses fair coin tosses, which favour no pattern.
        "blank" uses the value that is more common in the known part. That suits thin drawings on
        a large background.
    seed : int, optional
        For the coin tosses.

    Returns
    -------
    cue : array
        It has the pattern's shape, its two values, and its pandas labels if it has any.
    known : array
        The numbers of the neurons that are not hidden. Pass them as `clamp=`. For a pattern with
        labels, it is a Series that is True at those neurons.

    Examples
    --------
    >>> patterns = ns.example_patterns()
    >>> cue, known = ns.mask(patterns[0], 0.4, seed=0)
    >>> run = ns.simulate(ns.hebb(patterns), cue, clamp=known, seed=0)
    >>> ns.describe_end(run, patterns)
    'pattern 0'
    >>> ns.mask("+-++", [0, 0, 1, 1]).known.tolist()
    [0, 1]
    """
    bits, units = pattern_bits("pattern", pattern)
    is_hidden = _hidden_flags(hidden, pattern, bits.shape)
    if checks.choice("fill", fill, ["random", "blank"]) == "blank":
        bits[is_hidden] = 2 * np.count_nonzero(bits[~is_hidden]) > np.count_nonzero(~is_hidden)
    else:
        keys = seeds.streams([seeds.resolve_seed(seed)]).corruption
        bits[is_hidden] = seeds.tosses(keys, int(is_hidden.sum()))[0]
    known: Any = np.flatnonzero(~is_hidden)
    if len(labels := labels_of(pattern) or ()) == bits.size:
        import pandas as pd  # slow to import, but already loaded by the caller

        known = pd.Series(~is_hidden.ravel(), labels)
    return Masked(_with_labels(units.values(bits), pattern), known)


def _hidden_flags(hidden: Any, pattern: StateLike, shape: tuple[int, ...]) -> Flags:
    """True for each value of a pattern that `hidden` selects, as a share, a mask or an index."""
    flags = np.zeros(shape, bool)
    if hidden is None or isinstance(hidden, numbers.Real):
        count = round(checks.number("hidden", hidden, least=0, most=1) * flags.size)
        flags.ravel()[flags.size - count :] = True
    elif (marked := _marked_by_label(hidden, pattern, shape)) is not None:
        flags.ravel()[marked] = True
    elif (given := _as_mask(like("hidden", hidden, pattern), shape)) is not None:
        flags[given] = True
    else:
        try:
            flags[hidden] = True
        except IndexError as error:
            raise ValueError(
                f"hidden must be a share or a mask, or index the pattern: {error}"
            ) from None
    return flags


def _marked_by_label(hidden: Any, pattern: StateLike, shape: tuple[int, ...]) -> Ints | None:
    """The neurons that a Series marks by their labels, as it would for `clamp=`."""
    if labels_of(hidden) is None or hidden.ndim != 1:
        return None
    return masked_neurons("hidden", hidden, labels_of(pattern), shape)


def _as_mask(hidden: Any, shape: tuple[int, ...]) -> Flags | None:
    """`hidden` as bools, for each value or each row of the pattern. None if it is an index."""
    if isinstance(hidden, tuple):
        # NumPy reads a tuple as an index for each axis, as in np.s_[2, 3] or np.nonzero(mask).
        is_flat = all(np.isscalar(part) for part in hidden)
        if not is_flat or (len(hidden) <= len(shape) and np.asarray(hidden).dtype != bool):
            return None
    elif not np.iterable(hidden):
        return None
    values = as_array("hidden", hidden)
    is_two_valued = np.isin(values, (0, 1)).all() or np.isin(values, (-1, 1)).all()
    if not values.size or not is_two_valued:
        if values.ndim > 1 and values.shape == shape:
            pattern_bits("hidden", values)  # raises: a picture can only be meant as a mask
        return None

    # A list of positions has no reason to repeat one, so a list that does is a mask.
    could_be_positions = (
        values.dtype.kind in "iu"
        and not isinstance(hidden, str)
        and len(np.unique(values)) == len(values)
        and values.max() < shape[0]
    )
    has_mask_shape = values.shape in (shape, shape[:1], (math.prod(shape),))
    if could_be_positions and has_mask_shape:
        raise ValueError(
            f"hidden={values.tolist()} could be a mask or a list of positions. For a mask, pass "
            f"bools: {(values == 1).tolist()}. For positions, pass np.s_[{values.tolist()}, ...]"
        )
    if could_be_positions:
        return None
    if not has_mask_shape:
        raise ValueError(
            f"hidden looks like a mask, so it needs a value for each of the pattern's, which has "
            f"shape {shape}; got shape {values.shape}"
        )
    return np.equal(values, 1).reshape(shape[:1] if values.shape == shape[:1] else shape)


def overlap(
    state: StateLike,
    patterns: StateLike,
    *,
    centred: bool | float = False,
    neurons: NeuronsLike | None = None,
    units: str | None = None,
) -> Floats:
    """The overlap of a state with each pattern: 1 if they are equal, -1 if they are inverses.

    The overlap (or Mattis magnetisation) is the number of equal values minus the number of
    different values, divided by N. `Run.overlaps` gives it over the time of a run.

    Parameters
    ----------
    state : array or string
        One state, flat or as a picture.
    patterns : array or strings
        One pattern or many. If both arguments are pandas objects, they are matched by label.
    centred : bool or float
        Use this for sparse or biased patterns, which have a large plain overlap even with a blank
        state. If True, the overlap is the share of the pattern's high neurons that are high in the
        state, minus the share of its low neurons that are high. A blank state then has 0. A number
        a is the activity in Tsodyks and Feigelman's formula: the mean of (x - a)(s - a) over
        a (1 - a), for values of 0 and 1. True takes a from each pattern.
    neurons : neurons by number, label or mask, optional
        Compare only these. The patterns have a value for every neuron, or just for these.
    units : "spin" or "binary", optional
        Those of a state of graded neurons. They are needed only if they cannot be told: when no
        value is negative, but the patterns have -1.

    Returns
    -------
    array
        One overlap for each pattern.

    Examples
    --------
    >>> ns.overlap("++--", ["++--", "--++", "+++-"]).tolist()
    [1.0, -1.0, 0.5]
    >>> ns.overlap("0000", "1000").tolist(), ns.overlap("0000", "1000", centred=True).tolist()
    ([0.5], [0.0])
    >>> ns.overlap("++--", "+++-", neurons=[2, 3]).tolist()
    [0.0]
    """
    state = like("state", state, patterns)
    stored, pattern_units = pattern_bits("patterns", patterns)
    spins = _spins_of(state, units, pattern_units if not stored.all() else None)
    are_pictures = spins.ndim == 2 and stored.ndim == 3
    is_part = neurons is not None and stored[0].size < spins.size
    if spins.ndim > 2 or (are_pictures and not is_part and spins.shape != stored.shape[1:]):
        raise ValueError(
            f"state must be one state, shaped like a pattern; got shapes {spins.shape} and "
            f"{stored.shape}"
        )
    if neurons is None:
        rows = pattern_rows("patterns", patterns, spins.size)
        weights = overlap_weights(rows, spins.size, centred=centred)
    else:
        # A network without links, which lets neurons be chosen in all the usual ways.
        shape = stored.shape[1:] if stored.ndim == 3 and not is_part else spins.shape
        names = (labels_of(state), labels_of(patterns))
        labels = next((each for each in names if each and len(each) == spins.size), None)
        layout = Network(sparse.csr_array((spins.size, spins.size)), shape=shape, labels=labels)
        weights = overlap_weights_in(layout, patterns, centred=centred, neurons=neurons)
    return weights.of(spins.ravel())


def _spins_of(state: StateLike, units: str | None, of_patterns: Units | None) -> Floats:
    """A state on the scale from -1 to 1, whether it has two values or graded ones."""
    if units is not None:
        coding = UNITS[checks.choice("units", units, UNITS)]
    elif not SPIN.are_graded("state", state) or not np.asarray(state).any():
        return SPIN.spins(pattern_bits("state", state)[0])
    elif np.min(np.asarray(state)) < 0 or of_patterns is None:
        coding = SPIN
    elif of_patterns is BINARY:
        coding = BINARY
    else:
        raise ValueError(
            "state has graded values and none is negative, so they could be spins or binary. "
            "Pass units='spin' or units='binary'"
        )
    return coding.spins(coding.real_values("state", state))
