"""Messages name an option as the user would type it: in Python, in a command, or in the lab."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


def in_python(name: str, value: Any) -> str:
    return f"{name}={value!r}".replace("'", '"')


def in_a_command(name: str, value: Any) -> str:
    flag = name.replace("_", "-")
    if name == "shape":
        return f"--shape {'x'.join(map(str, value))}"
    if name == "maximize":
        return "--maximize" if value else "--minimize"
    if name == "name_column" and value is False:
        return "--no-name-column"
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f'--{flag} "{value}"' if " " in str(value) else f"--{flag} {value}"


class Interface(NamedTuple):
    spell: Callable[[str, Any], str]  # writes one option and its value
    pixels: int = 10_000  # the size to suggest for a large picture; every learning rule takes it


PYTHON, COMMAND_LINE = Interface(in_python), Interface(in_a_command)
INTERFACE = ContextVar("interface", default=PYTHON)


@contextmanager
def worded_for(interface: Interface) -> Iterator[None]:
    token = INTERFACE.set(interface)
    try:
        yield
    finally:
        INTERFACE.reset(token)


def option(name: str, value: Any) -> str:
    return INTERFACE.get().spell(name, value)


def ambiguous(doubt: str, name: str, readings: dict[Any, str]) -> ValueError:
    """The error for a file with several readings. Each value of the option `name` picks one."""
    offers = [f"{option(name, value)} for {meaning}" for value, meaning in readings.items()]
    return ValueError(f"{doubt}. Use {', or '.join(offers)}")


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
