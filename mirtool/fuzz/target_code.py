"""Writing a target's own instructions from their descriptions."""

from collections.abc import Callable

from mirtool.fuzz.draft import Draft
from mirtool.fuzz.habits import Idiom
from mirtool.fuzz.stages import Stage
from mirtool.target import Opcode, OpcodeFlag, OperandKind, RegisterClass

_MEMORY_VERBS = {
    OpcodeFlag.MAY_LOAD: "load",
    OpcodeFlag.MAY_STORE: "store",
    OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE: "load store",
}
_ACCESSES = OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE
_CFI = ("def_cfa_offset 16", "adjust_cfa_offset -8", "remember_state", "escape 0x0f, 0x09")


def _is_virtual(draft: Draft, register_class: RegisterClass) -> bool:
    return draft.stage is not Stage.ALLOCATED and register_class.is_allocatable


def _source(draft: Draft, opcode: Opcode, index: int) -> str:
    operand = opcode.operands[index]
    if operand.register_class is None:
        if operand.kind is OperandKind.REGISTER:
            return "$noreg"
        return str(draft.dice.pick(draft.habits.numbers(operand)))
    if draft.habits.takes_number(operand):
        if draft.stage is Stage.ALLOCATED or draft.dice.one_in(2):
            return str(draft.dice.between(1, 31))
    if operand.is_optional_def or operand.is_predicate:
        return "$noreg"
    if (
        opcode.flags & _ACCESSES
        and operand.tied_to is None
        and draft.habits.takes_stack_object(opcode, index)
        and draft.dice.one_in(3)
    ):
        return draft.surroundings.stack_object()
    register_class = draft.repertoire.class_for(operand.register_class)
    if _is_virtual(draft, register_class):
        return draft.use(register_class.name)
    return draft.read(draft.physical(register_class.members))


def _result(draft: Draft, opcode: Opcode, index: int, tied: str | None) -> str:
    """`tied` is the use that is tied to it."""
    operand = opcode.operands[index]
    flag = "early-clobber " * operand.is_early_clobber
    register_class = draft.repertoire.class_for(operand.register_class or "")
    if tied and "$" in tied and "%" not in tied:
        return flag + draft.write(tied.rpartition("$")[2])
    if _is_virtual(draft, register_class):
        return flag + draft.define(register_class.name)
    name = draft.physical(register_class.members)
    is_free = register_class.is_allocatable and name not in draft.subtarget.maybe_reserved
    return flag + "renamable " * (is_free and draft.dice.one_in(2)) + draft.write(name)


def build(
    draft: Draft, opcode: Opcode, given: dict[int, str] | None = None, extra: str = ""
) -> str:
    """An instruction's text. `given` are operands by index; `extra` follows the declared ones."""
    sources = {
        index: given[index] if given and index in given else _source(draft, opcode, index)
        for index in range(opcode.num_defs, len(opcode.operands))
    }
    reads = [f"implicit {draft.read(name)}" for name in opcode.implicit_uses]
    writes = [f"implicit-def {draft.write(name)}" for name in opcode.implicit_defs]
    ties = {opcode.operands[index].tied_to: text for index, text in sources.items()}
    results = [_result(draft, opcode, index, ties.get(index)) for index in range(opcode.num_defs)]
    operands = ", ".join(filter(None, (*sources.values(), extra, *writes, *reads)))
    may_trap = opcode.flags & OpcodeFlag.MAY_RAISE_FP_EXCEPTION
    flag = "nofpexcept " if may_trap and draft.dice.one_in(2) else ""
    text = f"{flag}{opcode.name} {operands}".rstrip()
    return f"{', '.join(results)} = {text}" if results else text


def build_idiom(draft: Draft, idiom: Idiom, operand: str, extra: str = "") -> str:
    return build(draft, draft.subtarget.opcodes[idiom.opcode], {idiom.at: operand}, extra)


def _with_memory(draft: Draft, opcode: Opcode) -> str:
    text = build(draft, opcode)
    verb = _MEMORY_VERBS.get(opcode.flags & _ACCESSES)
    if verb and draft.dice.one_in(2):
        accessed = draft.dice.pick(("s32", "s8", "s64", "<4 x s32>"))
        text += f" :: {draft.surroundings.memory(verb, accessed)}"
    return text


