"""Rules about the memory operands of generic instructions."""

from collections.abc import Iterator

from mirtool import model
from mirtool.backends import backend_for
from mirtool.generic import SIGNATURES, Access, TypeFacts
from mirtool.lazy import regex
from mirtool.model import Instruction, LowLevelType, MemoryOperand
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import function_rule, instruction_rule


def _accessing(*ways: Access) -> list[str]:
    return [opcode for opcode, signature in SIGNATURES.items() if signature.memory in ways]


_LOADS = _accessing(Access.LOAD, Access.EXTENDING_LOAD)
_STORES = _accessing(Access.STORE, Access.TRUNCATING_STORE)
_COPIES, _FILLS = _accessing(Access.COPY), _accessing(Access.FILL)
_RANGE = regex(r"!\{\s*i(\d{1,8})\b")


def _memory_type(memory: MemoryOperand) -> LowLevelType | None:
    return LowLevelType("s", 8 * memory.size) if isinstance(memory.size, int) else memory.size


def _bytes(bits: int) -> int:
    return -(-bits // 8)


def _size(memory: MemoryOperand, types: TypeFacts) -> tuple[int, bool] | None:
    accessed = _memory_type(memory)
    return (_bytes(types.size(accessed)), accessed.scalable) if accessed else None


@instruction_rule(*_LOADS, *_STORES, *_COPIES, *_FILLS)
def wrong_memory_operands(context: InstructionContext) -> Iterator[Finding]:
    """A generic load or store has one memory operand, whose atomic ordering suits the access. A
    memset has one that stores. A memcpy has one that stores and one that loads, of equal size.

    Bad:
        %0:_(p0) = COPY $x0
        %1:_(s32) = G_LOAD %0
    Good:
        %0:_(p0) = COPY $x0
        %1:_(s32) = G_LOAD %0 :: (load (s32))
    """
    opcode, memory = context.opcode, context.instruction.memory
    directions = [(each.load, each.store) for each in memory]
    if opcode in _FILLS:
        if directions != [(False, True)]:
            yield context.finding(f"{opcode} needs one memory operand, as in ':: (store (s8))'")
    elif opcode in _COPIES:
        if directions != [(False, True), (True, False)]:
            example = ":: (store (s8)), (load (s8))"
            yield context.finding(f"{opcode} needs two memory operands, as in '{example}'")
        elif _size(memory[0], context.types) != _size(memory[1], context.types):
            yield context.finding(f"the memory operands of {opcode} must have one size")
    else:
        verb, wrong = ("load", "release") if opcode in _LOADS else ("store", "acquire")
        if len(memory) != 1:
            example = f":: ({verb} ({context.type(0)}))"
            yield context.finding(f"{opcode} needs one memory operand, as in '{example}'")
        elif (ordering := memory[0].ordering) in (wrong, "acq_rel"):
            if not context.dialect.has("a load cannot release"):
                return
            right = "acquire" if verb == "load" else "release"
            message = f"a {verb} cannot be '{ordering}'; use '{right}' or 'seq_cst'"
            yield Finding(message, context.instruction, text=ordering)


@instruction_rule(*_LOADS, *_STORES)
def wrong_memory_size(context: InstructionContext) -> Iterator[Finding]:
    """A load or store touches no more bytes than its register has, and an extending load fewer
    bits. The size must be known.

    Bad:
        %0:_(p0) = COPY $x0
        %1:_(s32) = G_SEXTLOAD %0 :: (load (s32))
    Good:
        %0:_(p0) = COPY $x0
        %1:_(s32) = G_SEXTLOAD %0 :: (load (s16))
    """
    opcode, value = context.opcode, context.generic[0]
    accessed = _memory_type(context.instruction.memory[0])
    if accessed is None:
        yield context.finding(f"{opcode} needs a size in place of 'unknown-size'")
        return
    if value.type.scalable and not accessed.scalable:
        return  # The register may be of any size.
    bits = context.types.size(accessed)
    if opcode in ("G_LOAD", "G_STORE"):
        if _bytes(bits) > _bytes(value.bits):
            yield context.finding(f"{opcode} accesses {accessed}, which is more than {value}", 0)
    elif bits >= value.bits:
        plain = "G_LOAD" if opcode in _LOADS else "G_STORE"
        message = f"{opcode} must access less than {value}, not {accessed}; or use {plain}"
        yield context.finding(message, 0)


def _address_space(memory: MemoryOperand, context: InstructionContext) -> int | None:
    """A memory operand's address space; None if only the IR's types or the target could tell."""
    pointer = memory.pointer
    if memory.addrspace is not None:
        return memory.addrspace
    if pointer is None or pointer == model.MemoryArea("unknown-address"):
        return 0
    if isinstance(pointer, model.IRConstant):
        return None if "addrspace" in pointer.text else 0
    if isinstance(pointer, model.IRValue | model.GlobalRef):
        return None if "addrspace" in (context.function.module.ir or "") else 0
    if context.family is None:
        return None
    return backend_for(context.family.target.name).address_space_of(pointer)


@instruction_rule(*_COPIES, *_FILLS)
def address_space_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """The memory operands of a memcpy or memset are in the address spaces of its pointers.

    Bad:
        %0:_(p1) = COPY $x0
        %1:_(s64) = COPY $x1
        G_BZERO %0, %1, 0 :: (store (s8))
    Good:
        %0:_(p1) = COPY $x0
        %1:_(s64) = COPY $x1
        G_BZERO %0, %1, 0 :: (store (s8), addrspace 1)
    """
    for index, memory in enumerate(context.instruction.memory):
        pointer, space = context.generic[index], _address_space(memory, context)
        if space not in (None, pointer.type.number):
            message = (
                f"the memory operand for {pointer} is in address space {space}; "
                f"give it 'addrspace {pointer.type.number}'"
            )
            yield context.finding(message, index)
            return


@function_rule("G_LOAD", needs="a load's range is checked")
def range_mismatch(context: FunctionContext) -> Iterator[Finding]:
    """The integers of a load's `!range` are as wide as the elements in memory, and the result has
    as many lanes as the memory type. LLVM 20 compares them with the result's elements instead.

    Bad:
        --- |
          define void @f() { ret void }
          !0 = !{i8 0, i8 2}
        ...
        ---
        name: f
        body: |
          bb.0:
            %0:_(p0) = COPY $x0
            %1:_(s32) = G_LOAD %0 :: (load (s32), !range !0)
        ...
    Good:
        --- |
          define void @f() { ret void }
          !0 = !{i32 0, i32 2}
        ...
        ---
        name: f
        body: |
          bb.0:
            %0:_(p0) = COPY $x0
            %1:_(s32) = G_LOAD %0 :: (load (s32), !range !0)
        ...
    """
    if context.module_ir.metadata:
        for load in context.function.instructions():
            if load.opcode == "G_LOAD" and load.memory and id(load) not in context.faulty:
                if message := _range_fault(load, context):
                    yield Finding(message, load, text="!range")


def _range_fault(load: Instruction, context: FunctionContext) -> str | None:
    ir, memory = context.module_ir, load.memory[0]
    node = None if memory.range is None else ir.metadata.get(memory.range)
    bounds = node and _RANGE.search(ir.text_of(node))
    accessed = _memory_type(memory)
    result = InstructionContext(load, context).type(0)
    if not (bounds and accessed and result):
        return None
    if context.dialect.has("a load's range is as wide as its result"):
        if context.types.element_size(result) == int(bounds[1]):
            return None
        return f"!{memory.range} is a range of i{bounds[1]}, but the result is {result}"
    if not context.types.same(accessed.element, LowLevelType("s", int(bounds[1]))):
        return f"!{memory.range} is a range of i{bounds[1]}, but the memory holds {accessed}"
    if result.scalable:
        return f"llc cannot check a range for the scalable {result}; leave it out"
    if result.is_scalar != accessed.is_scalar or (
        result.is_vector and (result.lanes != accessed.lanes or accessed.scalable)
    ):
        return f"with a range, {accessed} in memory cannot be loaded as {result}"
    return None
