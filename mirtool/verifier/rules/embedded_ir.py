"""Rules about the embedded LLVM IR itself. `mirtool.ir.checks` finds the faults."""

from collections.abc import Iterable, Iterator
from operator import attrgetter, methodcaller

from mirtool.ir.faults import Fault, FaultKind
from mirtool.rulekit.context import ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, module_rule


def _faults(context: ModuleContext, *kinds: FaultKind) -> list[Fault]:
    ir = context.selection.ir
    if not ir.text:
        return []
    # Imported here, so that a file without IR starts faster.
    from mirtool.ir.checks import find_faults

    return [fault for fault in find_faults(ir) if fault.kind in kinds]


def _findings(context: ModuleContext, faults: Iterable[Fault]) -> Iterator[Finding]:
    line, counted = context.module.ir_line, 0
    for fault in faults:
        if line:  # A module that was not read from text has no lines.
            line += context.selection.ir.code.count("\n", counted, fault.offset)
            counted = fault.offset
        yield Finding(fault.message, line, text=fault.text or None, candidates=fault.candidates)


@module_rule(stage=Stage.PARSER)
def ir_syntax(context: ModuleContext) -> Iterator[Finding]:
    """In the LLVM IR, brackets and quotes are balanced, and no stray text stands between the
    definitions. Such a fault hides the IR's other faults, unless it is a body's missing last brace.

    Bad:
        --- |
          define void @f(i32 %a { ret void }
        ---
        name: f
    Good:
        --- |
          define void @f(i32 %a) { ret void }
        ---
        name: f
    """
    return _findings(
        context, _faults(context, FaultKind.BRACKET, FaultKind.OPEN_BODY, FaultKind.SYNTAX)
    )


@module_rule(stage=Stage.PARSER)
def ir_unknown_instruction(context: ModuleContext) -> Iterator[Finding]:
    """Each instruction of the LLVM IR starts with one of the IR's opcodes.

    Bad:
        --- |
          define void @f(ptr %p) {
            %v = lod i32, ptr %p
            ret void
          }
        ---
        name: f
    Good:
        --- |
          define void @f(ptr %p) {
            %v = load i32, ptr %p
            ret void
          }
        ---
        name: f
    """
    return _findings(context, _faults(context, FaultKind.UNKNOWN_INSTRUCTION))


@module_rule(stage=Stage.PARSER)
def ir_missing_terminator(context: ModuleContext) -> Iterator[Finding]:
    """A definition in the LLVM IR has at least one block, and each block ends in a terminator.

    Bad:
        --- |
          define void @f() { entry: }
        ---
        name: f
    Good:
        --- |
          define void @f() { entry: unreachable }
        ---
        name: f
    """
    return _findings(context, _faults(context, FaultKind.MISSING_TERMINATOR))


@module_rule(stage=Stage.PARSER)
def ir_undefined_name(context: ModuleContext) -> Iterator[Finding]:
    """The LLVM IR defines each value, block, global, type, comdat and metadata node that it uses.
    Newer versions of LLVM declare intrinsics by themselves.

    Bad:
        --- |
          define i32 @f(i32 %a) { ret i32 %b }
        ---
        name: f
    Good:
        --- |
          define i32 @f(i32 %a) { ret i32 %a }
        ---
        name: f
    """
    selection = context.selection

    def is_declared_by_llvm(fault: Fault) -> bool:
        if not selection.dialect.has("ir-undeclared-intrinsics"):
            return False
        if selection.has_own_tables and selection.dialect.has(
            "ir-undeclared-intrinsics-must-exist"
        ):
            return selection.tables.find_intrinsic(fault.text.strip('@"')) is not None
        return True

    faults = _faults(context, FaultKind.UNDEFINED, FaultKind.UNDECLARED_INTRINSIC)
    real = (
        each for each in faults if each.kind is FaultKind.UNDEFINED or not is_declared_by_llvm(each)
    )
    return _findings(context, real)


@module_rule(stage=Stage.PARSER)
def ir_redefinition(context: ModuleContext) -> Iterator[Finding]:
    """The LLVM IR defines each name once. The values and blocks of a function share their names.

    Bad:
        --- |
          declare void @f()
          define void @f() { ret void }
        ---
        name: f
    Good:
        --- |
          define void @f() { ret void }
        ---
        name: f
    """
    return _findings(context, _faults(context, FaultKind.REDEFINED))


@module_rule(stage=Stage.PARSER)
def ir_numbering(context: ModuleContext) -> Iterator[Finding]:
    """Unnamed arguments, blocks and values of the LLVM IR are numbered in one rising sequence, in
    which a block without a label takes a number too. Older versions of LLVM allow no gaps.

    Bad:
        --- |
          define void @f() {
            %0 = alloca i32
            ret void
          }
        ---
        name: f
    Good:
        --- |
          define void @f() {
          entry:
            %0 = alloca i32
            ret void
          }
        ---
        name: f
    """
    dialect = context.selection.dialect
    kinds = [FaultKind.NUMBERING]
    if not dialect.has("ir-skipped-local-numbers"):
        kinds.append(FaultKind.SKIPPED_LOCAL_NUMBER)
    if not dialect.has("ir-skipped-global-numbers"):
        kinds.append(FaultKind.SKIPPED_GLOBAL_NUMBER)
    return _findings(context, _faults(context, *kinds))


@module_rule(stage=Stage.PARSER)
def ir_wrong_type(context: ModuleContext) -> Iterator[Finding]:
    """In the LLVM IR, `ret` gives the type that its function returns, a block is not used as a
    value, an instruction without a result has no name, and a string fills its array. All other
    typing of the IR is left to `check --llc`.

    Bad:
        --- |
          define i32 @f() { ret void }
        ---
        name: f
    Good:
        --- |
          define i32 @f() { ret i32 0 }
        ---
        name: f
    """
    return _findings(context, _faults(context, FaultKind.TYPE))


@module_rule(stage=Stage.PARSER)
def ir_unsupported_form(context: ModuleContext) -> Iterator[Finding]:
    """The LLVM IR has an attribute, a flag or some other form that this version of LLVM does not
    read. `mirtool migrate` translates most of them.

    Bad:
        --- |
          declare x86_mmx @g()
          define void @f() { ret void }
        ---
        name: f
    Good:
        --- |
          declare <1 x i64> @g()
          define void @f() { ret void }
        ---
        name: f
    """
    selection, dialect = context.selection, context.selection.dialect
    if not selection.ir.text or (selection.run and selection.run.is_on("opaque-pointers")):
        return iter(())
    from mirtool.ir.forms import forms_at_risk

    faults = []
    target = selection.target.name if selection.target else None
    for name, first in forms_at_risk(selection.ir, dialect, target).items():
        if dialect.is_certain(name):
            reason = dialect.why_not(methodcaller("has", name))
            text = first.token.strip(", \n(")
            faults.append(Fault(FaultKind.SYNTAX, f"{name} {reason}", first.start, text))
    return _findings(context, sorted(faults, key=attrgetter("offset")))
