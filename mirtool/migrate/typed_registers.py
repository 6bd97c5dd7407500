"""Inferring `i32` or `f32` for each `s32`, for a target whose selector no longer takes `s32`.

The operations on a register say whether it holds an integer or a float. An instruction that only
moves values, such as a copy or a shuffle, gives its registers one kind. The default is an integer.
"""

import re
from collections.abc import Iterator

from mirtool.edit.registers import virtual_operands
from mirtool.migrate.migration import Migration
from mirtool.model import Function, Instruction, Intrinsic, Register

_SELECTOR = "instruction-select"
_FROM_FLOAT = re.compile(r"G_(?:FCM\w+|FPTO[SU]I\w*|(?:INTRINSIC_)?LL?R(?:OUND|INT)|IS_FPCLASS)")
_TO_FLOAT = re.compile(r"G_[SU]ITOFP")
_WITH_EXPONENT = {"G_FPOWI": 2, "G_FLDEXP": 2, "G_FFREXP": 1}
_ON_FLOATS = re.compile(
    r"G_(?:(?:STRICT_|ATOMICRMW_|VECREDUCE_(?:SEQ_)?)?F(?!REEZE|RAME|ENCE|SH[LR])\w+|[SU]ITOF"
    r"|INTRINSIC_(?:TRUNC|ROUND|ROUNDEVEN|FPTRUNC_ROUND))"
)
_PASSES_ON = re.compile(
    r"COPY|G_(?:PHI|FREEZE|SELECT|BUILD_VECTOR|CONCAT_VECTORS|SHUFFLE_VECTOR|SPLAT_VECTOR|EXT"
    r"|(?:EXTRACT|INSERT)_VECTOR_ELT|UNMERGE_VALUES|DUP\w*|ZIP[12]|UZP[12]|TRN[12]|REV\d+)"
)
_TAKES_ANY = re.compile(r"G_(?:LOAD|STORE|INDEXED_\w+|IMPLICIT_DEF|BITCAST|INTRINSIC\w*)|(?!G_).*")
_INDEX_OPERAND = {"G_SELECT": 1, "G_EXTRACT_VECTOR_ELT": 2, "G_INSERT_VECTOR_ELT": 3, "G_EXT": 3}
_FLOAT_INTRINSIC = re.compile(r".*\.f(?!cvt|ac)[a-z]\w*(?:\.\w*\d\w*)*")
_FLOAT_SIZES = (16, 32, 64, 128)
_TYPE_IN_CHECK = r"(?<=\S)(\((?:<(?:vscale x )?\d+ x )?)s(?=\d)"
_TYPED_REGISTER = r"((%[-\w$]+)(?:\.\w+)?(?:: *\w+)? *\((?:<(?:vscale x )?\d+ x )?)s(?=\d)"


def typed_registers_up(test: Migration) -> None:
    """Give types to the code of a test that selects instructions. Other passes still take `s32`."""
    runs = test.script.llc_runs
    if not any(
        _SELECTOR in run.passes or (run.is_on("global-isel") and not run.passes) for run in runs
    ):
        return
    # Another RUN line may stop before selection, where a pass's own registers have either type.
    for number in test.checks:
        if not test.checks[number].is_literal:
            test.substitute_in(number, _TYPE_IN_CHECK, r"\1{{[sif]}}")
    for function in test.module.functions:
        if function.failed_isel:
            continue
        kinds = _Kinds(function)
        for instruction in function.instructions():
            test.substitute_in(instruction.line, _TYPED_REGISTER, kinds.typed)
        for name, line in kinds.conflicts().items():
            message = f"{name} is used both as an integer and as a float, so it keeps its type"
            test.warn("derived-change", line, f"{message}; selecting it may need a G_BITCAST")


def typed_registers_down(test: Migration) -> None:
    """Turn the types `i32`, `f32` and `bf16` into scalars. A constant such as `i32 7` stays."""
    test.substitute(r"(?:(?<=\()|(?<= x ))(?:i|f|bf)(\d+)(?=[)>])", r"s\1")


class _Kinds:
    """Whether each generic register is an `i` or an `f`. Union-find groups those that agree."""

    def __init__(self, function: Function) -> None:
        self._leaders: dict[str, str] = {}
        self._sizes = {
            operand.name: operand.type.number
            for _, _, operand in virtual_operands(function.instructions())
            if operand.type and operand.type.kind == "s"
        }
        demands = [each for one in function.instructions() for each in self._read(one)]
        self._demands: dict[str, dict[str, tuple[str, int]]] = {}
        """For each group's leader and each kind, the first register and line that call for it."""
        for name, kind, line in demands:
            self._demands.setdefault(self._leader(name), {}).setdefault(kind, (name, line))

    def typed(self, match: re.Match[str]) -> str:
        """A match of `_TYPED_REGISTER` with the new letter, or with `s` if it would need both."""
        kinds = self._demands.get(self._leader(match[2]), {})
        return match[1] + ("s" if len(kinds) > 1 else next(iter(kinds), "i"))

    def conflicts(self) -> dict[str, int]:
        """A register and a line for each group that would have to be both."""
        both = (kinds.values() for kinds in self._demands.values() if len(kinds) > 1)
        return dict(max(places, key=lambda place: place[1]) for places in both)

    def _read(self, instruction: Instruction) -> Iterator[tuple[str, str, int]]:
        """Join the registers that an instruction moves, and yield the kind it demands of others."""
        first = None
        for _, index, operand in virtual_operands([instruction]):
            name, size = operand.name, self._sizes.get(operand.name)
            if size is None:
                continue
            kind = _demand(instruction, index, operand)
            if kind == "same" and (first is None or self._sizes[first] == size):
                first = first or name
                self._leaders[self._leader(name)] = self._leader(first)
            elif kind == "i" or (kind == "f" and size in _FLOAT_SIZES):
                yield name, kind, instruction.line

    def _leader(self, name: str) -> str:
        while (parent := self._leaders.get(name, name)) != name:
            self._leaders[name] = name = self._leaders.get(parent, parent)
        return name


def _demand(instruction: Instruction, index: int, operand: Register) -> str | None:
    """The kind that an operand must have: `i`, `f`, `same` as the other such operands, or None."""
    opcode = instruction.opcode
    if index in (_INDEX_OPERAND.get(opcode), _WITH_EXPONENT.get(opcode)):
        return "i"
    if _FROM_FLOAT.fullmatch(opcode):
        return "i" if operand.is_def else "f"
    if _TO_FLOAT.fullmatch(opcode):
        return "f" if operand.is_def else "i"
    if _ON_FLOATS.fullmatch(opcode):
        return "f"
    if _PASSES_ON.fullmatch(opcode):
        return "i" if opcode.startswith("G_DUPLANE") and index == 2 else "same"
    names = (each.name for each in instruction.operands if isinstance(each, Intrinsic))
    if any(map(_FLOAT_INTRINSIC.fullmatch, names)):
        return "f"
    return None if _TAKES_ANY.fullmatch(opcode) else "i"
