"""Writing a target's own instructions from their descriptions."""

from collections.abc import Callable

from mirtool.fuzz.generating.writer import FunctionWriter
from mirtool.fuzz.stages import Stage
from mirtool.target import Opcode, OpcodeFlag, OperandKind, RegisterClass

_MEMORY_VERBS = {
    OpcodeFlag.MAY_LOAD: "load",
    OpcodeFlag.MAY_STORE: "store",
    OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE: "load store",
}
_ACCESSES = OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE
_CFI = ("def_cfa_offset 16", "adjust_cfa_offset -8", "remember_state", "escape 0x0f, 0x09")


def _is_virtual(writer: FunctionWriter, register_class: RegisterClass) -> bool:
    return writer.stage is not Stage.ALLOCATED and register_class.is_allocatable


def _source(writer: FunctionWriter, opcode: Opcode, index: int) -> str:
    operand = opcode.operands[index]
    if operand.register_class is None:
        if operand.kind is OperandKind.REGISTER:
            return "$noreg"
        return str(writer.dice.pick(writer.idioms.immediates(opcode, index)))
    if writer.idioms.takes_immediate(operand):
        if writer.stage is Stage.ALLOCATED or writer.dice.one_in(2):
            return str(writer.dice.between(1, 31))
    if operand.is_optional_def or operand.is_predicate:
        return "$noreg"
    if (
        opcode.flags & _ACCESSES
        and operand.tied_to is None
        and writer.idioms.takes_stack_object(opcode, index)
        and writer.dice.one_in(3)
    ):
        return writer.symbols.stack_object()
    register_class = writer.instruction_set.class_for(operand.register_class)
    if _is_virtual(writer, register_class):
        return writer.use(register_class.name)
    return writer.read(writer.physical(register_class.members))


def _result(writer: FunctionWriter, opcode: Opcode, index: int, tied: str | None) -> str:
    """The text of a def operand. `tied` is that of the use that is tied to it."""
    operand = opcode.operands[index]
    flag = "early-clobber " * operand.is_early_clobber
    register_class = writer.instruction_set.class_for(operand.register_class or "")
    if tied and "$" in tied and "%" not in tied:
        return flag + writer.write(tied.rpartition("$")[2])
    if _is_virtual(writer, register_class):
        return flag + writer.define(register_class.name)
    name = writer.physical(register_class.members)
    is_free = register_class.is_allocatable and name not in writer.subtarget.maybe_reserved
    return flag + "renamable " * (is_free and writer.dice.one_in(2)) + writer.write(name)


def build(
    writer: FunctionWriter, opcode: Opcode, given: dict[int, str] | None = None, extra: str = ""
) -> str:
    """An instruction's text. `given` are operands by index; `extra` follows the declared ones."""
    sources = {
        index: given[index] if given and index in given else _source(writer, opcode, index)
        for index in range(opcode.num_defs, len(opcode.operands))
    }
    reads = [f"implicit {writer.read(name)}" for name in opcode.implicit_uses]
    writes = [f"implicit-def {writer.write(name)}" for name in opcode.implicit_defs]
    ties = {opcode.operands[index].tied_to: text for index, text in sources.items()}
    results = [_result(writer, opcode, index, ties.get(index)) for index in range(opcode.num_defs)]
    operands = ", ".join(filter(None, (*sources.values(), extra, *writes, *reads)))
    may_trap = opcode.flags & OpcodeFlag.MAY_RAISE_FP_EXCEPTION
    flag = "nofpexcept " if may_trap and writer.dice.one_in(2) else ""
    text = f"{flag}{opcode.name} {operands}".rstrip()
    return f"{', '.join(results)} = {text}" if results else text


def build_to(writer: FunctionWriter, opcode: Opcode, label: str, extra: str = "") -> str:
    """The text of an instruction that takes a block or a symbol."""
    at = writer.idioms.label_operand(opcode)
    if opcode.operands[at].register_class and opcode.flags & OpcodeFlag.CALL:
        return build(writer, opcode, extra=extra)  # Some targets call only through a register.
    return build(writer, opcode, {at: label}, extra)


def _with_memory(writer: FunctionWriter, opcode: Opcode) -> str:
    text = build(writer, opcode)
    verb = _MEMORY_VERBS.get(opcode.flags & _ACCESSES)
    if verb and writer.dice.one_in(2):
        accessed = writer.dice.pick(("s32", "s8", "s64", "<4 x s32>"))
        text += f" :: {writer.symbols.memory(verb, accessed)}"
    return text


