"""numba does not know `super()`. So `super().wake(field)` becomes the call `wake(self, field)`.

The bytecode is rewritten, and not the source. A method has no source in a worker process, at the
prompt or under `%%time`, and its file may have been edited since it was loaded.
"""

import dis
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

_READS = ("LOAD_METHOD", "LOAD_ATTR", "LOAD_SUPER_ATTR")
_LARGEST_ARGUMENT = 255  # of one instruction


def _uses_of_super(code: CodeType) -> Iterator[tuple[slice, dis.Instruction]]:
    """The bytes of each `super().name`, and the instruction that reads the name."""
    steps = list(dis.get_instructions(code))
    for first, step in enumerate(steps):
        if step.opname != "LOAD_GLOBAL" or step.argval != "super":
            continue
        last = next((k for k in range(first, len(steps)) if steps[k].opname in _READS), first)
        loaded = [each.argval for each in steps[first + 1 : last] if "LOAD" in each.opname]
        is_plain = loaded in ([], ["__class__", code.co_varnames[0]])
        is_extended = any(each.opname == "EXTENDED_ARG" for each in steps[first - 1 : last])
        if last > first and is_plain and not is_extended:
            yield slice(step.offset, steps[last + 1].offset), steps[last]


def without_super(code: CodeType, inherited: Callable[[str, bool], Any]) -> CodeType:
    """The code for numba to read. A use of `super` that cannot be rewritten stays as it is.

    `inherited(name, is_called)` gives the compiled method or the getter of the property, or None.
    """
    bytecode, constants = bytearray(code.co_code), list(code.co_consts)
    load_self = "LOAD_DEREF" if code.co_varnames[0] in code.co_cellvars else "LOAD_FAST"
    for place, read in _uses_of_super(code):
        if sys.version_info < (3, 12):
            is_called = read.opname == "LOAD_METHOD"
        else:
            is_called = bool((read.arg or 0) & 1)
        function = inherited(read.argval, is_called)
        if function is None or len(constants) > _LARGEST_ARGUMENT:
            continue
        # A function and then `self` is what Python puts on the stack to call a method.
        steps = [("LOAD_CONST", len(constants)), (load_self, 0)]
        steps += [] if is_called else [("CALL", 0)]
        steps += [("NOP", 0)] * ((place.stop - place.start) // 2 - len(steps))
        bytecode[place] = bytes(byte for name, arg in steps for byte in (dis.opmap[name], arg))
        constants.append(function)
    return code.replace(co_code=bytes(bytecode), co_consts=tuple(constants))
