"""Which LLVM, target, CPU and features a file is meant for."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from mirtool.analysis import DataLayout, IRIndex
from mirtool.diagnostics import Diagnostic, Severity, did_you_mean
from mirtool.dialect import dialect_of
from mirtool.lit.run_lines import target_options
from mirtool.model import Function, Module, Register
from mirtool.model.names import escape
from mirtool.target import Subtarget, Target, load_tables, load_target
from mirtool.target.predicates import check_predicate_names

__all__ = ["Selection", "TargetOptions", "select_target"]


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetOptions:
    """What the user says about the target. What is left out comes from the file."""

    mtriple: str | None = None
    march: str | None = None
    mcpu: str | None = None
    mattr: str | None = None
    default_mtriple: str | None = None
    """For a file that names no target itself."""
    llvm: int | None = None
    """LLVM's major version; by default that of the tables."""
    target_file: str | Path | None = None
    """Tables to use in place of the bundled ones."""
    predicates: tuple[tuple[str, bool], ...] = ()
    """TableGen predicates, each with the value that it is to have."""
    ignored_predicates: tuple[str, ...] = ()
    """Those that no instruction is held to."""


class Selection:
    """The target of one module: from the options, a RUN line, the IR, or the names that it uses.

    Raises `MirtoolError` if the options themselves name a target that the tables lack.
    """

    def __init__(self, module: Module, options: TargetOptions) -> None:
        self.tables = load_tables(options.llvm, path=options.target_file)
        self.llvm = options.llvm or self.tables.version
        self.dialect = dialect_of(self.llvm)
        self.has_own_tables = self.llvm == self.tables.version
        """Whether the tables are this LLVM's own. If not, nothing that rests on them is certain."""
        self._module = module
        self.ir = IRIndex(module.ir)
        self.notes: list[Diagnostic] = []
        """What was assumed, or could not be found."""
        if self.llvm != self.tables.version:
            stand_in = f"the tables of LLVM {self.tables.version} stand in for those of {self.llvm}"
            self._note("other-tables", f"{stand_in}; 'mirtool target import' makes the right ones")
        if options.mtriple or options.march:
            asked = options.mtriple, options.march
            load_target(asked[0], march=asked[1], version=options.llvm, path=options.target_file)
        self.options = options = self._with_run_line(module, options)
        self.cpu = options.mcpu or ""
        self.features = options.mattr or ""
        triple = options.mtriple or self.ir.triple or options.default_mtriple
        self.triple = self.tables.resolve_triple(triple, options.march)
        self.target = self._find_target(module)
        if (self.cpu or self.features) and (subtarget := self.subtarget()):
            for message in subtarget.ignored():
                self._note("unknown-cpu", message)
        if self.target and (named := [*dict(options.predicates), *options.ignored_predicates]):
            check_predicate_names(self.target, named)

    def _with_run_line(self, module: Module, options: TargetOptions) -> TargetOptions:
        written = target_options(module.source.text if module.source else module.comments)
        if options.mtriple or options.march:
            # A RUN line's CPU and features mean nothing to another target.
            find = self.tables.find_target
            theirs = find(written.get("mtriple") or self.ir.triple, written.get("march"))
            if theirs is not find(options.mtriple, options.march):
                return options
            written = {key: value for key, value in written.items() if key in ("mcpu", "mattr")}
        return replace(
            options,
            mtriple=options.mtriple or written.get("mtriple"),
            march=options.march or written.get("march"),
            mcpu=options.mcpu or written.get("mcpu"),
            mattr=options.mattr if options.mattr is not None else written.get("mattr"),
        )

    def _find_target(self, module: Module) -> Target | None:
        tables = self.tables
        if named := self.options.march or self.triple:
            if target := tables.find_target(self.triple):
                return target
            hint = did_you_mean(named.partition("-")[0], tables.marches)
            reason = f"LLVM {tables.llvm_version} has no tables for '{named}'{hint}"
        else:
            names = tables.target_names
            fitting = list(names) if len(names) == 1 else tables.targets_fitting(*_names(module))
            if len(fitting) == 1:
                target = tables.target(fitting[0])
                self.triple = target.default_triple
                self._note("assumed-target", f"no target is named; taking it to be {target.name}")
                return target
            fit = f"{len(fitting)} targets fit" if fitting else "no target fits"
            reason = f"no target is named, and {fit} the file; give --mtriple"
        if module.functions:
            left_out = "opcodes, registers, classes, branches and physical liveness are not checked"
            self._note("no-target", f"a target's own {left_out}: {reason}")
        return None

    def _note(self, code: str, message: str) -> None:
        self.notes.append(Diagnostic(Severity.NOTE, code, message, line=1))

    @cached_property
    def llc_flags(self) -> tuple[str, ...]:
        """The options that give llc this target."""
        values = {"mtriple": self.triple, "mcpu": self.cpu, "mattr": self.features}
        if self.options.march and not self.triple:
            values["march"] = self.options.march
        return tuple(f"-{name}={value}" for name, value in values.items() if value)

    @cached_property
    def function_order(self) -> dict[str | int, int]:
        """Where each machine function stands, by its name as operands hold it."""
        numbered = reversed(list(enumerate(self._module.functions)))
        return {escape(function.name): position for position, function in numbered}

    @cached_property
    def _ir_has_targets(self) -> bool:
        """Reading a function's IR is slow, and seldom needed."""
        return '"target-' in (self.ir.text or "")

    def subtarget(self, function: Function | None = None) -> Subtarget | None:
        """The target as a function sees it. As in llc, its own CPU wins, and features add up."""
        if self.target is None:
            return None
        cpu, features = self.cpu, self.features
        if (
            function is not None
            and self._ir_has_targets
            and (ir := self.ir.function_for(function.name))
        ):
            cpu = ir.attributes.get("target-cpu") or cpu
            features = ",".join(filter(None, (ir.attributes.get("target-features"), features)))
        return self.target.subtarget(self.triple, cpu, features)

    def data_layout(self, subtarget: Subtarget | None) -> DataLayout:
        """That of the target, which llc puts in place of the IR's."""
        return _data_layout(subtarget.data_layout if subtarget else self.ir.data_layout or "")


_data_layout = lru_cache(maxsize=64)(DataLayout)


def select_target(module: Module, options: TargetOptions | None = None) -> Selection:
    """Work out what `module` is meant for."""
    return Selection(module, options or TargetOptions())


def _names(module: Module) -> tuple[set[str], set[str], set[str]]:
    """The opcodes, physical registers, and classes or banks that a module uses."""
    opcodes: set[str] = set()
    registers: set[str] = set()
    classes: set[str] = set()
    for function in module.functions:
        classes.update(entry.register_class for entry in function.registers or ())
        registers.update(live.register[1:] for block in function.blocks for live in block.liveins)
        for instruction in function.instructions():
            opcodes.add(instruction.opcode)
            for operand in instruction.operands:
                if isinstance(operand, Register):
                    classes.add(operand.register_class or "_")
                    if operand.is_physical:
                        registers.add(operand.name[1:])
    return opcodes, registers - {"noreg"}, classes - {"_"}
