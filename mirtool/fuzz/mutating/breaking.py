"""The edits that each aim at one rule of MIR."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache

from mirtool import model
from mirtool.fuzz.mutating.breaking_header import BREAKING_HEADER
from mirtool.fuzz.mutating.subject import NoPlace, Subject
from mirtool.model import Block, Instruction, Register
from mirtool.syntax import parse_operand, parse_type
from mirtool.target import Subtarget

_TYPES = ("s1", "s8", "s32", "s64", "s128", "p0", "p1", "<2 x s32>", "<4 x s32>", "<2 x p0>")
_OPERANDS = ("0", "$noreg", "i32 1", "float 1.0", "&symbol", "%bb.0", "%stack.0", "intpred(eq)")
_NUMBERS = (-1, 3, 7, 64, 255, 4096, -4097, 2**16, 2**31, 2**40)
_REGISTER_FLAGS = ("killed", "dead", "undef", "implicit", "internal", "early_clobber", "renamable")
_BLOCK_FLAGS = ("landing-pad", "inlineasm-br-indirect-target", "ehfunclet-entry")
_NUMBERED = (model.StackRef, model.ConstantRef, model.JumpTableRef, model.MetadataRef)
_ORDERINGS: tuple[model.memory.Ordering, ...] = ("acquire", "release", "acq_rel")


@lru_cache(maxsize=32)
def _names(subtarget: Subtarget, table: str) -> list[str]:
    return list(getattr(subtarget, table))


def _near(subject: Subject, table: str, name: str | None) -> str:
    """Another name from one of the subtarget's tables, mostly a neighbour and so similar."""
    names, dice = _names(subject.subtarget, table), subject.dice
    if name not in getattr(subject.subtarget, table) or dice.one_in(4):
        return subject.pick(names)
    assert name is not None
    return names[(names.index(name) + dice.pick((1, -1, 2, -2, 5, -5))) % len(names)]


def _take(subject: Subject) -> tuple[Block, int]:
    """An instruction that is in no bundle, by its block and position."""
    block = subject.block(lambda each: each.instructions)
    at = subject.dice.below(len(block.instructions))
    if any(each.in_bundle for each in block.instructions[at : at + 2]):
        raise NoPlace
    return block, at


def _insert(subject: Subject, instruction: Instruction) -> None:
    lines = subject.pick(subject.function.blocks).instructions
    places = [at for at, each in enumerate(lines) if not each.in_bundle]
    lines.insert(subject.pick([*places, len(lines)]), instruction)


def _delete_instruction(subject: Subject) -> None:
    block, at = _take(subject)
    del block.instructions[at]


def _move_instruction(subject: Subject) -> None:
    block, at = _take(subject)
    _insert(subject, block.instructions.pop(at))


def _repeat_instruction(subject: Subject) -> None:
    block, at = _take(subject)
    _insert(subject, deepcopy(block.instructions[at]))


def _change_opcode(subject: Subject) -> None:
    instruction = subject.instruction()
    instruction.opcode = _near(subject, "opcodes", instruction.opcode)


def _drop_operand(subject: Subject) -> None:
    place = subject.operand()
    del place.instruction.operands[place.at]


def _add_operand(subject: Subject) -> None:
    place = subject.operand(lambda each: not (isinstance(each, Register) and each.is_def))
    place.instruction.operands.insert(place.at, place.operand)


def _swap_operands(subject: Subject) -> None:
    operands = subject.instruction(lambda each: len(each.operands) > 1).operands
    at = subject.dice.below(len(operands) - 1)
    operands[at : at + 2] = operands[at + 1], operands[at]


def _change_operand_kind(subject: Subject) -> None:
    place = subject.operand(lambda each: not (isinstance(each, Register) and each.is_def))
    place.put(parse_operand(subject.pick(_OPERANDS)))


def _change_number(subject: Subject) -> None:
    place = subject.operand(lambda each: isinstance(each, model.Immediate))
    place.put(model.Immediate(subject.pick(_NUMBERS)))


def _change_register(subject: Subject) -> None:
    """Read another of the function's registers."""
    place, register = subject.register(lambda each: not each.is_def)
    _, other = subject.register(lambda each: each.name != register.name)
    place.put(Register(other.name, implicit=register.implicit, tied_def=register.tied_def))


def _change_physical_register(subject: Subject) -> None:
    place, register = subject.register(lambda each: each.is_physical)
    place.put(replace(register, name=f"${_near(subject, 'registers', register.name[1:])}"))


def _change_class(subject: Subject) -> None:
    place, register = subject.register(lambda each: each.register_class)
    table = "classes" if register.type is None or subject.dice.one_in(3) else "banks"
    place.put(replace(register, register_class=_near(subject, table, register.register_class)))


