"""Building vectors, moving their lanes, and reducing them to a scalar."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add, mul

from mirtool.interpreter.domain.terms import FALSE, Term, any_of, constant
from mirtool.interpreter.opcodes.arithmetic import extremum
from mirtool.interpreter.opcodes.bits import LOGIC
from mirtool.interpreter.step import Step, meaning
from mirtool.interpreter.values import Word, select
from mirtool.model import ShuffleMask

_REDUCTIONS: dict[str, Callable[[Term, Term], Term]] = {
    "ADD": add,
    "MUL": mul,
    **LOGIC,
    **{name: partial(extremum, name) for name in ("SMIN", "SMAX", "UMIN", "UMAX")},
}


@meaning("G_BUILD_VECTOR", "G_BUILD_VECTOR_TRUNC")
def build(step: Step) -> None:
    step.write([step.machine.read(source)[0].resize(step.width) for source in step.sources])


@meaning("G_SPLAT_VECTOR")
def splat(step: Step) -> None:
    step.write([step.word(1).resize(step.width)] * step.shape().lanes)


def _is_lane(index: Word, lane: int) -> Term:
    return FALSE if lane >> index.width else index.bits.eq(lane)


def _is_out_of_range(index: Word, lanes: int) -> Term:
    return index.is_poison | index.bits.at_least(lanes)


@meaning("G_EXTRACT_VECTOR_ELT")
def extract_element(step: Step) -> None:
    vector, index = step.read(1), step.word(2)
    element = vector[0]
    for lane, word in enumerate(vector):
        element = select(_is_lane(index, lane), word, element)
    element = step.any_extend(element, step.width)
    step.write(element.poisoned_if(_is_out_of_range(index, len(vector))))


@meaning("G_INSERT_VECTOR_ELT")
def insert_element(step: Step) -> None:
    vector, element, index = step.read(1), step.word(2).resize(step.width), step.word(3)
    poison = _is_out_of_range(index, len(vector))
    lanes = (select(_is_lane(index, lane), element, word) for lane, word in enumerate(vector))
    step.write([word.poisoned_if(poison) for word in lanes])


@meaning("G_EXTRACT_SUBVECTOR")
def extract_subvector(step: Step) -> None:
    step.write(step.read(1)[step.immediate(2) :][: step.shape().lanes])


@meaning("G_INSERT_SUBVECTOR")
def insert_subvector(step: Step) -> None:
    vector, part, start = step.read(1), step.read(2), step.immediate(3)
    step.write([*vector[:start], *part, *vector[start + len(part) :]])


@meaning("G_SHUFFLE_VECTOR")
def shuffle(step: Step) -> None:
    lanes = [*step.read(1), *step.read(2)]
    mask = step.operand(3, ShuffleMask).elements
    choose = step.machine.choose
    step.write([Word.of(choose(step.width)) if at is None or at < 0 else lanes[at] for at in mask])


@meaning("G_VECTOR_COMPRESS")
def compress(step: Step) -> None:
    result = step.read(3)
    count, poison = constant(0, len(result).bit_length()), FALSE
    for word, condition in zip(step.read(1), step.read(2), strict=True):
        holds, is_poison = step.truth(condition, step.shape(2))
        result = [select(holds & count.eq(at), word, old) for at, old in enumerate(result)]
        count += holds.resize(count.width)
        poison |= is_poison
    step.write([word.poisoned_if(poison) for word in result])


@meaning(*(f"G_VECREDUCE_{name}" for name in _REDUCTIONS))
def reduction(step: Step) -> None:
    vector = step.read(1)
    total = reduce(_REDUCTIONS[step.opcode.rpartition("_")[2]], (word.bits for word in vector))
    poison = any_of(word.is_poison for word in vector)
    step.write(step.any_extend(Word.of(total, poison), step.width))
