"""The kinds of operand that the signatures are written with."""

from dataclasses import replace

from mirtool import model
from mirtool.generic.operands import GenericOperands
from mirtool.generic.signature import Domain, OtherSlot, RegisterSlot, TypeSet
from mirtool.syntax.keywords import FLOAT_BITS, FLOAT_PREDICATES, INTEGER_PREDICATES

SCALAR = TypeSet("a scalar", lambda t: t.is_scalar)
SCALARS = TypeSet("a scalar or a vector of scalars", lambda t: t.kind != "p")
POINTER = TypeSet("a pointer", lambda t: t.is_pointer)
POINTERS = TypeSet("a pointer or a vector of pointers", lambda t: t.kind == "p")
NO_POINTER = TypeSet("a scalar or a vector", lambda t: not t.is_pointer)
ELEMENT = TypeSet("a scalar or a pointer", lambda t: not t.is_vector)
VECTOR = TypeSet("a vector", lambda t: t.is_vector)
FIXED = TypeSet("a type without 'vscale'", lambda t: not t.scalable)
SCALABLE = TypeSet("a scalable vector", lambda t: t.scalable)


def only_with(feature: str, types: TypeSet) -> TypeSet:
    """The same set, checked only by an LLVM that has the dialect feature."""
    return types._replace(needs=feature)


# llc checks nothing about these five, and each can be a vector.
INT = RegisterSlot(Domain.INTEGER)
FLOAT = RegisterSlot(Domain.FLOAT)
PTR = RegisterSlot(Domain.POINTER)
BOOL = RegisterSlot(Domain.BOOLEAN)
ANY = RegisterSlot(Domain.ANY)

ONE_INT = INT.should(SCALAR)
ONE_PTR = PTR.should(POINTER)
ADDRESS = PTR.must(POINTER)
STACK_ADDRESS = replace(ONE_PTR, number=lambda facts: facts.stack_space)
OTHER_SPACE = replace(PTR, number=lambda _: 1)
OFFSET = replace(INT, number=lambda facts: facts.offset_size(0))
LENGTH = OFFSET.should(SCALAR)
LANE = replace(ONE_INT, number=lambda facts: facts.vector_index_size)
BYTE = replace(ONE_INT, number=lambda _: 8)
INT64 = replace(ONE_INT, number=lambda _: 64)


def number(*examples: int, what: str = "", values: range | None = None) -> OtherSlot:
    """An immediate. Give `what` only if llc checks it."""
    operands = [model.Immediate(each) for each in examples or values or ()]
    return OtherSlot(model.Immediate, what, values, lambda _: operands)


def _integers(operands: GenericOperands) -> list[model.Operand]:
    bits = operands[0].element_bits
    values = {0, 1, -1, 42, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1}
    fitting = (each for each in sorted(values) if -(2 ** (bits - 1)) <= each < 2 ** (bits - 1))
    return [model.TypedImmediate(bits, each) for each in fitting]


def _floats(operands: GenericOperands) -> list[model.Operand]:
    name = next(name for name, bits in FLOAT_BITS.items() if bits == operands[0].element_bits)
    literals = ("1.0", "-0.0", "2.5e+02", "0x7FF8000000000000")
    if name == "fp128":
        return [model.FloatImmediate(name, "0xL00000000000000003FFF000000000000")]
    return [model.FloatImmediate(name, each) for each in literals]


def _masks(operands: GenericOperands) -> list[model.Operand]:
    lanes, choices = range(operands[0].lanes), 2 * operands[1].lanes
    return [
        model.ShuffleMask(tuple(0 for _ in lanes)),
        model.ShuffleMask(tuple((choices - 1 - lane) % choices for lane in lanes)),
        model.ShuffleMask(tuple(None if lane % 2 else 3 * lane % choices for lane in lanes)),
    ]


INTEGER_CONSTANT = OtherSlot(
    model.TypedImmediate, "an integer with its type, such as 'i32 1'", examples=_integers
)
FLOAT_CONSTANT = OtherSlot(
    model.FloatImmediate, "a float with its type, as in 'float 1.0'", examples=_floats
)
MASK = OtherSlot(model.ShuffleMask, "a mask, such as 'shufflemask(0, 1)'", examples=_masks)
INTEGER_PREDICATE = OtherSlot(
    model.Predicate, examples=lambda _: [model.Predicate(each) for each in INTEGER_PREDICATES]
)
FLOAT_PREDICATE = OtherSlot(
    model.Predicate, examples=lambda _: [model.Predicate(each, True) for each in FLOAT_PREDICATES]
)
JUMP_TABLE = OtherSlot(model.JumpTableRef, "a jump table, such as '%jump-table.0'")
WIDTH = number(1, 7, 8, 16, 32, what="a number of bits")
BIT = number(0, 8, 16, 32, what="an offset in bits")
FIRST_LANE = number(0, 2, 4, what="the number of a lane")
TAIL = number(what="0 or 1, for whether it is a tail call", values=range(2))