def _change_type(subject: Subject) -> None:
    """Change a register's type at every mention, so that the parser lets it reach the verifier."""
    name = subject.register(lambda each: each.type)[1].name
    new = parse_type(subject.pick(_TYPES))
    for instruction in subject.function.instructions():
        for at, operand in enumerate(instruction.operands):
            if isinstance(operand, Register) and operand.name == name and operand.type:
                instruction.operands[at] = replace(operand, type=new)


def _change_subregister(subject: Subject) -> None:
    place, register = subject.register(lambda each: each.is_virtual)
    place.put(replace(register, subreg=_near(subject, "subreg_indices", register.subreg)))


def _flip_register_flag(subject: Subject) -> None:
    place, register = subject.register()
    flag = subject.pick(_REGISTER_FLAGS)
    place.put(replace(register, **{flag: not getattr(register, flag)}))  # type: ignore[arg-type]


def _add_tie(subject: Subject) -> None:
    place, register = subject.register(lambda each: not each.is_def)
    place.put(replace(register, tied_def=subject.dice.below(len(place.instruction.operands))))


def _change_memory(subject: Subject) -> None:
    instruction = subject.instruction(lambda each: each.memory)
    first, *rest = instruction.memory
    changes: tuple[list[model.MemoryOperand], ...] = (
        [],
        [first, first],
        [replace(first, load=first.store, store=first.load)],
        [replace(first, size=parse_type(subject.pick(_TYPES)))],
        [replace(first, ordering=subject.pick(_ORDERINGS))],
        [replace(first, addrspace=3)],
    )
    instruction.memory = (*subject.pick(changes), *rest)


def _add_memory(subject: Subject) -> None:
    loads = subject.dice.one_in(2)
    access = model.MemoryOperand(load=loads, store=not loads, size=parse_type("s32"))
    subject.instruction(lambda each: not each.memory).memory = (access,)


def _retarget(subject: Subject) -> None:
    place = subject.operand(lambda each: isinstance(each, model.BlockRef))
    place.put(model.BlockRef(subject.pick(subject.function.blocks).number))


def _drop_successor(subject: Subject) -> None:
    successors = subject.block(lambda each: each.successors).successors or []
    del successors[subject.dice.below(len(successors))]


def _add_successor(subject: Subject) -> None:
    block, other = subject.pick(subject.function.blocks), subject.pick(subject.function.blocks)
    block.successors = [*(block.successors or ()), model.Successor(other.number)]


def _swap_blocks(subject: Subject) -> None:
    blocks = subject.function.blocks
    at = subject.pick(range(len(blocks) - 1))
    blocks[at : at + 2] = blocks[at + 1], blocks[at]


def _drop_live_in(subject: Subject) -> None:
    liveins = subject.block(lambda each: each.liveins).liveins
    del liveins[subject.dice.below(len(liveins))]


def _add_live_in(subject: Subject) -> None:
    _, register = subject.register(lambda each: each.is_physical)
    subject.pick(subject.function.blocks).liveins.append(model.BlockLiveIn(register.name))


def _flip_block_flag(subject: Subject) -> None:
    block = subject.pick(subject.function.blocks)
    flags = {*block.flags} ^ {subject.pick(_BLOCK_FLAGS)}
    block.flags = tuple(flag for flag in model.body.BLOCK_FLAGS if flag in flags)


def _flip_bundling(subject: Subject) -> None:
    """Join an instruction to the one before it, or part them."""
    followers = (each for block in subject.function.blocks for each in block.instructions[1:])
    instruction = subject.pick(list(followers))
    instruction.in_bundle = not instruction.in_bundle


def _change_reference(subject: Subject) -> None:
    place = subject.operand(lambda each: isinstance(each, _NUMBERED))
    assert isinstance(place.operand, _NUMBERED)
    place.put(replace(place.operand, id=place.operand.id + subject.dice.between(1, 3)))


BREAKING: tuple[Callable[[Subject], None], ...] = (
    *(_drop_operand, _add_operand, _swap_operands, _change_operand_kind, _change_number),
    *(_delete_instruction, _move_instruction, _repeat_instruction, _change_opcode),
    *(_change_register, _change_physical_register, _change_class, _change_type),
    *(_change_subregister, _flip_register_flag, _add_tie, _change_memory, _add_memory),
    *(_retarget, _drop_successor, _add_successor, _swap_blocks, _drop_live_in, _add_live_in),
    *(_flip_block_flag, _flip_bundling, _change_reference, *BREAKING_HEADER),
)
