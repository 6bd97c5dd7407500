"""Writing new instructions at one place in a function."""

from collections.abc import Sequence
from dataclasses import replace

from mirtool.edit.editor import Editor
from mirtool.edit.renaming import EditError
from mirtool.model import (
    Block,
    Immediate,
    Instruction,
    Intrinsic,
    LowLevelType,
    MemoryOperand,
    Operand,
    Register,
    TypedImmediate,
)
from mirtool.syntax import parse_operand, parse_type

Result = Register | LowLevelType | str
"""What an instruction defines: a register (`"%5"`, `"$x0"`), or a new one of a type (`"s32"`)."""
Source = Operand | int | str
"""An operand, an immediate, or an operand's text (`"%5"`, `"intpred(eq)"`)."""


class Builder:
    """Emits instructions one after another, before an instruction or at the end of a block.

    Before an instruction, the new ones inherit its debug location and source line, and the
    builder keeps its place if that instruction is erased.
    """

    def __init__(self, editor: Editor, at: Instruction | Block) -> None:
        self.editor = editor
        self.built: list[Instruction] = []
        """Everything that it has emitted, in order."""
        self._origin = at if isinstance(at, Instruction) else None
        self.block = at if isinstance(at, Block) else editor.block_of(at)
        position = len(at.instructions) if isinstance(at, Block) else editor.position_of(at)
        self._rest = self.block.instructions[position:]

    def emit(self, instruction: Instruction | str) -> Instruction:
        """Emit a whole instruction, or the text of one."""
        positions = {id(each): index for index, each in enumerate(self.block.instructions)}
        rest = (positions[id(each)] for each in self._rest if id(each) in positions)
        new = self.editor.insert(self.block, next(rest, len(positions)), instruction)
        if self._origin is not None:
            new.line = self._origin.line
            if new.debug_location is None:
                new.debug_location = self._origin.debug_location
        self.built.append(new)
        return new

    def build(
        self,
        opcode: str,
        results: Sequence[Result] = (),
        sources: Sequence[Source] = (),
        *,
        flags: Sequence[str] = (),
        memory: Sequence[MemoryOperand] = (),
    ) -> Instruction:
        """Emit `results = opcode sources`. A def that is given as a source becomes a use."""
        operands = [*map(self._definition, results), *map(_use, sources)]
        return self.emit(Instruction(opcode, operands, tuple(flags), tuple(memory)))

    def value(self, opcode: str, result: Result, *sources: Source) -> Register:
        """Emit an instruction with one result, and return a use of it."""
        return Register(self.build(opcode, [result], sources).defs[0].name)

    def constant(self, type: LowLevelType | str, value: int) -> Register:
        """Emit a `G_CONSTANT` of a scalar type, and return a use of it."""
        llt = parse_type(type) if isinstance(type, str) else type
        if not llt.is_scalar:
            raise EditError(f"a constant needs a scalar type, not {llt}")
        half = 1 << (llt.number - 1)
        if not -half <= value < 2 * half:
            raise EditError(f"{value} does not fit in {llt}")
        signed = bool(value) if llt.number == 1 else (value + half) % (2 * half) - half
        return self.value("G_CONSTANT", llt, TypedImmediate(llt.number, signed))

    def intrinsic(
        self,
        name: str,
        results: Sequence[Result] = (),
        sources: Sequence[Source] = (),
        *,
        side_effects: bool = False,
        convergent: bool = False,
    ) -> Instruction:
        """Emit the form of `G_INTRINSIC` that the two options call for."""
        opcode = f"G_INTRINSIC{'_CONVERGENT' * convergent}{'_W_SIDE_EFFECTS' * side_effects}"
        return self.build(opcode, results, [Intrinsic(name), *sources])

    def _definition(self, result: Result) -> Register:
        if isinstance(result, str) and result.startswith(("%", "$")):
            parsed = parse_operand(result)
            if not isinstance(parsed, Register):
                raise EditError(f"'{result}' is not a register")
            result = parsed
        if not isinstance(result, Register):
            result = self.editor.new_register(result)
        return replace(result, is_def=True, killed=False)


def _use(source: Source) -> Operand:
    if isinstance(source, int):
        return Immediate(source)
    if isinstance(source, str):
        return parse_operand(source)
    if isinstance(source, Register) and not source.implicit:
        # An operand taken from another instruction may be a definition, or end a live range.
        undefined = source.undef and not source.is_def
        return Register(source.name, subreg=source.subreg, undef=undefined)
    return source
