"""Values and inputs as text."""

import re
from collections.abc import Iterator, Mapping
from operator import or_

from mirtool.interpreter.domain.evaluator import Bits, Evaluator
from mirtool.interpreter.domain.primitives import ones
from mirtool.interpreter.values import Value, Word

_BYTE = re.compile(r"(.*\bmemory\d*)\((0x[0-9a-f]+)\)")


def show_bits(bits: Bits) -> str:
    """Bits in hexadecimal, with `?` for a digit that has undefined bits."""
    value, unknown = bits
    digits = "".join(
        "?" if unknown >> at & 15 else f"{value >> at & 15:x}"
        for at in reversed(range(0, (value | unknown).bit_length(), 4))
    )
    return f"0x{digits or '0'}"


def show_word(word: Word, evaluator: Evaluator) -> str:
    poison = or_(*evaluator.bits(word.poison))
    if poison == ones(word.width):
        return "poison"
    shown = show_bits(evaluator.bits(word.bits))
    return f"{shown} with poison in the bits {poison:#x}" if poison else shown


def show_value(value: Value, evaluator: Evaluator) -> str:
    lanes = [show_word(lane, evaluator) for lane in value]
    return lanes[0] if len(lanes) == 1 else f"<{', '.join(lanes)}>"


def show_inputs(inputs: Mapping[str, int]) -> Iterator[str]:
    """Each input with its value. Neighbouring bytes of memory are shown together."""
    memories: dict[str, dict[int, str]] = {}
    for name, value in inputs.items():
        if byte := _BYTE.fullmatch(name):
            memories.setdefault(byte[1], {})[int(byte[2], 16)] = f"{value:02x}"
        else:
            yield f"{name} = {value:#x}"
    for name, contents in memories.items():
        for address, data in byte_runs(contents):
            yield f"{name}[{address:#x}] = {data}"


def byte_runs(contents: Mapping[int, str]) -> Iterator[tuple[int, str]]:
    """Each run of bytes that have consecutive addresses, with the address of the first."""
    for start in sorted(address for address in contents if address - 1 not in contents):
        end = start
        while end in contents:
            end += 1
        yield start, " ".join(contents[address] for address in range(start, end))
