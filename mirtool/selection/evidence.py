"""The keys, forms of syntax and names that a file uses, which tell what it was written for."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from mirtool import model
from mirtool.dialect import Dialect
from mirtool.dialect.usage import (
    SHAPED_OPCODES,
    annotation_forms,
    label_forms,
    operand_forms,
    shape_forms,
    value_forms,
)
from mirtool.ir import index_of
from mirtool.model import Function, Instruction, Module, Operand
from mirtool.model.references import attachments_of
from mirtool.target import Tables, Target


class Evidence:
    """The keys, forms of syntax and names that a module uses, whether or not it is valid."""

    def __init__(self, module: Module) -> None:
        self._functions = module.functions
        self._ir = module.ir
        self.forms: set[str] = set()
        self.opcodes: set[str] = set()
        self.registers: set[str] = set()
        """The physical registers, without `$`."""
        self.classes: set[str] = set()
        """Register classes and banks."""
        self._subreg_indices: set[str] = set()
        self._masks: set[str] = set()
        self._target_flags: set[str] = set()
        self._intrinsics: set[str] = set()
        for function in module.functions:
            self._add_header_and_labels(function)
        blocks = (block for function in module.functions for block in function.blocks)
        self._add_instructions([each for block in blocks for each in block.instructions])
        self.registers.discard("noreg")
        self.classes.discard("_")

    def _add_header_and_labels(self, function: Function) -> None:
        self.forms.update(form for form, _, _ in value_forms(function))
        self.classes.update(entry.register_class for entry in function.registers or ())
        for block in function.blocks:
            self.forms.update(label_forms(block))
            self.registers.update(live.register[1:] for live in block.liveins)

    def _add_instructions(self, instructions: list[Instruction]) -> None:
        """The parser shares equal operands, so each distinct object is examined only once."""
        self.opcodes.update(each.opcode for each in instructions)
        annotated = {(i.flags, id(i.memory), attachments_of(i)): i for i in instructions}
        for instruction in annotated.values():
            self.forms.update(annotation_forms(instruction))
        for instruction in (each for each in instructions if each.opcode in SHAPED_OPCODES):
            self.forms.update(form for form, _ in shape_forms(instruction))
        typed: dict[object, model.Register] = {}
        for operand in {id(op): op for each in instructions for op in each.operands}.values():
            if type(operand) is not model.Register:
                self._add_other(operand)
                continue
            self.classes.add(operand.register_class or "_")
            if operand.name[0] == "$":
                self.registers.add(operand.name[1:])
            if operand.subreg:
                self._subreg_indices.add(operand.subreg)
            if operand.type:
                typed[id(operand.type), operand.tied_def] = operand
        for register in typed.values():
            self.forms.update(operand_forms(register))

    def _add_other(self, operand: Operand) -> None:
        assert not isinstance(operand, model.Register)
        self.forms.update(operand_forms(operand))
        self._target_flags.update(operand.target_flags)
        if isinstance(operand, model.SubRegisterIndex):
            self._subreg_indices.add(operand.name)
        elif isinstance(operand, model.RegisterMask):
            self._masks.add(operand.name)
        elif isinstance(operand, model.Intrinsic):
            self._intrinsics.add(operand.name)

    def unsupported(self, dialect: Dialect, tables: Tables, target: Target | None) -> Iterator[str]:
        """Describe each key, form and name that an LLVM does not have."""
        owner = target.name if target else None
        keys = {path for each in self._functions for _, path in dialect.refused_keys(each, owner)}
        yield from _named("key", (path.rpartition(".")[2] for path in keys))
        for form in sorted(form for form in self.forms if not dialect.has(form)):
            yield form if " " in form else f"'{form}'"
        if self._ir:
            # Imported here, so that a file without IR starts faster.
            from mirtool.ir.forms import forms_at_risk

            yield from filterfalse(dialect.has, forms_at_risk(index_of(self._ir), dialect, owner))
        yield from _named("intrinsic", filterfalse(tables.find_intrinsic, self._intrinsics))
        if target is None:
            return
        for what, names, *known in (
            ("opcode", self.opcodes, target.opcodes),
            ("register", self.registers, target.registers),
            ("register class", self.classes, target.classes, target.banks),
            ("subregister index", self._subreg_indices, target.subreg_indices),
            ("register mask", self._masks, target.register_masks),
            ("target flag", self._target_flags, target.direct_flags, target.bitmask_flags),
        ):
            yield from _named(what, (n for n in names if not any(n in each for each in known)))


def _named(what: str, names: Iterable[str]) -> list[str]:
    return [f"the {what} '{name}'" for name in sorted(names)]
