"""The values that an immediate may have, and the words for them."""

from collections.abc import Iterator

from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext


def signed(bits: int) -> range:
    return range(-(1 << bits - 1), 1 << bits - 1)


def unsigned(bits: int) -> range:
    return range(1 << bits)


def as_signed(value: int, bits: int) -> int:
    """The low bits of a value, as a C++ cast to a signed type leaves them."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def in_words(*ranges: range) -> str:
    """Such as `0 to 4 or 7`, or `0 to 48 in steps of 16`."""
    parts: list[str] = []
    for each in ranges:
        if len(each[:3]) < 3:
            parts += map(str, each)
        else:
            parts.append(f"{each[0]} to {each[-1]}" + f" in steps of {each.step}" * (each.step > 1))
    return " or ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def check_range(
    context: InstructionContext, index: int, what: str, *ranges: range
) -> Iterator[Finding]:
    """A finding if the operand is an immediate that none of the ranges holds."""
    value = context.immediate(index)
    if value is not None and not any(value in each for each in ranges):
        message = f"{what} of {context.opcode} must be {in_words(*ranges)}, not {value}"
        yield context.finding(message, index)
