"""The addresses of globals, stack objects and constants, and the memory that lies behind them."""

from functools import cache

from mirtool.interpreter.domain.terms import Term, constant
from mirtool.interpreter.literals import constant_lanes
from mirtool.interpreter.memory import Memory, Stored
from mirtool.interpreter.opcodes.casts import in_memory_order
from mirtool.interpreter.opcodes.opaque import Opaque
from mirtool.interpreter.step import Step, meaning
from mirtool.interpreter.values import Unsupported, Word
from mirtool.model import ConstantRef, FixedStackRef, GlobalRef, Operand, Register, StackRef
from mirtool.syntax import format_operand

_GLOBAL_SIZE = 256
"""How many bytes of each global are taken to overlap no other object."""
INCOMING_ARGUMENTS = "%fixed-stack"


def _address(step: Step, name: str, size: int, alignment: int) -> Term:
    """The address of an object, which is an input."""
    machine = step.machine
    if name not in machine.objects:
        start = machine.environment.input(name, step.width) & -alignment
        if machine.is_reference:
            machine.undefined_if(start.above(-1 - size), f"{name} lies at the end of memory")
            for other, (there, other_size) in machine.objects.items():
                if there.width == start.width:
                    overlap = (start - there).below(other_size) | (there - start).below(size)
                    machine.undefined_if(overlap, f"{name} overlaps {other}")
        machine.objects[name] = start, size
    return machine.objects[name][0].resize(step.width)


def _private_address(width: int) -> Term:
    """The address of an object that does not escape. Each has a memory of its own."""
    return constant(1 << width - 2, width)


def address_of_global(step: Step, index: int) -> Term:
    operand = step.instruction.operands[index]
    if type(operand) is not GlobalRef:
        raise Opaque
    name = format_operand(GlobalRef(operand.name))
    return (
        _address(step, name, _GLOBAL_SIZE, step.program.ir_facts.alignment(operand.name))
        + operand.offset
    )


@meaning("G_GLOBAL_VALUE")
def global_address(step: Step) -> None:
    step.write(Word.of(address_of_global(step, 1)))


@meaning("G_FRAME_INDEX")
def frame_address(step: Step) -> None:
    operand, function = step.instruction.operands[1], step.program.function
    if type(operand) is FixedStackRef:
        # llc renumbers fixed objects whenever it reads a file, so they are known by their offsets.
        offset = next(each.offset for each in function.fixed_stack or () if each.id == operand.id)
        address = _address(
            step, INCOMING_ARGUMENTS, _GLOBAL_SIZE, step.program.subtarget.stack_alignment or 1
        ) + (offset or 0)
    elif (slot := StackRef(step.operand(1, StackRef).id)) in step.program.escaped:
        address = _address(step, format_operand(slot), *step.program.slots[slot.id])
    else:
        address = _private_address(step.width)
    step.write(Word.of(address))


@meaning("G_CONSTANT_POOL")
def constant_address(step: Step) -> None:
    operand = step.operand(1, ConstantRef)
    if ConstantRef(operand.id) in step.program.escaped:
        raise Opaque
    step.write(Word.of(_private_address(step.width) + operand.offset))


def locate(step: Step, pointer: Register, address: Term, size: int) -> tuple[Memory, Term]:
    """The memory that holds the bytes to which a register points, and their place in it."""
    machine = step.machine
    target = step.program.objects.get(pointer.name)
    if target is None or target in step.program.escaped:
        if machine.is_reference:  # No object holds the last byte, since its end must not wrap.
            machine.undefined_if(address.above(-1 - size), "it accesses the end of memory")
        if address.width != step.program.layout.pointer_size():
            # How this memory lies within the ordinary one is the target's business.
            machine.run.applications.append((f"memory with {address.width}-bit addresses", ()))
        return machine.run.memory, address
    offset = address - _private_address(address.width)
    if type(target) is StackRef:
        last = step.program.slots[target.id][0] - size
        is_outside = offset.at_least(last + 1) if last >= 0 else constant(1, 1)
        machine.undefined_if(is_outside, f"it accesses bytes outside {format_operand(target)}")
    if target not in machine.private_memory:
        machine.private_memory[target] = _initial_contents(step, target, address.width)
    return machine.private_memory[target], offset


def _initial_contents(step: Step, target: Operand, width: int) -> Memory:
    machine, name = step.machine, format_operand(target)
    memory = Memory(
        cache(lambda _: Word.of(machine.choose(8, owner=name))), machine.environment.may_alias
    )
    if type(target) is ConstantRef:
        text = next(c.value for c in step.program.function.constants or () if c.id == target.id)
        lanes = constant_lanes(text or "")
        if lanes is None:
            raise Unsupported(f"the constant '{text}' has no meaning yet")
        whole = Word.join(in_memory_order(step, [Word.of(lane) for lane in lanes]))
        for offset, byte in enumerate(in_memory_order(step, whole.split(8))):
            memory.write(Stored(constant(offset, width), byte, step.instruction))
    return memory
