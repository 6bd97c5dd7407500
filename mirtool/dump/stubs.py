"""LLVM IR that defines all that the machine functions refer to, and claims nothing else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mirtool.dialect import Dialect
from mirtool.dump.losses import Loss
from mirtool.ir import DataLayout
from mirtool.model import (
    BlockAddress,
    CallEntry,
    Function,
    GlobalRef,
    Instruction,
    IRConstant,
    IRValue,
    MemoryOperand,
    MetadataRef,
    Operand,
    StackRef,
)
from mirtool.model.names import escape, quote, unquote
from mirtool.target import OpcodeFlag, Subtarget


@dataclass
class _FunctionStub:
    """What one IR function must define, in the order of first use and spelt as in operands."""

    attributes: str = ""
    pointers: dict[str, int] = field(default_factory=dict)
    """The address space of each pointer. They become arguments, which may alias anything."""
    allocas: dict[str, None] = field(default_factory=dict)
    blocks: dict[str, bool] = field(default_factory=dict)
    """Whether each block's address is taken."""


class Stubs:
    """Collects the references of some functions to their IR."""

    def __init__(self, subtarget: Subtarget | None, dialect: Dialect, losses: set[Loss]) -> None:
        self._has_opaque_pointers = dialect.has("the type 'ptr'")
        self._subtarget = subtarget
        self._losses = losses
        self._functions: dict[str, _FunctionStub] = {}
        self._variables: dict[str, int] = {}
        self._callees: dict[str, None] = {}
        self._has_metadata = False

    def add(self, function: Function) -> None:
        """Note what a function refers to. Numbered values get names, as a stub has other slots."""
        stub = self._stub(escape(function.name))
        for block in function.blocks:
            if block.name is not None:
                stub.blocks.setdefault(block.name, False)
            if block.ir_block_address_taken is not None:
                block.ir_block_address_taken = _named(block.ir_block_address_taken)
                stub.blocks[block.ir_block_address_taken] = True
        objects = {entry.id: entry for entry in function.stack or ()}
        for instruction in function.instructions():
            instruction.operands = [self._operand(x, instruction) for x in instruction.operands]
            instruction.memory = tuple(self._memory(each, stub) for each in instruction.memory)
            for each in (*instruction.operands, *(m.pointer for m in instruction.memory)):
                if isinstance(each, StackRef) and each.name and each.id in objects:
                    objects[each.id].name = each.name
                    stub.allocas[each.name] = None
        for constant in function.constants or ():
            if (value := constant.value or "").startswith("ptr @"):
                self._variables.setdefault(name := unquote(value.removeprefix("ptr @")), 0)
                constant.value = f"{self._pointer()} @{quote(name)}"

    def set_attributes(self, function: Function, attributes: str) -> None:
        self._stub(escape(function.name)).attributes = attributes

    def text(self, triple: str | None) -> str:
        """The IR module."""
        declared = [name for name in self._callees if name not in self._functions]
        variables = [
            f"@{quote(name)} = external{_space(space)} global i8"
            for name, space in self._variables.items()
            if name not in self._functions and name not in self._callees
        ]
        paragraphs = [
            [f'target triple = "{escape(triple)}"'] if triple else [],
            variables,
            *(list(self._definition(name, stub)) for name, stub in self._functions.items()),
            [f"declare void @{quote(name)}()" for name in declared],
            ["!0 = !{}"] if self._has_metadata else [],
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"

    def _stub(self, name: str) -> _FunctionStub:
        return self._functions.setdefault(name, _FunctionStub())

    def _operand(self, operand: Operand, instruction: Instruction) -> Operand:
        if isinstance(operand, GlobalRef):
            name = _named(operand.name)
            opcode = self._subtarget.opcodes.get(instruction.opcode) if self._subtarget else None
            if opcode and opcode.flags & OpcodeFlag.CALL and not instruction.memory:
                self._callees[name] = None
            types = (each.type for each in instruction.defs if each.type and each.type.is_pointer)
            self._add_variable(name, next((each.number for each in types), 0))
            return replace(operand, name=name)
        if isinstance(operand, BlockAddress):
            function, block = _named(operand.function), _named(operand.block)
            self._stub(function).blocks[block] = True
            return replace(operand, function=function, block=block)
        if isinstance(operand, MetadataRef):
            self._has_metadata = True
            self._losses.add(Loss.METADATA)
            return replace(operand, id=0)
        return operand

    def _memory(self, memory: MemoryOperand, stub: _FunctionStub) -> MemoryOperand:
        pointer, space = memory.pointer, memory.addrspace or 0
        if isinstance(pointer, IRConstant) and re.search("[@%]", pointer.text):
            pointer = IRValue(f"constant{f'.{space}' if space else ''}.pointer")
            self._losses.add(Loss.POINTERS)
        if isinstance(pointer, IRValue):
            stub.pointers[name := _named(pointer.name)] = space
            pointer = IRValue(name)
        elif isinstance(pointer, GlobalRef):
            self._add_variable(name := _named(pointer.name), space)
            pointer = replace(pointer, name=name)
        elif isinstance(pointer, CallEntry) and isinstance(pointer.callee, GlobalRef):
            self._callees[name := _named(pointer.callee.name)] = None
            pointer = CallEntry(GlobalRef(name))
        return replace(memory, pointer=pointer)

    def _add_variable(self, name: str, space: int) -> None:
        self._variables[name] = self._variables.get(name) or space

    def _definition(self, name: str, stub: _FunctionStub) -> Iterator[str]:
        arguments = (
            f"{self._pointer(space)} %{quote(pointer)}"
            for pointer, space in stub.pointers.items()
            if pointer not in stub.allocas
        )
        yield f"define void @{quote(name)}({', '.join(arguments)}){stub.attributes} {{"
        blocks = list(stub.blocks)
        if blocks and not stub.blocks[blocks[0]]:
            yield f"{quote(blocks.pop(0))}:"
        stack = _space(self._layout.stack_space)
        yield from (f"  %{quote(each)} = alloca i8{stack and ','}{stack}" for each in stub.allocas)
        for block in (block for block, is_taken in stub.blocks.items() if is_taken):
            address = f"blockaddress(@{quote(name)}, %{quote(block)})"
            pointer = self._pointer(self._layout.program_space)
            yield f"  %{quote(f'address.of.{block}')} = ptrtoint {pointer} {address} to i64"
        yield "  unreachable"
        for block in blocks:
            yield f"{quote(block)}:"
            yield "  unreachable"
        yield "}"

    def _pointer(self, space: int = 0) -> str:
        return f"ptr{_space(space)}" if self._has_opaque_pointers else f"i8{_space(space)}*"

    @property
    def _layout(self) -> DataLayout:
        return DataLayout(self._subtarget.data_layout if self._subtarget else "")


def _named(name: str | int) -> str:
    return f"unnamed.{name}" if isinstance(name, int) else name


def _space(number: int) -> str:
    return f" addrspace({number})" if number else ""
