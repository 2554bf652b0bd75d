"""Writes api.md from the docstrings. After changing a public name: python docs/write_api.py"""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

DOCS = Path(__file__).parent
MODULES = ["", ".plot", ".problems", ".boltzmann", ".theory", ".dimod_sampler"]

# The page for each part of the package, in the order of reading. The longest match counts.
PAGES = {
    "model.md": ["model", "simulation"],
    "neurons.md": ["model.neurons", "model.neuron_interface"],
    "links.md": ["model.links.Groups", "model.pathways", "memory.learning.sequence"],
    "limits.md": ["_support.limits"],
    "results.md": ["results", "studies.loading", "model.recording"],
    "ensembles.md": ["studies.ensembles"],
    "sweeps.md": ["studies.sweep"],
    "exact.md": ["studies.exact"],
    "timing.md": [
        f"studies.exact.{name}" for name in ("orders", "worst_case", "guarantee", "fixed_points")
    ],
    "diagnosis.md": ["studies.blame", "studies.oscillation"],
    "processes.md": ["simulation.live"],
    "patterns.md": ["memory.patterns", "memory.examples", "files", "memory.report"],
    "memories.md": ["memory", "memory.report.stability", "theory"],
    "boltzmann.md": ["boltzmann", "studies.sampling"],
    "optimisation.md": ["problems"],
    "annealing.md": ["studies.annealing", "dimod_sampler"],
    "plots.md": ["plot"],
    "replay.md": ["plot.replay_page"],
}

RESULTS = {
    "RestrictedMachine",
    "Run",
    "Ensemble",
    "Exact",
    "Sample",
    "Annealing",
    "Solution",
    "Learning",
    "Replay",
}
RESULTS |= {"Guarantee", "WorstCase"}
CONSTANTS = {"XOR": "The truth table of XOR: a row of x1, x2 and xor for each pair of inputs."}

HEAD = """# API reference

Every public name, after `import neurosim as ns`. `help(ns.simulate)` gives a whole docstring.
A class without a signature is a result, an error or a base, which you do not build yourself.

`python docs/write_api.py` writes this page from the docstrings."""


def public_names(module: ModuleType) -> dict[str, Any]:
    names = sorted(getattr(module, "__all__", ()), key=str.casefold) or [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    ]
    values = {name: getattr(module, name) for name in names}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}


def page_of(module: ModuleType, name: str) -> str:
    home = f"{getattr(getattr(module, name), '__module__', module.__name__)}.{name}."
    pages = {part: page for page, parts in PAGES.items() for part in parts}
    if not (matches := [part for part in pages if home.startswith(f"neurosim.{part}.")]):
        raise ValueError(f"{home[:-1]} has no page of the manual; add its module to PAGES")
    return pages[max(matches, key=len)]


def bases(cls: type) -> list[type]:
    """Only ours, as the members and docstrings of other libraries change with their versions."""
    return [base for base in cls.__mro__ if base.__module__.startswith("neurosim")]


def definitions(cls: type, name: str) -> list[Any]:
    return [vars(base)[name] for base in bases(cls) if name in vars(base)]


def signature(function: Any) -> str:
    """Without the annotations, which are long and print differently in each Python."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')


def call(name: str, value: Any) -> str:
    if not inspect.isclass(value):
        return name + signature(value) if callable(value) else name
    if name in RESULTS or issubclass(value, Exception) or inspect.isabstract(value):
        return name
    return name + next(map(signature, definitions(value, "__init__")), "()")


def summary(docstring: str) -> str:
    """The first paragraph, with whatever Markdown would take for markup escaped."""
    pieces = " ".join(inspect.cleandoc(docstring).split("\n\n")[0].split()).split("`")
    pieces[::2] = [re.sub(r"([<*])", r"\\\1", prose) for prose in pieces[::2]]
    return "`".join(pieces).replace("|", r"\|")


def member_names(cls: type) -> Iterator[str]:
    """Methods, properties, fields and what `__init__` sets, in the order of the source."""
    for base in bases(cls):
        for node in ast.parse(inspect.getsource(base)).body[0].body:
            if isinstance(node, ast.AnnAssign):
                yield node.target.id
            elif isinstance(node, ast.FunctionDef):
                yield node.name
                for part in ast.walk(node):
                    match part:
                        case ast.Attribute(ast.Name("self"), attribute, ast.Store()):
                            yield attribute


def members(cls: type) -> Iterator[str]:
    """The section on a class, or nothing if it only keeps its arguments."""
    rows, attributes = [], []
    for name in dict.fromkeys(member_names(cls)):
        if name.startswith("_"):
            continue
        found = [each for each in definitions(cls, name) if hasattr(each, "__get__")]
        value = getattr(cls, name, None)
        docstring = next((each.__doc__ for each in found if each.__doc__), "")
        if docstring or callable(value):
            rows.append(f"| `{call(name, value)}` | {summary(docstring)} |")
        else:
            attributes.append(name)
    if rows or set(attributes) - set(re.findall(r"\w+", call(cls.__name__, cls))):
        yield f"### `{cls.__name__}`"
        if attributes:
            yield f"Attributes: {', '.join(f'`{name}`' for name in attributes)}."
        if rows:
            yield "\n".join(["| Member | Summary |", "|---|---|", *rows])


def section(module: ModuleType) -> Iterator[str]:
    values, rows = public_names(module), []
    names = sorted(values, key=lambda name: list(PAGES).index(page_of(module, name)))
    for name in names:
        page, about = page_of(module, name), summary(CONSTANTS.get(name) or values[name].__doc__)
        rows.append(f"| `{call(name, values[name])}` | {about} | [{page[:-3]}]({page}) |")
    yield f"## `{module.__name__}`"
    yield summary(module.__doc__)
    yield "\n".join(["| Name | Summary | Manual |", "|---|---|---|", *rows])
    for name in names:
        if inspect.isclass(values[name]):
            yield from members(values[name])


def modules() -> list[ModuleType]:
    return [importlib.import_module(f"neurosim{suffix}") for suffix in MODULES]


def reference() -> str:
    index = " · ".join(f"[`neurosim{each}`](#neurosim{each[1:]})" for each in MODULES)
    parts = [part for module in modules() for part in section(module)]
    return "\n\n".join([HEAD, index, *parts]) + "\n"


if __name__ == "__main__":
    (DOCS / "api.md").write_text(reference(), encoding="utf-8")
