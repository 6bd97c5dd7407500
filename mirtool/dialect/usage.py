"""Which version-dependent forms of syntax an instruction, a label or a header uses."""

from collections.abc import Iterator, Sequence

from mirtool import model
from mirtool.dialect.forms import FORMS
from mirtool.model import Block, Function, Instruction, LowLevelType, MemoryOperand, Operand
from mirtool.model.mapping import YamlMapping
from mirtool.model.names import quote_symbol
from mirtool.model.references import NO_ATTACHMENTS, attached, attachments_of

_LABEL_VALUES = {
    "ir-block-address-taken": "ir_block_address_taken",
    "max-bytes-for-alignment": "max_bytes_for_alignment",
    "bbsections": "section",
    "bb_id": "bb_id",
    "call-frame-size": "call_frame_size",
}
_NAMED_KINDS = ("typed-immediate", "register-mask", "custom-register-mask")
"""Operands that start with a word, which llc may mistake for an inline assembly group."""
SHAPED_OPCODES = frozenset(("SUBREG_TO_REG", "INLINEASM", "INLINEASM_BR"))
"""The opcodes whose operands are laid out differently from one version to another."""


def instruction_forms(instruction: Instruction) -> list[tuple[str, int | None]]:
    """Each form in an instruction, with the index of the operand that has it, if one does."""
    found: list[tuple[str, int | None]] = []
    if instruction.flags or instruction.memory or attachments_of(instruction) != NO_ATTACHMENTS:
        found += ((form, None) for form in annotation_forms(instruction))
    for index, operand in enumerate(instruction.operands):
        # Every version reads numbers, and registers that have no type or a plain one.
        if type(operand) is model.Register:
            given = operand.type
            if given is None or (
                given.kind in "sp" and not given.scalable and operand.tied_def is None
            ):
                continue
        elif type(operand) is model.Immediate:
            continue
        found += ((form, index) for form in operand_forms(operand))
    if instruction.opcode in SHAPED_OPCODES:
        found += shape_forms(instruction)
    return found


def annotation_forms(instruction: Instruction) -> list[str]:
    """The forms of an instruction's flags, attachments and memory operands."""
    words = list(instruction.flags)
    if attachments_of(instruction) != NO_ATTACHMENTS:
        words += (word for word, _ in attached(instruction))
    for memory in instruction.memory:
        words += _memory_forms(memory)
    return [word for word in words if word in FORMS]


def _type_forms(low_level_type: LowLevelType) -> Iterator[str]:
    if low_level_type.kind not in ("s", "p"):
        yield "a type with i, f or bf"
    if low_level_type.scalable:
        yield "a scalable type"


def _memory_forms(memory: MemoryOperand) -> Iterator[str]:
    if isinstance(memory.size, LowLevelType):
        yield "a type as a memory operand's size"
        yield from _type_forms(memory.size)
    if isinstance(memory.pointer, model.IRConstant) and memory.pointer.text.endswith(" poison"):
        yield "a pointer that is poison"
    if memory.base_align is not None:
        yield "basealign"
    if memory.noalias_addrspace is not None:
        yield "!noalias.addrspace"
    if memory.cache_hint is not None:
        yield "!mem.cache_hint"


def operand_forms(operand: Operand) -> Iterator[str]:
    """The forms of one operand."""
    match operand:
        case model.Register(type=low_level_type):
            if low_level_type:
                yield from _type_forms(low_level_type)
                if operand.tied_def is not None:
                    yield "a type after a tie"
        case model.FloatImmediate(literal=literal) if not literal.lstrip("+-")[:1].isdigit():
            yield f"a float written as {'f0x bits' if literal.startswith('f0x') else 'a word'}"
        case model.CFIDirective(directive, arguments):
            if directive in FORMS:
                yield directive
            if any(isinstance(each, int) and not -(2**31) <= each < 2**31 for each in arguments):
                yield "a CFI offset beyond 32 bits"
        case model.ShuffleMask(elements) if len(elements) == 1:
            yield "a shuffle mask of one element"
        case model.StackRef(offset=offset) | model.FixedStackRef(offset=offset) if offset:
            yield "an offset after a stack object"
        case model.JumpTableRef(offset=offset) if offset:
            yield "an offset after a jump table"
        case model.Mnemonic(name):
            yield "a delay in words" if name.startswith("id0") else "a counter's name in a wait"
        case _ if operand.kind in FORMS:
            yield operand.kind


def shape_forms(instruction: Instruction) -> Iterator[tuple[str, int]]:
    """The forms of an instruction with one of `SHAPED_OPCODES`, each with an operand's index."""
    operands = instruction.operands
    if instruction.opcode != "SUBREG_TO_REG":
        for index in range(len(operands)):
            if _starts_long_group(operands[index : index + 3]):
                yield "a group of several operands in words", index
            elif operands[index].kind in _NAMED_KINDS and index > 1:
                yield "a typed number or a mask in inline assembly", index
        return
    count = sum(not (type(each) is model.Register and each.implicit) for each in operands)
    if count in (3, 4):
        yield f"SUBREG_TO_REG {'with' if count == 4 else 'without'} an immediate", 1


def _starts_long_group(operands: Sequence[Operand]) -> bool:
    """Whether a group in words has several operands. Some versions assume that it has one."""
    match operands:
        case [model.AsmGroup(), _, model.Register(implicit=False)]:
            return True
        case [model.AsmGroup("mem"), _, model.Immediate(value)]:
            return value != 0
    return False


def label_forms(block: Block) -> list[str]:
    """The forms in a block's label."""
    forms = [word for word in block.flags if word in FORMS]
    forms += [word for word, field in _LABEL_VALUES.items() if getattr(block, field) is not None]
    if block.name and quote_symbol(block.name) != block.name:
        forms.append("a block's name in quotes")
    return forms


def value_forms(function: Function) -> Iterator[tuple[str, YamlMapping, str]]:
    """The forms of the values in a function's header, each with its mapping and its key."""
    if frame := function.frame_info:
        for key, point in (("savePoint", frame.save_point), ("restorePoint", frame.restore_point)):
            if isinstance(point, list):
                yield "a list of save or restore points", frame, key
            elif point is not None:
                yield "a save or restore point as text", frame, key
    for constant in function.constants or ():
        if (constant.value or "").endswith((" poison", " zeroinitializer")):
            yield "a constant that is poison or zeroinitializer", constant, "value"
    for slot in (*(function.stack or ()), *(function.fixed_stack or ())):
        if slot.stack_id and slot.stack_id.isdigit():
            yield "a stack's number", slot, "stack-id"
