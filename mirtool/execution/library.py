"""The runtime routines that back ends call where the function itself has no call."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from mirtool.backends.idioms import idioms_for
from mirtool.execution.trace import Stuck
from mirtool.interpreter.domain.primitives import Op, function_of, ones
from mirtool.target import Subtarget

if TYPE_CHECKING:
    from mirtool.execution.emulator import Emulator

_ARITHMETIC = {
    "mul": Op.MUL,
    "div": Op.SDIV,
    "udiv": Op.UDIV,
    "mod": Op.SREM,
    "umod": Op.UREM,
    "ashl": Op.SHL,
    "ashr": Op.ASHR,
    "lshr": Op.LSHR,
}
_ARITHMETIC_NAME = re.compile(rf"__({'|'.join(_ARITHMETIC)})([dt])i3")
_MAX_BYTES = 1 << 16


def perform(name: str, emulator: "Emulator", subtarget: Subtarget) -> None:
    """Carry out the call at which the emulator has stopped."""
    idioms = idioms_for(subtarget)
    words = [emulator.read(f"${register}") or 0 for register in idioms.arguments]
    if routine := _ARITHMETIC_NAME.fullmatch(name):
        result = _arithmetic(_ARITHMETIC[routine[1]], 64 if routine[2] == "d" else 128, words)
    elif name in _BLOCK_SOURCES and words[2] <= _MAX_BYTES:
        result = words[0]
        emulator.store(words[0], _BLOCK_SOURCES[name](emulator, words[1], words[2]))
    else:
        raise Stuck(f"the code calls '{name}', which has no meaning yet")
    for at, register in enumerate(idioms.results):
        emulator.write(f"${register}", result >> 64 * at)
    emulator.return_from_call(None)


def _arithmetic(op: Op, width: int, words: list[int]) -> int:
    a, b = words[:2] if width == 64 else (words[0] | words[1] << 64, words[2] | words[3] << 64)
    if op in (Op.SHL, Op.ASHR, Op.LSHR):
        b &= ones(32)
    return function_of(op, (width, width), width, None)(a, b)


_BLOCK_SOURCES: dict[str, Callable[["Emulator", int, int], bytes]] = {
    "memcpy": lambda emulator, source, size: emulator.load(source, size),
    "memmove": lambda emulator, source, size: emulator.load(source, size),
    "memset": lambda emulator, value, size: bytes([value & 0xFF]) * size,
}
