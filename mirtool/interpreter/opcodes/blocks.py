"""Copying and filling blocks of memory, by generic opcodes or by the calls that replace them."""

from mirtool.interpreter.domain.terms import Term, constant
from mirtool.interpreter.machine import Cut
from mirtool.interpreter.opcodes.memory import check_alignment, read_bytes, write_bytes
from mirtool.interpreter.opcodes.opaque import clobber
from mirtool.interpreter.step import Step, meaning
from mirtool.interpreter.values import Word
from mirtool.model import ExternalSymbol, Instruction, Register
from mirtool.target import OpcodeFlag

ROUTINES = ("memcpy", "memmove", "memset")
"""The C functions. Their names are also the labels of the events for blocks of unknown size."""
_MAX_INTERPRETED_BYTES = 1 << 12


@meaning("G_MEMCPY", "G_MEMCPY_INLINE", "G_MEMMOVE", "G_MEMSET", "G_MEMSET_INLINE", "G_BZERO")
def block_operation(step: Step) -> None:
    routine = "memset" if step.opcode == "G_BZERO" else step.opcode.split("_")[1].lower()
    source = None if step.opcode == "G_BZERO" else step.sources[1]
    size = step.program.block_size(step.instruction)
    _perform(step, routine, step.sources[0], source, step.sources[-1], size)


def routine_called_by(instruction: Instruction) -> str | None:
    """Which of `ROUTINES` an instruction calls as an external symbol, if any."""
    symbols = (operand for operand in instruction.operands if type(operand) is ExternalSymbol)
    return next((symbol.name for symbol in symbols if symbol.name in ROUTINES), None)


def library_call(step: Step) -> bool:
    """Carry out the instruction if it calls one of the routines, with arguments in registers."""
    program, routine = step.program, routine_called_by(step.instruction)
    flags = program.flags(step.opcode) & (OpcodeFlag.CALL | OpcodeFlag.RETURN)
    if routine is None or flags != OpcodeFlag.CALL:
        return False
    arguments = [r for r in step.instruction.uses if not program.registers.is_reserved(r.name)]
    if len(arguments) != 3:
        return False
    target, source, count = arguments
    setter = step.machine.run.registers.written.get(count.name)
    size = program.small_constant(setter.operands[-1]) if setter else None
    _perform(step, routine, target, source, count, size)
    clobber(step, routine)
    return True


def _perform(
    step: Step,
    routine: str,
    target: Register,
    source: Register | None,
    count: Register,
    size: int | None,
) -> None:
    """Copy or fill. `size` is `count` if that is a small constant. No `source` means zeros."""
    machine = step.machine
    to, length = (Word.join(machine.read(each)) for each in (target, count))
    origin = Word.join(machine.read(source)) if source else Word.of(constant(0, 8))
    if routine == "memset":
        origin = origin.resize(8)
    if size is None:
        operands = {"the target": to, "the source": origin, "the size": length.resize(to.width)}
        if machine.environment.changes_memory(
            machine.emit(routine, [*operands.items()], sees_memory=True)
        ):
            return
        size = length.bits.value
        if size is None or size > _MAX_INTERPRETED_BYTES:
            raise Cut
    if not size:
        return
    start, data = _address(step, to, is_source=False), [origin] * size
    if source and routine != "memset":
        begin = _address(step, origin, is_source=True)
        objects = [step.program.objects.get(each.name) for each in (target, source)]
        may_overlap = objects[0] == objects[1] or step.program.escaped >= set(filter(None, objects))
        if routine == "memcpy" and may_overlap and start.width == begin.width:
            is_near = (start - begin).below(size) | (begin - start).below(size)
            machine.undefined_if(is_near & start.ne(begin), "its source and target overlap")
        data = read_bytes(step, source, begin, size)
    write_bytes(step, target, start, data)


def _address(step: Step, pointer: Word, is_source: bool) -> Term:
    step.machine.undefined_if(pointer.is_poison, "its address is poison")
    for access in step.instruction.memory:
        if access.load == is_source:
            check_alignment(step, access, pointer.bits)
    return pointer.bits