def emit_instruction(draft: Draft) -> None:
    draft.emit(_with_memory(draft, draft.dice.pick(draft.repertoire.opcodes)))


def emit_call(draft: Draft) -> None:
    habits, subtarget = draft.habits, draft.subtarget
    if not (habits.call and subtarget.call_frame_setup and subtarget.call_frame_destroy):
        return

    def emit_frame(name: str) -> None:
        opcode = subtarget.opcodes[name]
        draft.emit(build(draft, opcode, dict.fromkeys(range(len(opcode.operands)), "0")))

    emit_frame(subtarget.call_frame_setup)
    draft.emit(build_idiom(draft, habits.call, draft.surroundings.callee(), habits.call_mask))
    draft.live = []
    emit_frame(subtarget.call_frame_destroy)


def _emit_address(draft: Draft) -> None:
    around = draft.surroundings
    if draft.habits.address:
        symbols = (around.variable, around.constant, around.block_address, around.external)
        symbol = draft.dice.pick(symbols)() + draft.dice.pick(("", " + 8", " - 4"))
        draft.emit(build_idiom(draft, draft.habits.address, symbol))


def _emit_marker(draft: Draft) -> None:
    """An instruction that every target has."""
    markers: tuple[Callable[[], str], ...] = (
        lambda: f"frame-setup CFI_INSTRUCTION {draft.dice.pick(_CFI)}",
        lambda: f"LIFETIME_START {draft.surroundings.stack_object()}",
        lambda: f'INLINEASM &"; \\22$0\\22", 1, 13, {draft.dice.below(100)}',
        lambda: f"EH_LABEL <mcsymbol .Lf{draft.surroundings.number}_{draft.dice.below(10**6)}>",
    )
    draft.emit(draft.dice.pick(markers)())


def _emit_parts(draft: Draft) -> None:
    """Copy a part out of a register, and put it into another."""
    subtarget, dice = draft.subtarget, draft.dice
    whole = dice.pick(draft.repertoire.classes)
    indices = [index for index, name in whole.subclass_with_subreg.items() if name == whole.name]
    if not indices:
        return
    index = dice.pick(indices)
    member = subtarget.registers[whole.members[0]].subreg_by_index.get(index)
    part = subtarget.minimal_class(member) if member else None
    if not (part and part.is_allocatable and part.size == subtarget.subreg_indices[index].size):
        return
    source = draft.use(whole.name)
    draft.emit(f"{draft.define(part.name)} = COPY {source}.{index}")
    start = dice.pick((f"INSERT_SUBREG {source},", "REG_SEQUENCE"))
    text = f"{start} {draft.values[part.name][-1]}, %subreg.{index}"
    draft.emit(f"{draft.define(whole.name)} = {text}")


def _emit_bundle(draft: Draft) -> None:
    """Its members all read the values from before it, so it is emitted as one instruction."""
    dice = draft.dice
    opcodes = [dice.pick(draft.repertoire.opcodes) for _ in range(dice.between(2, 3))]
    members = [_with_memory(draft, opcode) for opcode in opcodes]
    # The first instruction takes on the others' accesses, which may not suit it.
    accesses = any(opcode.flags & _ACCESSES for opcode in opcodes)
    head = "BUNDLE" if accesses or dice.one_in(2) else members.pop(0)
    draft.emit("\n".join((f"{head} {{", *(f"  {member}" for member in members), "}")))


_COMMON = (*[emit_instruction] * 16, emit_call, _emit_address, _emit_marker)
_STEPS: dict[Stage, tuple[Callable[[Draft], None], ...]] = {
    Stage.SELECTED: (*_COMMON, _emit_parts, _emit_parts),
    Stage.ALLOCATED: (*_COMMON, _emit_bundle),
}


def emit_step(draft: Draft) -> None:
    """Add an instruction, or a few that belong together, to a selected or allocated function."""
    draft.dice.pick(_STEPS[draft.stage])(draft)
