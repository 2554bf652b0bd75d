"""The limits on sizes, so that a call that is too large is refused before it takes the memory.

docs/limits.md lists them for users. Files and exact answers have tables of their own, in
`files/limits.py` and `studies/exact/limits.py`.
"""

from dataclasses import dataclass


class TooLargeError(ValueError):
    """A question is too large. The message says which limit it passes, and what to do instead.

    Examples
    --------
    >>> try:
    ...     ns.exact(ns.hebb(["+" * 100])).attractors
    ... except ns.TooLargeError as error:
    ...     print(error)
    too large for an exact answer: 100 neurons have 2^100 states, and the limit is 2^21. ...
    """


@dataclass
class Limit:
    most: int
    rule: str  # with {} for the number
    advice: str

    def check(self, count: float, cost: int = 1) -> None:
        """`cost` says how many times the usual memory each of these takes."""
        if count > (most := self.most // cost):
            rule = self.rule.format(f"{most:,}")
            raise TooLargeError(f"{rule}; got {count:,.0f}. {self.advice}")


_SHORTER = "Use a smaller until"
_SAMPLES_ALONE = f"{_SHORTER}, or record=ns.Samples(every=...) alone"
_SEVERAL_CALLS = "Make several, with different seeds"

# The model. A run takes about 100 bytes for each neuron, and 8 for each link's own delay.
NEURONS = Limit(50_000_000, "a network may have at most {} neurons", "Use a smaller network")
TIMED_LINKS = Limit(
    2**28,
    "delays may differ among at most {} links",
    "Use one delay for all links, ns.Groups, or a smaller or sparse network",
)
PATHWAYS = Limit(  # each one adds to the time that the engine takes to compile
    8, "a run may have at most {} pathways", "Add up the weights of those that have the same links"
)

# One run. Each of these is a few gigabytes.
IN_FLIGHT = Limit(
    2**28,
    "the messages in flight must fit in {} slots",
    "Use shorter delays, one delay for all links, or announce='change'",
)
FLIPS = Limit(200_000_000, "a run may log {} flips", _SAMPLES_ALONE)
SENDS = Limit(20_000_000, "a run may log {} sends", _SAMPLES_ALONE)
WAKES = Limit(
    20_000_000, "this run may record {} wakes", f"{_SHORTER}, or leave 'wakes' out of record"
)
MESSAGES = Limit(
    20_000_000, "this run may record {} messages", f"{_SHORTER}, or leave 'messages' out of record"
)
SAMPLES = Limit(
    2_000_000_000, "this run may take {} samples", "Use a larger every or a smaller until"
)
KEPT_WEIGHTS = Limit(
    100_000_000,
    "a run keeps every network that it has had, with at most {} weights in all",
    "Change the network less often",
)

# What is worked out from a run
TRAJECTORY_ROWS = Limit(
    20_000_000,
    "a trajectory with states may have {} rows",
    "Use run.flips or run.states(times), or save the run and read trajectory.parquet",
)
VALUES_OVER_TIME = Limit(
    500_000_000, "one call gives at most {} values over time", "Ask for fewer times"
)
BLAME_ROWS = Limit(50_000_000, "blame gives at most {} rows", f"{_SHORTER} in the run")
TRACED_WAKES = Limit(
    50_000_000,
    "with announce='wake', messages can be traced through {} wakes",
    f"{_SHORTER} in the run",
)

# Studies
RUNS = Limit(20_000_000, "one call makes at most {} runs", _SEVERAL_CALLS)
KEPT_STATES = Limit(
    500_000_000, "one call keeps the states of its runs, at most {} values", _SEVERAL_CALLS
)
SAMPLED_VALUES = Limit(
    250_000_000, "samples gives at most {} values", "Ask for fewer times, or use over_time"
)
SWEEP_CALLS = Limit(
    1_000_000, "a sweep makes at most {} calls", "Let each call do more, with ns.ensemble"
)
CORRELATED = Limit(
    2000,
    "correlations cover at most {} neurons",
    "Ask for .means or .energy, or simulate with record=ns.Samples(every=...)",
)
TRIALS = Limit(1_000_000, "one call makes at most {} trials, at all loads together", "Use fewer")
MATRIX_WEIGHTS = Limit(2**28, "a matrix memory has room for {} weights", "Use smaller patterns")
PROBLEM_LINKS = Limit(
    50_000_000,
    "a problem's network may have {} links",
    "ns.solve(problem) does not need them listed",
)

# Figures
DIAGRAM_NEURONS = Limit(
    64, "a diagram shows at most {} neurons", "ns.plot.weights shows a larger network as a matrix"
)
HEAT_MAP_NEURONS = Limit(
    4096,
    "a heat map shows the weights of at most {} neurons",
    "Draw a part of network.weights with matplotlib's imshow or spy",
)
LANDSCAPE_NEURONS = Limit(
    16,
    "a landscape shows all states of at most {} neurons",
    "ns.plot.energy shows the energy along a run of any size",
)
TABLE_CELLS = Limit(4_000_000, "a table shows at most {} cells", "Show a part")
