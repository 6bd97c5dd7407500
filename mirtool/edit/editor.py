"""Edits of one function that keep the rest of it right."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import count, pairwise

from mirtool.analysis import CFG
from mirtool.edit import blocks, registers
from mirtool.edit.call_sites import following_calls
from mirtool.edit.comments import filter_block, leave_before
from mirtool.edit.inferred import barriers
from mirtool.edit.registers import Declaration
from mirtool.edit.renaming import EditError
from mirtool.model import Block, Function, Instruction, LowLevelType, Register
from mirtool.syntax import format_instruction, parse_instruction, parse_type
from mirtool.target import Subtarget


class Editor:
    """Answers questions about a function and edits it in place. No edit loses a comment.

    Unlike `analysis.DefUse`, its index of the registers follows its own edits. Make a new editor
    after changing the function by other means. Only the edits of blocks need the `subtarget`, which
    says what is a branch.
    """

    def __init__(self, function: Function, subtarget: Subtarget | None = None) -> None:
        self.function = function
        self.subtarget = subtarget
        self._build_index()

    def _build_index(self) -> None:
        self._declared = registers.declarations(self.function)
        self._blocks: dict[int, Block] = {}
        self._mentions: dict[str, dict[int, Instruction]] = {}
        for block in self.function.blocks:
            self._add_to_index(block, block.instructions)

    def _add_to_index(self, block: Block, instructions: list[Instruction]) -> None:
        self._blocks.update(dict.fromkeys(map(id, instructions), block))
        for instruction, _, operand in registers.virtual_operands(instructions):
            self._mentions.setdefault(operand.name, {})[id(instruction)] = instruction

    def __contains__(self, instruction: Instruction) -> bool:
        """Whether this instruction object, and not merely an equal one, is in the function."""
        return id(instruction) in self._blocks

    def cfg(self) -> CFG:
        """The control-flow graph as it is now."""
        return CFG(self.function, barriers(self.subtarget))

    def block_of(self, instruction: Instruction) -> Block:
        """The block that holds an instruction."""
        block = self._blocks.get(id(instruction))
        if block is None:
            text = format_instruction(instruction)
            raise EditError(f"'{text}' is not an instruction of '{self.function.name}'")
        return block

    def position_of(self, instruction: Instruction) -> int:
        """An instruction's index in its block."""
        return list(map(id, self.block_of(instruction).instructions)).index(id(instruction))

    def definitions(self, register: str) -> list[Instruction]:
        """The instructions that write a virtual register."""
        mentions = self._mentions.get(register, {}).values()
        return [each for each in mentions if any(op.name == register for op in each.defs)]

    def users(self, register: str) -> list[Instruction]:
        """The instructions that use a virtual register."""
        mentions = self._mentions.get(register, {}).values()
        return [each for each in mentions if any(op.name == register for op in each.uses)]

    def type_of(self, register: str) -> LowLevelType | None:
        """A virtual register's low-level type, if it has one."""
        return self._declared.get(register, Declaration()).type

    def class_of(self, register: str) -> str | None:
        """A virtual register's class or bank; `_` for a generic register that has neither."""
        return self._declared.get(register, Declaration()).register_class

    @cached_property
    def _numbers(self) -> "count[int]":
        numbered = filter(registers.is_numbered, self._declared)
        return count(max((int(name[1:]) for name in numbered), default=-1) + 1)

    def new_register(
        self, type: LowLevelType | str | None = None, register_class: str = "_"
    ) -> Register:
        """A use of a fresh virtual register. `insert` states its type and class where needed."""
        if type is None and register_class == "_":
            raise EditError("a new register needs a type or a class")
        name = next(name for n in self._numbers if (name := f"%{n}") not in self._declared)
        llt = parse_type(type) if isinstance(type, str) else type
        self._declared[name] = Declaration(register_class, llt)
        return Register(name)

    def insert(self, block: Block, position: int, instruction: Instruction | str) -> Instruction:
        """Put an instruction, or the text of one, at a position in a block. Returns it."""
        new = parse_instruction(instruction) if isinstance(instruction, str) else instruction
        if id(new) in self._blocks:
            raise EditError(f"'{format_instruction(new)}' is in the function already")
        if not 0 <= position <= len(block.instructions):
            raise EditError(f"bb.{block.number} has no position {position}")
        for name, written in registers.written_on([new]).items():
            self._declared.setdefault(name, written)
        undeclared = {
            operand.name: self._declared[operand.name]
            for _, _, operand in registers.virtual_operands([new])
            if operand.is_def or not self._mentions.get(operand.name)
        }
        registers.declare([new], undeclared)
        following = block.instructions[position : position + 1]
        new.in_bundle = bool(position) and (new.in_bundle or any(i.in_bundle for i in following))
        with following_calls(self.function):
            block.instructions.insert(position, new)
        self._add_to_index(block, [new])
        return new

    def insert_before(self, anchor: Instruction, instruction: Instruction | str) -> Instruction:
        """Put an instruction just before `anchor`. Returns it."""
        return self.insert(self.block_of(anchor), self.position_of(anchor), instruction)

    def insert_after(self, anchor: Instruction, instruction: Instruction | str) -> Instruction:
        """Put an instruction just after `anchor`. Returns it."""
        return self.insert(self.block_of(anchor), self.position_of(anchor) + 1, instruction)

    def erase(self, *instructions: Instruction) -> None:
        """Remove instructions, but keep their comments and the classes and types they declare."""
        touched = {id(block): block for block in map(self.block_of, instructions)}
        going = set(map(id, instructions))
        with following_calls(self.function):
            orphans = {
                key: lines
                for key, block in touched.items()
                if (lines := filter_block(block, lambda each: id(each) in going))
            }
        if orphans:
            for block, following in pairwise([*self.function.blocks, None]):
                leave_before(self.function, following, orphans.get(id(block), ()))
        self._remove_from_index(instructions)

    def _remove_from_index(self, instructions: Iterable[Instruction]) -> None:
        stated = set()
        for instruction in instructions:
            self._blocks.pop(id(instruction), None)
            for _, _, operand in registers.virtual_operands([instruction]):
                self._mentions[operand.name].pop(id(instruction), None)
                if operand.register_class or operand.type:
                    stated.add(operand.name)
        for name in stated:
            self._keep_declared(name)

    def _keep_declared(self, register: str) -> None:
        """Write a register's class and type on a remaining operand, if none states them now."""
        mentions = self._mentions[register].values()
        declared = self._declared[register]
        if mentions and registers.written_on(mentions)[register] != declared:
            registers.declare(mentions, {register: declared})

    def replace_all_uses(self, old: str | Register, new: str | Register) -> None:
        """Make every use of the virtual register `old` read the virtual register `new`."""
        old, new = (each if isinstance(each, str) else each.name for each in (old, new))
        for name in (old, new):
            if name not in self._declared:
                raise EditError(f"'{self.function.name}' has no virtual register {name}")
        if old == new:
            return
        mentions = self._mentions.setdefault(new, {})
        for user in self.users(old):
            for _, index, operand in registers.virtual_operands([user]):
                if operand.name == old and not operand.is_def:
                    llt = self.type_of(new) if operand.type else None
                    user.operands[index] = replace(operand, name=new, register_class=None, type=llt)
            mentions[id(user)] = user
            if all(operand.name != old for operand in user.defs):
                del self._mentions[old][id(user)]
        # The new register now lives longer than its flags say.
        for instruction, index, operand in registers.virtual_operands(mentions.values()):
            if operand.name == new and (operand.killed or operand.dead):
                instruction.operands[index] = replace(operand, killed=False, dead=False)
        if not self.definitions(new):
            self._keep_declared(new)

    def split_block(self, before: Instruction) -> Block:
        """Move `before` and what follows it into a new block, to which the old one falls through.

        The new block takes over the successors and their PHIs, and gets the live-ins it needs.
        """
        block, position = self.block_of(before), self.position_of(before)
        with following_calls(self.function):
            tail = blocks.split(self.function, self.subtarget, block, position)
        self._add_to_index(tail, tail.instructions)
        return tail

    def remove_block(self, block: Block, to: Block | None = None) -> None:
        """Remove a block with its instructions, and send its predecessors to the block `to`.

        By default that is its only successor. A block without predecessors needs no `to`.
        """
        declared = self._declared
        with following_calls(self.function):
            blocks.remove(self.function, self.subtarget, block, to)
        self._build_index()
        self._declared = declared
        for name in registers.written_on(block.instructions).keys() & self._mentions.keys():
            self._keep_declared(name)
