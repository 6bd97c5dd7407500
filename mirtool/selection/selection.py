"""The target, CPU and features of a file, under one LLVM and one call of llc."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property

from mirtool.diagnostics import Diagnostic, Severity, did_you_mean
from mirtool.dialect import Dialect
from mirtool.ir import index_of
from mirtool.lit import Flag, LlcRun, Script, read_script
from mirtool.model import Function, Module
from mirtool.model.names import escape
from mirtool.selection.abi import triple_with_abi
from mirtool.selection.evidence import Evidence
from mirtool.selection.options import TargetOptions
from mirtool.target import Opcode, Subtarget, Target, load_tables
from mirtool.target.predicates import check_predicate_names

_ATTRIBUTE_FLAGS = ("frame-pointer", "stackrealign")
"""llc turns each of these flags into a function attribute, unless the function has it already."""
_FLAGS_OF_RULES = re.compile(
    "frame-pointer|stackrealign|target-abi|relocation-model|exception-model|mgpopt"
    "|emit-call-site-info|call-graph-section|opaque-pointers|.*-base-pointer|.*-app-registers"
)
"""The flags that may change llc's verdict on a file before any pass has run."""


class ModuleFacts:
    """The parts of a module that decide its target. All its selections share one of these."""

    def __init__(self, module: Module, script: Script | None) -> None:
        self.module = module
        self.ir = index_of(module.ir)
        path = module.source.path if module.source else None
        self.script = script or read_script(module.lit_text, path)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.module)

    @cached_property
    def function_order(self) -> dict[str | int, int]:
        """The position of each machine function in the file, by its escaped name."""
        numbered = reversed(list(enumerate(self.module.functions)))
        return {escape(function.name): position for position, function in numbered}


