"""One cue recalled under many timings: the settings, the results, and the Python for both."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

import neurosim as ns
from neurosim.files.wording import in_python
from neurosim.lab import drawings
from neurosim.lab.drawings import art, state_art
from neurosim.lab.words import OddsRow, counted, listed
from neurosim.model.clocks import NAMED_CLOCKS, POISSON, Clock
from neurosim.model.states import State
from neurosim.studies.intervals import clopper_pearson, tail_of

RULES = {
    "Hebb": "hebb",
    "Storkey": "storkey",
    "Projection": "projection",
    "Covariance": "covariance",
    "Perceptron": "perceptron",
    "Dense, power 3 (no loss)": "cubic",
    "Dense, exponential (no loss)": "exponential",
}
DENSE_POWERS: dict[str, int | str] = {"cubic": 3, "exponential": "exp"}
_CLOCK_LABELS = {
    "poisson": "At random (Poisson)",
    "periodic": "Regular, out of step",
    "sweep": "In turn (sweep)",
    "shuffled": "In turn, shuffled",
    "synchronous": "All at once (synchronous)",
}
CLOCKS = {_CLOCK_LABELS[name]: clock for name, clock in NAMED_CLOCKS.items()}
MAX_DELAY, MAX_TEMPERATURE = 3, 2
HOT_UNTIL, UNTIL = 10, 60  # a run that never settles must not keep the page waiting
ENDS_SHOWN = 5

_MOST_LISTED = 8
_PICTURE_READER = """
def picture(text):
    return np.array([[1 if mark == "#" else -1 for mark in row] for row in text.split()])

"""
_LAST_NETWORK = """except ns.NotStorableError as error:
    network = error.network  # as it was at the end of learning
