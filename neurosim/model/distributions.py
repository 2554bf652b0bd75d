"""The frozen `scipy.stats` distribution of a `Renewal` clock: its checks and its saved form."""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from neurosim._support import checks
from neurosim.discrete.ticks import MAX_TIME, SHORTEST_TIME


class Unsaved(NamedTuple):
    """Stands for a user's own distribution in a saved result, which holds no code."""

    name: str

    def ppf(self, shares: object) -> NoReturn:
        raise ValueError(
            f"the waits of this saved result came from {self.name}, which is not one of SciPy's "
            "named distributions and was not saved. Pass its settings with your own clock="
        )


def checked(distribution: Any) -> Any:
    if isinstance(distribution, Unsaved):
        return distribution
    from scipy import stats  # slow to load

    if (
        isinstance(distribution, stats.rv_continuous | stats.rv_discrete)
        and not distribution.shapes
    ):
        distribution = distribution.freeze()
    if not isinstance(getattr(distribution, "dist", None), stats.rv_continuous | stats.rv_discrete):
        raise TypeError(
            "distribution must be a frozen scipy.stats distribution, such as "
            f"scipy.stats.gamma(4, scale=0.25); got {checks.show(distribution)}"
        )
    if any(np.ndim(value) for value in (*distribution.args, *distribution.kwds.values())):
        raise ValueError("distribution must be the same for all neurons; got one with arrays")
    shortest, median = distribution.support()[0], distribution.median()
    if not (shortest >= 0 and SHORTEST_TIME <= median <= MAX_TIME):
        raise ValueError(
            "distribution must be one of waits: never below 0, and with a median from "
            f"{SHORTEST_TIME:g} to {MAX_TIME:g}; got {show(distribution)}, "
            f"which begins at {shortest}"
        )
    return distribution


def described(distribution: Any) -> dict[str, Any]:
    """For JSON. A distribution that SciPy has no name for is left without its arguments."""
    if isinstance(distribution, Unsaved):
        return {"distribution": distribution.name}
    from scipy import stats

    family = distribution.dist
    if type(family) is not type(vars(stats).get(distribution.dist.name)):
        return {"distribution": type(family).__name__}
    return {
        "distribution": distribution.dist.name,
        "shapes": np.asarray(distribution.args).tolist(),
        "keywords": {key: np.asarray(value).tolist() for key, value in distribution.kwds.items()},
    }


def restored(distribution: str, shapes: Any = None, keywords: Any = None) -> Any:
    if shapes is None:
        return Unsaved(distribution)
    from scipy import stats

    family = getattr(stats, distribution, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"SciPy has no distribution called {distribution!r}")
    return family(*shapes, **keywords)


def are_equal(first: Any, second: Any) -> bool:
    return first is second or (
        "shapes" in described(first) and described(first) == described(second)
    )


def show(distribution: Any) -> str:
    facts = described(distribution)
    keywords = (f"{key}={value}" for key, value in facts.get("keywords", {}).items())
    arguments = [*map(str, facts.get("shapes", ["..."])), *keywords]
    return f"{facts['distribution']}({', '.join(arguments)})"
