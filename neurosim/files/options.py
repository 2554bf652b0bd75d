"""What the user can say about a file, to settle how it is read."""

from collections.abc import Sequence
from dataclasses import dataclass

from neurosim._support import checks
from neurosim.files.wording import option

_CHOICES = {
    "metric": ["euclidean", "manhattan", "lat-lon", "lon-lat"],
    "negative": ["no-road", "distance"],
    "decimal": [".", ","],
}


@dataclass(frozen=True)
class Options:
    """The docstrings of `read_patterns` and of each problem's `read` explain these."""

    format: str | None = None
    item: str | int | None = None
    header: bool | None = None
    name_column: str | int | None = None  # False means that there is none
    metric: str | None = None
    negative: str | None = None
    maximize: bool | None = None
    decimal: str | None = None
    shape: tuple[int, ...] | None = None
    invert: bool = False
    threshold: float | None = None

    def __post_init__(self) -> None:
        for name in ("header", "maximize"):
            if getattr(self, name) is not None:
                checks.flag(name, getattr(self, name))
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                checks.choice(name, getattr(self, name), choices)
        if not (self.name_column is False or isinstance(self.name_column, str | None)):
            checks.whole_number("name_column, which counts from 1,", self.name_column, least=1)

    def refuse(self, *names: str, because: str) -> None:
        """Raise an error if one of these options was given, so that none is silently ignored."""
        for name in names:
            if (value := getattr(self, name)) is not None:
                raise ValueError(f"{option(name, value)} does not apply, because {because}")

    def pick(self, items: Sequence[str], things: str, details: Sequence[str] = ()) -> int:
        """The position of the chosen item. `item` is its name, or its number counted from 1."""
        if not items:
            raise ValueError(f"it holds no {things}")
        numbers = [str(number) for number in range(1, len(items) + 1)]
        for names in (items, numbers):
            if self.item is not None and str(self.item) in names:
                return names.index(str(self.item))
        if self.item is None and len(items) == 1:
            return 0
        shown = [name if name.isprintable() else repr(name) for name in items]
        listed = [f"{name} ({detail})" for name, detail in zip(shown, details, strict=False)]
        listing = ", ".join((listed or shown)[:50]) + ", ..." * (len(items) > 50)
        lack = "" if self.item is None else f"it has no item {checks.show(self.item)}; "
        example = int(shown[0]) if shown == numbers else shown[0]
        raise ValueError(
            f"{lack}it holds these {things}: {listing}. Choose one, as in {option('item', example)}"
        )