"""
_KINDS = {  # the note and colour of an end: by its outcome, or else by its kind
    "stale": ("stale", "purple"),
    "cycle": ("for ever", "vermilion"),
    "memory": ("a memory", "blue"),
    "inverse": ("an inverse", "sky"),
    "mixture": ("a mixture", "orange"),
    "spurious": ("a spurious state", "orange"),
}
_OTHER_ENDS = {
    "fixed_point": ("other end", "grey"),
    "stale": ("other stale end", "purple"),
    "cycle": ("other cycle", "vermilion"),
}


@dataclass(frozen=True, eq=False)
class Settings:
    """What the user has chosen. The default cue can end as either of two patterns."""

    patterns: State
    chosen: int = 0
    noise: float = 0.35
    noise_seed: int = 37
    drawn_cue: State | None = None  # replaces the chosen pattern with its noise
    rule: str = "hebb"
    clock: Clock = POISSON
    delay: float = 0
    loss: float = 0
    temperature: float = 0
    seed: int = 1
    shown: int = 0  # which of the runs

    @classmethod
    def opening(cls, patterns: State | None = None) -> Self:
        if patterns is None:
            return cls(ns.example_patterns(), chosen=1)
        return cls(patterns, noise=0.25)

    @property
    def cue(self) -> State:
        if self.drawn_cue is not None:
            return self.drawn_cue
        return ns.corrupt(self.patterns[self.chosen], self.noise, seed=self.noise_seed)

    @property
    def rule_name(self) -> str:
        return "dense_memory" if self.rule in DENSE_POWERS else self.rule

    @property
    def rule_options(self) -> dict[str, Any]:
        if self.rule in DENSE_POWERS:
            return {"power": DENSE_POWERS[self.rule]}
        # Projection leaves a zero field where two patterns differ in one pixel.
        return {"tie": "keep"} if self.rule == "projection" else {}

    @property
    def options(self) -> dict[str, Any]:
        """The arguments for `ensemble`. The temperature drops to 0, so that runs can end."""
        schedule = ns.Steps([0, HOT_UNTIL], [self.temperature, 0]) if self.temperature else 0
        return {
            "runs": 200 if self.patterns[0].size <= 256 else 50,
            "clock": self.clock,
            "links": ns.Links(self.delay, self.loss),
            "temperature": schedule,
            "until": UNTIL,
            "seed": self.seed,
        }

    def with_patterns(self, patterns: State, chosen: int = 0) -> Self:
        """The cue is made from the new patterns, even if one was drawn."""
        return replace(self, patterns=drawings.fitted(patterns), chosen=chosen, drawn_cue=None)

    def with_more(self, patterns: State) -> Self:
        return self.with_patterns(np.concatenate([self.patterns, patterns]), len(self.patterns))

    def with_chosen_as(self, picture: State) -> Self:
        patterns = self.patterns.copy()
        patterns[self.chosen] = picture
        return replace(self, patterns=patterns)

    def with_blank_added(self) -> Self:
        blank = np.full_like(self.patterns[:1], -1)
        return replace(self.with_more(blank), drawn_cue=self.drawn_cue)

    def without_chosen(self) -> Self:
        if len(self.patterns) == 1:
            raise ValueError("the network needs at least one pattern. Add another first")
        patterns = np.delete(self.patterns, self.chosen, 0)
        return replace(self, patterns=patterns, chosen=max(0, self.chosen - 1))

    def python(self) -> str:
        """A script that computes the same as `Recall`. It contains no text that a user typed."""

        def literal(picture: State, indent: str = "") -> str:
            rows = "".join(f"{indent}    {row}\n" for row in art(picture).split())
            return f'picture("""\n{rows}{indent}""")'

        patterns = "ns.example_patterns()"
        if not np.array_equal(self.patterns, ns.example_patterns()):
            rows = "".join(f"    {literal(pattern, '    ')},\n" for pattern in self.patterns)
            patterns = f"np.array([\n{rows}])"
        cue = f"ns.corrupt(patterns[{self.chosen}], {self.noise!r}, seed={self.noise_seed})"
        if self.drawn_cue is not None:
            cue = literal(self.drawn_cue)
        imports = "import neurosim as ns\n"
        if "picture" in patterns + cue:
            imports = f"import numpy as np\n\n{imports}\n{_PICTURE_READER}"
        extras = "".join(f", {in_python(*option)}" for option in self.rule_options.items())
        network = f"network = ns.{self.rule_name}(patterns{extras})\n"
        if self.rule == "perceptron":
            network = f"try:\n    {network}{_LAST_NETWORK}"
        options = "".join(
            f"    {name}={'' if isinstance(value, int) else 'ns.'}{value!r},\n"
            for name, value in self.options.items()
        )
        return (
            f"{imports}\n"
            f"patterns = {patterns}\n"
            f"cue = {cue}\n"
            f"{network}\n"
            f"many = ns.ensemble(\n    network,\n    cue,\n{options})\n"
            "odds = many.summary(patterns)\n"
            f"run = many.run({self.shown})\n\n"
            'print(odds.reset_index(drop=True), run, run.trajectory, sep="\\n\\n")\n'
        )


class Recall:
    """The ensemble that some settings give, and the words and numbers that show it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        try:
            rule = getattr(ns, settings.rule_name)
            self.network = rule(settings.patterns, **settings.rule_options)
        except ns.NotStorableError as error:  # the warning will name the patterns that it loses
            self.network = error.network
        self.many = ns.ensemble(self.network, settings.cue, **settings.options, engine="compiled")
        self.odds = self.many.summary(settings.patterns)
        self.run = self.many.run(settings.shown)

    def warning(self) -> str:
        lost = np.flatnonzero(~self.network.is_stable(self.settings.patterns)).tolist()
        if not lost:
            return ""
        remedy = "fewer patterns" if self.settings.rule == "projection" else "the projection rule"
        which = f"pattern{'s' * (len(lost) > 1)} {listed(lost)}"
        if len(lost) > _MOST_LISTED:
            which = f"{len(lost)} of the {len(self.settings.patterns)} patterns"
        return f"This rule cannot store {which}, even for a cue without noise. Try {remedy}."

    def headline(self) -> str:
        ends = int((self.odds["outcome"] != "limit").sum())
        found = counted(ends, "end") if ends else "none settles"
        return f"Same cue, {len(self.many.runs)} runs: {found}"

    def cause(self) -> str:
        """What differs from run to run."""
        settings = self.settings
        causes = {
            "the order of waking": settings.clock not in (ns.Sweep(), ns.Synchronous()),
            "the messages lost": 0 < settings.loss < 1,
            "thermal noise": settings.temperature > 0,
        }
        if found := [cause for cause, applies in causes.items() if applies]:
            return f"They differ only in {listed(found)}."
        return "Nothing is random, so they are all the same."

    def odds_rows(self) -> list[OddsRow]:
        """The commonest ends, and the other runs pooled by their outcome. Likeliest first."""
        runs, rows = self.many.runs, []
        named = self.odds[self.odds["outcome"] != "limit"].head(ENDS_SHOWN)
        rest = runs
        for end, outcome, kind in zip(named.index, named["outcome"], named["kind"], strict=True):
            members = runs.index[(runs["end"] == end) & (runs["outcome"] == outcome)]
            rest, example = rest.drop(members), self.many.run(members[0])
            label = ns.describe_end(example, self.settings.patterns)
            label = example.verdict if outcome == "cycle" else label
            rows.append(self._odds_row(members, label, *_KINDS.get(outcome) or _KINDS[kind]))
        for outcome, pool in rest.groupby("outcome"):
            if outcome == "limit":
                label, note, colour = "not settled", f"by t = {UNTIL}", "black"
            else:
                noun, colour = _OTHER_ENDS[str(outcome)]
                label, note = counted(pool["end"].nunique(), noun), "such as this"
            rows.append(self._odds_row(pool.index, label, note, colour))
        return sorted(rows, key=lambda row: -row.share)

    def _odds_row(self, members: "pd.Index[int]", label: str, note: str, colour: str) -> OddsRow:
        """The row for these runs. It shows the first run's end, or two states of its cycle."""
        ends, first = self.many.runs["end"], int(members[0])
        low, high = map(float, clopper_pearson(len(members), len(ends), tail_of(0.95)))
        pictures = [state_art(self.network, state) for state in ends[first].split("|")[:2]]
        is_shown, share = self.settings.shown in members, len(members) / len(ends)
        return OddsRow(label, note, pictures, share, colour, (low, high), first, is_shown)

    def story(self) -> str:
        """The outcome of the run on show, in words."""
        run, end = self.run, ns.describe_end(self.run, self.settings.patterns)
        when = f"at t = {round(run.time, 2):g}".replace(
            " = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
        )
        outcome = {
            "fixed_point": f"Settled {when}: {end}.",
            "stale": f"Froze {when}: {end}. Some neurons would flip, but they missed messages.",
            "cycle": f"It never settles: it is in a {run.verdict}.",
            "limit": f"Not settled when it was stopped {when}.",
        }[run.outcome]
        if not (rises := int((run.trajectory["delta"] > 0).sum())):
            return f"{outcome} The energy never rose."
        return f"{outcome} The energy rose {counted(rises, 'time')}."

    def playback(self) -> dict[str, Any]:
        """The run as its start and its flips, with an entry per row of the trajectory."""
        trajectory = self.run.trajectory
        return {
            "start": art(self.settings.cue),
            "neurons": self.run.flips["neuron"].tolist(),
            "flipsDone": trajectory["flips"].cumsum().tolist(),
            "energies": {
                "times": trajectory["time"].tolist(),
                "values": trajectory["energy"].round(4).tolist(),
            },
            "rises": {"times": trajectory["time"][trajectory["delta"] > 0].tolist()},
            "fullUntil": self.run.time,
            "hotUntil": HOT_UNTIL if self.settings.temperature else 0,
        }


FRAMES: dict[str, Callable[[Recall], pd.DataFrame]] = {
    "trajectory": lambda recall: recall.run.trajectory,
    "flips": lambda recall: recall.run.flips,
    "states": lambda recall: recall.run.states().reset_index(),
    "odds": lambda recall: recall.odds.reset_index(),
    "runs": lambda recall: recall.many.runs,
}


def warm_up(settings: Settings) -> None:
    """Load or compile the kernels now, so that the first drag of a slider does not wait."""
    for base in (Settings.opening(), settings):  # small networks can have narrower weights
        for rule, loss in itertools.product(RULES.values(), (0, 0.1)):
            if not (loss and rule in DENSE_POWERS):
                Recall(replace(base, rule=rule, delay=1, loss=loss, temperature=1)).playback()
    for clock in CLOCKS.values():
        Recall(replace(settings, clock=clock, temperature=1)).odds_rows()
