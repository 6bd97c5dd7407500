"""Loads and stores."""

from math import gcd

from mirtool.analysis.alignment import natural_alignment
from mirtool.interpreter.domain.terms import Term
from mirtool.interpreter.memory import Stored
from mirtool.interpreter.opcodes.arithmetic import fits
from mirtool.interpreter.opcodes.casts import in_memory_order
from mirtool.interpreter.opcodes.objects import locate
from mirtool.interpreter.step import Step, meaning
from mirtool.interpreter.values import Shape, Unsupported, Value, Word
from mirtool.model import LowLevelType, MemoryArea, MemoryOperand, Register


def memory_operand(step: Step) -> tuple[MemoryOperand, Shape]:
    """What an instruction says about its access, and the shape that the value has in memory."""
    access = step.instruction.memory[0] if step.instruction.memory else None
    if access is None or not access.size:
        raise Unsupported(f"the size of the access of this {step.opcode} is not known")
    if isinstance(access.size, LowLevelType):
        return access, step.program.shape_of(access.size)
    return access, Shape(1, 8 * access.size)


def check_alignment(step: Step, access: MemoryOperand, address: Term) -> None:
    alignment = access.align
    if access.base_align or not alignment:
        promised = access.base_align or natural_alignment(access, step.program.layout) or 1
        alignment = gcd(promised, access.offset)
    is_misaligned = (address & alignment - 1).ne(0)
    step.machine.undefined_if(is_misaligned, f"its address is not a multiple of {alignment}")


def read_bytes(step: Step, pointer: Register, address: Term, count: int) -> Value:
    memory, start = locate(step, pointer, address, count)
    return [memory.read(start + offset) for offset in range(count)]


def write_bytes(step: Step, pointer: Register, address: Term, data: Value) -> None:
    memory, start = locate(step, pointer, address, len(data))
    for offset, byte in enumerate(data):
        memory.write(Stored(start + offset, byte, step.instruction))


def _begin_access(step: Step, address: Term, stored: Word | None) -> tuple[int, str | None]:
    """Check an access. Return its size in bytes, and its event if it is volatile or atomic."""
    access, shape = memory_operand(step)
    size = (shape.size + 7) // 8
    check_alignment(step, access, address)
    is_ordered = access.ordering not in (None, "unordered")
    if not is_ordered and "volatile" not in access.flags:
        return size, None
    kind = f"{access.ordering if is_ordered else 'volatile'} {'store' if stored else 'load'}"
    operands = [("address", Word.of(address)), *([("value", stored)] if stored else [])]
    # Only an ordered access makes the stores before it visible, and lets in those of others.
    sees_memory = access.ordering not in (None, "unordered", "monotonic")
    label = f"{kind} of {size} bytes"
    return size, step.machine.emit(label, operands, sees_memory=sees_memory, is_understood=True)


def load(step: Step, index: int, address: Term) -> Word:
    """The bits that the instruction's memory operand covers, as one integer."""
    size, event = _begin_access(step, address, None)
    environment = step.machine.environment
    data = read_bytes(step, step.operand(index, Register), address, size)
    word = Word.join(in_memory_order(step, data))
    if event and environment.changes_memory(event):
        word = Word.of(environment.input(f"{event}.result0", word.width))
    width = memory_operand(step)[1].size
    is_padded = fits(word.bits, width, signed=False) | word.is_poison
    step.machine.undefined_if(
        ~is_padded, f"its last byte is not what a store of {width} bits leaves"
    )
    return word.slice(0, width)


def store(step: Step, index: int, address: Term, word: Word) -> None:
    size, _ = _begin_access(step, address, word)
    padded = word.resize(8 * size)
    write_bytes(
        step, step.operand(index, Register), address, in_memory_order(step, padded.split(8))
    )


def _load_result(step: Step, index: int, address: Term) -> None:
    if memory_operand(step)[0].pointer == MemoryArea("got"):
        # The address of a global stands for its entry in the global offset table as well.
        step.write(Word.of(address))
        return
    word, shape, in_memory = load(step, index, address), step.shape(), memory_operand(step)[1]
    # Where memory holds as many lanes as the register, each lane is extended by itself.
    width = in_memory.width if in_memory.lanes == shape.lanes else min(shape.width, word.width)
    if word.width % width:
        raise Unsupported(f"this {step.opcode} loads part of a lane")
    lanes = in_memory_order(step, word.split(width))
    if (node := memory_operand(step)[0].range) is not None:
        is_in_range = step.program.ir_facts.is_in_range
        lanes = [lane.poisoned_if(~is_in_range(node, lane.bits)) for lane in lanes]
    if step.opcode.endswith("EXTLOAD"):
        lanes = [lane.resize(shape.width, signed="SEXT" in step.opcode) for lane in lanes]
    step.write(
        step.any_extend(Word.join(step.any_extend(w, shape.width) for w in lanes), shape.size)
    )


def _store_source(step: Step, source: int, index: int, address: Term) -> None:
    lanes, in_memory = step.read(source), memory_operand(step)[1]
    if in_memory.lanes == len(lanes):
        lanes = [lane.resize(in_memory.width) for lane in lanes]
    else:
        lanes = lanes[: -(-in_memory.size // lanes[0].width)]
    whole = Word.join(in_memory_order(step, lanes))
    store(step, index, address, step.any_extend(whole, in_memory.size))


@meaning("G_LOAD", "G_SEXTLOAD", "G_ZEXTLOAD")
def plain_load(step: Step) -> None:
    _load_result(step, 1, step.defined(1, "address"))


@meaning("G_STORE")
def plain_store(step: Step) -> None:
    _store_source(step, 0, 1, step.defined(1, "address"))


def _indexed_address(step: Step, result: int) -> Term:
    """Write the moved pointer to `result`, and return the address that is accessed."""
    base, offset = step.defined(2, "address"), step.word(3)
    moved = Word.of(base + offset.bits.resize(base.width, signed=True), offset.is_poison)
    step.write(moved, result)
    if not step.immediate(4):
        return base
    step.machine.undefined_if(offset.is_poison, "its address is poison")
    return moved.bits


@meaning("G_INDEXED_LOAD", "G_INDEXED_SEXTLOAD", "G_INDEXED_ZEXTLOAD")
def indexed_load(step: Step) -> None:
    _load_result(step, 2, _indexed_address(step, 1))


@meaning("G_INDEXED_STORE")
def indexed_store(step: Step) -> None:
    _store_source(step, 1, 2, _indexed_address(step, 0))
