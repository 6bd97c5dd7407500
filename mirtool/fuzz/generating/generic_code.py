"""Writing GlobalISel's generic instructions, as their signatures in `mirtool.generic` allow."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from mirtool import model
from mirtool.fuzz.generating import target_code
from mirtool.fuzz.generating.instruction_set import InstructionSet
from mirtool.fuzz.generating.symbols import Symbols
from mirtool.fuzz.generating.writer import FunctionWriter
from mirtool.fuzz.stages import Stage
from mirtool.fuzz.text import REGISTER_NAME
from mirtool.generic import INTRINSIC_OPCODES, SIGNATURES, Access, draw, intrinsic_opcode
from mirtool.model import LowLevelType
from mirtool.syntax import format_operand
from mirtool.target import Intrinsic, Opcode, OpcodeFlag

_LEGAL = re.compile("G_(ADD|SUB|AND|OR|XOR|SHL|CONSTANT|LOAD|STORE|PTR_ADD|FRAME_INDEX|FREEZE)")
"""The tables do not say what is legal. These opcodes are, on words, wherever there is a bank."""
_MADE_ELSEWHERE = ("G_PHI", "G_JUMP_TABLE", *INTRINSIC_OPCODES.values())
_FLAGS = {"G_ADD": "nsw ", "G_SHL": "nuw ", "G_SDIV": "exact ", "G_FADD": "nnan ninf nsz "}
_WEIGHT = 3
"""The weight of an ordinary opcode. One with two results of the same type has the weight 1,
since llc cannot read its own print of it, which costs a campaign another call."""
_SYMBOLS: dict[type, Callable[[Symbols], str]] = {
    model.StackRef: Symbols.stack_object,
    model.GlobalRef: Symbols.variable,
    model.ConstantRef: Symbols.constant,
    model.BlockAddress: Symbols.block_address,
    model.MetadataRef: lambda _: REGISTER_NAME,
}


def kind_of(writer: FunctionWriter, low_level_type: LowLevelType | str, bank: str = "") -> str:
    """What follows the colon of a generic register at the function's stage."""
    has_banks = writer.stage is Stage.REGBANK_SELECTED
    return f"{bank or writer.idioms.bank if has_banks else '_'}({low_level_type})"


@lru_cache(maxsize=32)
def _opcodes(instruction_set: InstructionSet, only_legal: bool) -> list[Opcode]:
    """The opcodes that can stand in the middle of a block, each as often as it is to come up."""
    opcodes = []
    for name, opcode in instruction_set.tables.generic_opcodes.items():
        is_ordinary = name not in _MADE_ELSEWHERE and not opcode.flags & OpcodeFlag.TERMINATOR
        if name in SIGNATURES and is_ordinary and (not only_legal or _LEGAL.fullmatch(name)):
            types = [each.type_index for each in opcode.operands[: opcode.num_defs]]
            repeats_a_type = len(set(types)) < len(types) or SIGNATURES[name].repeated == 0
            opcodes += [opcode] * (1 if repeats_a_type and types[1:] else _WEIGHT)
    return opcodes


def count_results(opcode: Opcode, operands: int) -> int:
    """How many of an instruction's operands are results."""
    return operands - 1 if SIGNATURES[opcode.name].repeated == 0 else opcode.num_defs


def _emit_instruction(writer: FunctionWriter) -> None:
    dice, facts = writer.dice, writer.instruction_set.facts
    opcode = dice.pick(_opcodes(writer.instruction_set, writer.stage.is_legal))
    if writer.stage.is_legal:
        operands = draw(opcode, facts, dice.pick, widths=(writer.idioms.word,), lanes=(None,))
    else:
        operands = draw(opcode, facts, dice.pick)
    if operands is None:
        return

    def spelled(operand: LowLevelType | model.Operand | type) -> str:
        if isinstance(operand, LowLevelType):
            return writer.use(kind_of(writer, operand))
        if isinstance(operand, type):
            return _SYMBOLS[operand](writer.symbols)
        return format_operand(operand)

    count = count_results(opcode, len(operands))
    types = [each for each in operands if isinstance(each, LowLevelType)]
    flags = _FLAGS[opcode.name] if opcode.name in _FLAGS and dice.one_in(2) else ""
    text = f"{flags}{opcode.name} {', '.join(map(spelled, operands[count:]))}".rstrip()
    if access := SIGNATURES[opcode.name].memory:
        text += f" :: {_memory(writer, access, types)}"
    results = ", ".join(writer.define(kind_of(writer, each)) for each in types[:count])
    writer.emit(f"{results} = {text}" if results else text)


def _memory(writer: FunctionWriter, access: Access, types: list[LowLevelType]) -> str:
    """The memory operands of an instruction whose registers have these types."""
    if access in (Access.COPY, Access.FILL):
        return "(store (s8))" + ", (load (s8))" * (access is Access.COPY)
    value = types[access is Access.INDEXED_STORE]
    if access in (Access.EXTENDING_LOAD, Access.TRUNCATING_STORE):
        value = replace(value, kind="s", number=value.number // 2)
    if access is Access.UPDATE:
        return writer.symbols.memory("load store", str(value), "acq_rel")
    orderings = ("",) if writer.stage.is_legal else ("", "", "", "monotonic", "seq_cst")
    verb = "load" if access.name.endswith("LOAD") else "store"
    return writer.symbols.memory(verb, str(value), writer.dice.pick(orderings))


@lru_cache(maxsize=32)
def _intrinsics(instruction_set: InstructionSet) -> list[list[Intrinsic]]:
    """The intrinsics by their opcode, so that the rare opcodes get their turn."""
    groups: dict[str, list[Intrinsic]] = {}
    for intrinsic in instruction_set.tables.intrinsics.values():
        groups.setdefault(intrinsic_opcode(intrinsic), []).append(intrinsic)
    return list(groups.values())


def _emit_intrinsic(writer: FunctionWriter) -> None:
    """Emit an intrinsic with any operands, since the verifier does not check its signature."""
    intrinsic = writer.dice.pick(writer.dice.pick(_intrinsics(writer.instruction_set)))
    kind = kind_of(writer, writer.instruction_set.integer(32))
    text = f"{intrinsic_opcode(intrinsic)} intrinsic(@{intrinsic.name}), {writer.use(kind)}"
    writer.emit(f"{writer.define(kind)} = {text}")


_LEGAL_STEPS = (*[_emit_instruction] * 24, target_code.emit_call)
_STEPS = {
    Stage.GENERIC: (*_LEGAL_STEPS, _emit_intrinsic),
    Stage.LEGALIZED: _LEGAL_STEPS,
    Stage.REGBANK_SELECTED: _LEGAL_STEPS,
    Stage.FAILED_ISEL: (*_LEGAL_STEPS, *[target_code.emit_instruction] * 12),
}


def emit_step(writer: FunctionWriter) -> None:
    """Add an instruction, or a few that belong together, to a function of generic code."""
    writer.dice.pick(_STEPS[writer.stage])(writer)