class Selection:
    """The target of one module: from the options, a RUN line, the IR, or the names that it uses.

    `select_target` makes one. `why_version` is the note that explains a guess at the version.
    """

    def __init__(
        self,
        facts: ModuleFacts,
        options: TargetOptions,
        dialect: Dialect,
        run: LlcRun | None,
        why_version: str | None = None,
    ) -> None:
        self._facts = facts
        self._given = options
        self._why_version = why_version
        self._notes = {why_version: "assumed-version"} if why_version else {}
        self._is_target_missing = False
        self.ir = facts.ir
        self.dialect = dialect
        self.llvm = dialect.version
        self.tables = tables = load_tables(self.llvm, path=options.target_file)
        self.has_own_tables = self.llvm == tables.version and (
            dialect.is_release or options.target_file is not None
        )
        """Whether the tables are this LLVM's own. If not, errors based on them are uncertain."""
        if not self.has_own_tables:
            stand_in = f"the tables of LLVM {tables.version} stand in for those of {dialect.name}"
            self._notes[f"{stand_in}; 'mirtool init BUILD_DIR' imports yours"] = "other-tables"

        written = run.target_options if run else facts.script.target_options
        self.run = run or facts.script.first_run
        """The call of llc whose flags apply; None if the options name a different target."""
        if options.mtriple or options.march:
            their_triple = written.get("mtriple") or self.ir.triple
            theirs = tables.find_target(their_triple, written.get("march"))
            written = {key: written[key] for key in ("mcpu", "mattr") if key in written}
            if theirs is not tables.find_target(options.mtriple, options.march):
                written = {}  # A RUN line's CPU and features mean nothing to another target.
                self.run = None if theirs else self.run
        self.options = options = replace(
            options,
            mtriple=options.mtriple or written.get("mtriple"),
            march=options.march or written.get("march"),
            mcpu=options.mcpu or written.get("mcpu"),
            mattr=options.mattr if options.mattr is not None else written.get("mattr"),
        )
        self.cpu = options.mcpu or ""
        self.features = options.mattr or ""
        triple = options.mtriple or self.ir.triple or options.default_mtriple
        self.triple = tables.resolve_triple(triple, options.march)
        self.target = self._find_target()
        if self.target and (named := [*dict(options.predicates), *options.ignored_predicates]):
            check_predicate_names(self.target, named)

    def for_run(self, run: LlcRun) -> "Selection":
        """The same file and LLVM under another call of llc."""
        return Selection(self._facts, self._given, self.dialect, run, self._why_version)

    def _find_target(self) -> Target | None:
        tables = self.tables
        if named := self.options.march or self.triple:
            if target := tables.find_target(self.triple):
                return target
            self._is_target_missing = True
            hint = did_you_mean(named.partition("-")[0], tables.marches)
            reason = f"LLVM {tables.llvm_version} has no tables for '{named}'{hint}"
        else:
            fitting = list(tables.target_names)
            if len(fitting) > 1:
                used = self._facts.evidence
                fitting = tables.targets_fitting(used.opcodes, used.registers, used.classes)
            if len(fitting) == 1:
                target = tables.target(fitting[0])
                self.triple = target.default_triple
                self._notes[f"no target is named; taking it to be {target.name}"] = "assumed-target"
                return target
            self._is_target_missing = not fitting
            fit = f"{len(fitting)} targets fit" if fitting else "no target fits"
            reason = f"no target is named, and {fit} the file; give --mtriple"
        if self._facts.module.functions:
            left_out = "opcodes, registers, classes, branches and physical liveness are not checked"
            self._notes[f"a target's own {left_out}: {reason}"] = "no-target"
        return None

    def unsupported(self) -> list[str]:
        """Describe each key, form of syntax and name of the file that this LLVM does not have."""
        found = list(self._facts.evidence.unsupported(self.dialect, self.tables, self.target))
        if self.run:
            named = (word.text for flag, word in self.run.named_passes() if flag.name != "passes")
            found += (f"the pass '{name}'" for name in named if not self._has_pass(name))
        return ["its target", *found] if self._is_target_missing else found

    def _has_pass(self, name: str) -> bool:
        passes = self.tables.passes
        return name == "none" or not passes or name in passes

    @cached_property
    def notes(self) -> list[Diagnostic]:
        """Notes about what was assumed, or could not be found."""
        notes = dict(self._notes)
        if (self.cpu or self.features) and (subtarget := self.subtarget()):
            notes |= dict.fromkeys(subtarget.ignored(), "unknown-cpu")
        return [Diagnostic(Severity.NOTE, code, text, line=1) for text, code in notes.items()]

    @cached_property
    def target_flags(self) -> tuple[str, ...]:
        """The options that give llc this target."""
        values = {"mtriple": self.triple, "mcpu": self.cpu, "mattr": self.features}
        if self.options.march and not self.triple:
            values["march"] = self.options.march
        return tuple(f"-{name}={value}" for name, value in values.items() if value)

    @cached_property
    def llc_flags(self) -> tuple[str, ...]:
        """`target_flags`, and the RUN line's other flags that affect llc's result."""
        return *self.target_flags, *(self.run.result_flags if self.run else ())

    @cached_property
    def flags(self) -> Mapping[str, Flag]:
        """By name, the RUN line's flags that may change llc's verdict before any pass has run."""
        given = self.run.flags if self.run else ()
        return {flag.name: flag for flag in given if _FLAGS_OF_RULES.fullmatch(flag.name)}

    def flag_value(self, name: str) -> str | None:
        """The value of one of `flags`, if it is given."""
        return self.flags[name].value if name in self.flags else None

    def is_on(self, name: str, default: bool = False) -> bool:
        """Whether a switch among `flags` is set."""
        return self.flags[name].is_on if name in self.flags else default

    @cached_property
    def key(self) -> Hashable:
        """A key that two selections of a file share only if they give the same diagnostics."""
        return self.dialect, self.target_flags, frozenset(self.flags.values())

    @property
    def function_order(self) -> Mapping[str | int, int]:
        """The position of each machine function in the file, by its escaped name."""
        return self._facts.function_order

    def attributes(self, function: Function) -> Mapping[str, str]:
        """A function's attributes: those in the IR, and those that llc's flags add."""
        ir = self.ir.function_for(function.name)
        flags = (self.flags[name] for name in _ATTRIBUTE_FLAGS if name in self.flags)
        added = {flag.name: flag.value or "" for flag in flags if flag.is_on}
        return {**added, **ir.attributes} if ir else added

    @cached_property
    def _ir_has_targets(self) -> bool:
        """Whether the IR may set a CPU or features. If not, no function's IR needs to be read."""
        return '"target-' in (self.ir.text or "")

    def opcodes(self, function: Function | None = None) -> Mapping[str, Opcode]:
        """The opcodes of a function's subtarget, or the generic ones if the target is unknown."""
        subtarget = self.subtarget(function)
        return subtarget.opcodes if subtarget else self.tables.generic_opcodes

    def subtarget(self, function: Function | None = None) -> Subtarget | None:
        """A function's subtarget. As in llc, its own CPU wins, and its features are added."""
        if self.target is None:
            return None
        ir = self.ir.function_for(function.name) if function and self._ir_has_targets else None
        if ir is None:
            return self._given_subtarget
        features = ",".join(filter(None, (ir.attributes.get("target-features"), self.features)))
        return self._subtarget(ir.attributes.get("target-cpu") or self.cpu, features)

    @cached_property
    def _given_subtarget(self) -> Subtarget | None:
        return self._subtarget(self.cpu, self.features)

    def _subtarget(self, cpu: str, features: str) -> Subtarget | None:
        triple = self.triple
        if triple and (abi := self.flag_value("target-abi")):
            triple = triple_with_abi(triple, abi)
        return self.target.subtarget(triple, cpu, features) if self.target else None
