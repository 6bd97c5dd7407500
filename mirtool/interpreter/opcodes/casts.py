"""Copies, changes of width, and the packing and unpacking of bits."""

from mirtool.interpreter.domain.terms import FALSE, Term
from mirtool.interpreter.opcodes.arithmetic import fits, saturate
from mirtool.interpreter.opcodes.floats import with_flags
from mirtool.interpreter.step import Step, lanewise, meaning
from mirtool.interpreter.values import Value, Word, select


@meaning("COPY", "G_CONSTANT_FOLD_BARRIER")
def copy(step: Step) -> None:
    value, shape = step.read(1), step.shape()
    if (len(value), value[0].width) != shape[:2]:
        # A physical register may be larger than the type that it holds.
        value = step.any_extend(Word.join(value), shape.size).split(shape.width)
    step.write([with_flags(step, lane) for lane in value])


@meaning("G_IMPLICIT_DEF", "IMPLICIT_DEF")
def undefined(step: Step) -> None:
    step.write(step.machine.undefined(step.shape()))


@meaning("G_FREEZE")
def freeze(step: Step) -> None:
    def lane(word: Word) -> Word:
        arbitrary = step.machine.choose(word.width, origin=word.bits, guess=word.bits)
        if step.machine.is_reference:
            return Word.of(word.is_poison.choose(arbitrary, word.bits))
        return Word.of(word.bits & ~word.poison | arbitrary & word.poison)

    step.write([lane(word) for word in step.read(1)])


@meaning("G_SELECT")
def choose(step: Step) -> None:
    shape, then, otherwise = step.shape(1), step.read(2), step.read(3)
    conditions = [step.truth(lane, shape) for lane in step.read(1)] * (len(then) // shape.lanes)
    rows = zip(conditions, then, otherwise, strict=True)
    lanes = (select(holds, a, b).poisoned_if(poison) for (holds, poison), a, b in rows)
    step.write([with_flags(step, lane) for lane in lanes])


@meaning("G_TRUNC")
def truncate(step: Step) -> None:
    def lane(word: Word) -> Word:
        result = word.resize(step.width)
        for flag, signed in (("nuw", False), ("nsw", True)):
            if step.has(flag):
                result = result.poisoned_if(~fits(word.bits, step.width, signed))
        return result

    step.write([lane(word) for word in step.read(1)])


@meaning("G_ZEXT", "G_SEXT", "G_PTRTOINT", "G_INTTOPTR")
def extend(step: Step) -> None:
    def lane(word: Word) -> Word:
        extended = word.resize(step.width, signed=step.opcode == "G_SEXT")
        return extended.poisoned_if(word.bits.sign if step.has("nneg") else FALSE)

    step.write([lane(word) for word in step.read(1)])


@meaning("G_ANYEXT")
def any_extend(step: Step) -> None:
    lanes, width = step.read(1), step.width
    source = step.program.definitions.get(step.sources[0].name)
    # An optimizer is likely to bring back the bits that a truncation has just dropped.
    is_truncated = source is not None and source.opcode == "G_TRUNC"
    earlier = step.machine.read(source.uses[0]) if source and is_truncated else lanes
    step.write([step.any_extend(a, width, b.bits) for a, b in zip(lanes, earlier, strict=True)])


@meaning("G_SEXT_INREG")
def extend_in_register(step: Step) -> None:
    width = step.immediate(2)
    step.write([word.resize(width).resize(word.width, signed=True) for word in step.read(1)])


@lanewise("G_TRUNC_SSAT_S", "G_TRUNC_SSAT_U", "G_TRUNC_USAT_U")
def saturating_truncate(step: Step, a: Term) -> Term:
    value = a.resize(a.width + 1, signed="SSAT" in step.opcode)
    return saturate(value, step.width, signed=step.opcode.endswith("_S"))


@meaning("G_ASSERT_ZEXT", "G_ASSERT_SEXT", "G_ASSERT_ALIGN")
def assertion(step: Step) -> None:
    """The caller guarantees what is asserted, so any other input is undefined behaviour."""
    value, number = step.read(1), step.immediate(2)
    for word in value:
        if step.opcode == "G_ASSERT_ALIGN":
            holds = (word.bits & number - 1).eq(0)
        else:
            holds = fits(word.bits, number, signed=step.opcode == "G_ASSERT_SEXT")
        step.machine.undefined_if(~holds & ~word.is_poison, "what it asserts is false")
    step.write(value)


def in_memory_order(step: Step, lanes: Value) -> Value:
    """Reverse the lanes on a big-endian target, where lane 0 is the most significant in memory."""
    return lanes[::-1] if step.program.layout.is_big_endian else lanes


@meaning("G_BITCAST")
def bitcast(step: Step) -> None:
    whole = Word.join(in_memory_order(step, step.read(1)))
    step.write(in_memory_order(step, whole.split(step.width)))


@meaning("G_MERGE_VALUES", "G_CONCAT_VECTORS")
def merge(step: Step) -> None:
    step.write(Word.join(lane for source in step.sources for lane in step.machine.read(source)))


@meaning("G_UNMERGE_VALUES")
def unmerge(step: Step) -> None:
    whole = step.word(len(step.results))
    for index, part in enumerate(whole.split(step.shape().size)):
        step.write(part, index)


@meaning("G_EXTRACT")
def extract(step: Step) -> None:
    step.write(step.word(1).slice(step.immediate(2), step.shape().size))


@meaning("G_INSERT")
def insert(step: Step) -> None:
    step.write(step.word(1).splice(step.immediate(3), step.word(2)))
