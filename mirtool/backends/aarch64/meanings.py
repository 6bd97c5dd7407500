"""AArch64's own generic opcodes, and the instruction that its legalizer makes for an address."""

from collections.abc import Callable, Iterable

from mirtool.interpreter.domain.terms import Term
from mirtool.interpreter.opcodes.objects import address_of_global
from mirtool.interpreter.opcodes.opaque import Opaque
from mirtool.interpreter.step import Step, lanewise, meaning
from mirtool.interpreter.values import Value, Word
from mirtool.model import Immediate

_PAGE_OFFSET = 0xFFF
_SHUFFLES: dict[str, Callable[[int, int], Iterable[int]]] = {
    "G_ZIP": lambda lanes, half: (
        at // 2 + half * lanes // 2 + at % 2 * lanes for at in range(lanes)
    ),
    "G_UZP": lambda lanes, half: range(half, 2 * lanes, 2),
    "G_TRN": lambda lanes, half: (at // 2 * 2 + half + at % 2 * lanes for at in range(lanes)),
}


@meaning("ADRP", target="AArch64")
def page(step: Step) -> None:
    if getattr(step.instruction.operands[1], "target_flags", None) != ("aarch64-page",):
        raise Opaque
    step.write(Word.of(address_of_global(step, 1) & ~_PAGE_OFFSET))


@meaning("G_ADD_LOW", target="AArch64")
def add_page_offset(step: Step) -> None:
    base, address = step.word(1), address_of_global(step, 2)
    is_own_page = base.bits is address & ~_PAGE_OFFSET
    total = address if is_own_page else base.bits + (address & _PAGE_OFFSET)
    step.write(Word.of(total, base.is_poison))


@meaning("G_DUP", target="AArch64")
def duplicate(step: Step) -> None:
    step.write([step.any_extend(step.word(1), step.width)] * step.shape().lanes)


def _constant(step: Step, index: int) -> int:
    """An operand that selection will take for an immediate."""
    operand = step.instruction.operands[index]
    value = operand.value if type(operand) is Immediate else step.word(index).bits.value
    if value is None:
        raise Opaque
    return value


@meaning(*(f"G_DUPLANE{width}" for width in (8, 16, 32, 64)), target="AArch64")
def duplicate_lane(step: Step) -> None:
    step.write(step.read(1)[_constant(step, 2) :][:1] * step.shape().lanes)


@meaning(*(f"{name}{half}" for name in _SHUFFLES for half in (1, 2)), target="AArch64")
def shuffle(step: Step) -> None:
    lanes = Word.join((step.word(1), step.word(2))).split(step.width)
    order = _SHUFFLES[step.opcode[:-1]](step.shape().lanes, int(step.opcode[-1]) - 1)
    step.write([lanes[at] for at in order])


@meaning("G_REV16", "G_REV32", "G_REV64", target="AArch64")
def reverse_within(step: Step) -> None:
    lanes, group = step.read(1), int(step.opcode[-2:]) // step.width
    if group < 2:
        raise Opaque
    step.write([lanes[at ^ group - 1] for at in range(len(lanes))])


@meaning("G_EXT", target="AArch64")
def extract_bytes(step: Step) -> None:
    both = Word.join((step.word(1), step.word(2)))
    step.write(both.slice(8 * _constant(step, 3), step.shape().size))


@meaning("G_VASHR", "G_VLSHR", target="AArch64")
def shift_lanes(step: Step) -> None:
    move, amount = Term.ashr if step.opcode == "G_VASHR" else Term.__rshift__, _constant(step, 2)
    step.write([Word.of(move(lane.bits, amount), lane.is_poison) for lane in step.read(1)])


@lanewise("G_SMULL", "G_UMULL", target="AArch64")
def long_product(step: Step, a: Term, b: Term) -> Term:
    signed = step.opcode == "G_SMULL"
    return a.resize(step.width, signed) * b.resize(step.width, signed)


@lanewise("G_BSP", target="AArch64")
def select_bits(step: Step, mask: Term, then: Term, otherwise: Term) -> Term:
    return then & mask | otherwise & ~mask


def _long_sum(step: Step, lanes: Value) -> Word:
    first, *others = (lane.resize(step.width, signed=step.opcode[2] == "S") for lane in lanes)
    return Word.of(sum((lane.bits for lane in others), first.bits), Word.join(lanes).is_poison)


@meaning("G_SADDLP", "G_UADDLP", target="AArch64")
def add_pairs(step: Step) -> None:
    lanes = step.read(1)
    step.write([_long_sum(step, lanes[at : at + 2]) for at in range(0, len(lanes), 2)])