def emit_instruction(writer: FunctionWriter) -> None:
    writer.emit(_with_memory(writer, writer.dice.pick(writer.instruction_set.opcodes)))


def emit_call(writer: FunctionWriter) -> None:
    idioms, subtarget = writer.idioms, writer.subtarget
    if not idioms.call:
        return

    def emit_frame(name: str | None) -> None:
        if name:
            opcode = subtarget.opcodes[name]
            sizes = (at for at, each in enumerate(opcode.operands) if not each.is_predicate)
            writer.emit(build(writer, opcode, dict.fromkeys(sizes, "0")))

    emit_frame(subtarget.call_frame_setup)
    call = subtarget.opcodes[idioms.call]
    writer.emit(build_to(writer, call, writer.symbols.callee(), idioms.call_mask))
    writer.live = []
    emit_frame(subtarget.call_frame_destroy)


def _emit_address(writer: FunctionWriter) -> None:
    symbols = writer.symbols
    if name := writer.idioms.load_address:
        kinds = (symbols.variable, symbols.constant, symbols.block_address, symbols.external)
        symbol = writer.dice.pick(kinds)() + writer.dice.pick(("", " + 8", " - 4"))
        writer.emit(build_to(writer, writer.subtarget.opcodes[name], symbol))


def _emit_marker(writer: FunctionWriter) -> None:
    """Emit a pseudo-instruction that every target has, such as a label or a CFI directive."""
    markers: tuple[Callable[[], str], ...] = (
        lambda: f"frame-setup CFI_INSTRUCTION {writer.dice.pick(_CFI)}",
        lambda: f"LIFETIME_START {writer.symbols.stack_object()}",
        lambda: f'INLINEASM &"; \\22$0\\22", 1, 13, {writer.dice.below(100)}',
        lambda: f"EH_LABEL <mcsymbol .Lf{writer.symbols.number}_{writer.dice.below(10**6)}>",
    )
    writer.emit(writer.dice.pick(markers)())


def _emit_parts(writer: FunctionWriter) -> None:
    """Copy a subregister out of one register, and insert it into another."""
    subtarget, dice = writer.subtarget, writer.dice
    whole = dice.pick(writer.instruction_set.classes)
    indices = [index for index, name in whole.subclass_with_subreg.items() if name == whole.name]
    if not indices:
        return
    index = dice.pick(indices)
    member = subtarget.registers[whole.members[0]].subreg_by_index.get(index)
    part = subtarget.minimal_class(member) if member else None
    if not (part and part.is_allocatable and part.size == subtarget.subreg_indices[index].size):
        return
    source = writer.use(whole.name)
    writer.emit(f"{writer.define(part.name)} = COPY {source}.{index}")
    start = dice.pick((f"INSERT_SUBREG {source},", "REG_SEQUENCE"))
    text = f"{start} {writer.values[part.name][-1]}, %subreg.{index}"
    writer.emit(f"{writer.define(whole.name)} = {text}")


def _emit_bundle(writer: FunctionWriter) -> None:
    """Emit a bundle in one piece, since all its members read the values from before it."""
    dice = writer.dice
    opcodes = [dice.pick(writer.instruction_set.opcodes) for _ in range(dice.between(2, 3))]
    members = [_with_memory(writer, opcode) for opcode in opcodes]
    # The first instruction takes on the others' accesses, which may not suit it.
    accesses = any(opcode.flags & _ACCESSES for opcode in opcodes)
    head = "BUNDLE" if accesses or dice.one_in(2) else members.pop(0)
    writer.emit("\n".join((f"{head} {{", *(f"  {member}" for member in members), "}")))


_COMMON = (*[emit_instruction] * 16, emit_call, _emit_address, _emit_marker)
_STEPS: dict[Stage, tuple[Callable[[FunctionWriter], None], ...]] = {
    Stage.SELECTED: (*_COMMON, _emit_parts, _emit_parts),
    Stage.ALLOCATED: (*_COMMON, _emit_bundle),
}


def emit_step(writer: FunctionWriter) -> None:
    """Add an instruction, or a few that belong together, to a selected or allocated function."""
    writer.dice.pick(_STEPS[writer.stage])(writer)
