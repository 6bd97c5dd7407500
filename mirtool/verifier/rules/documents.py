"""Rules about the documents of a file."""

from collections.abc import Iterator

from mirtool.diagnostics import Severity
from mirtool.model.names import escape, unescape
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule, module_rule


@module_rule(stage=Stage.PARSER)
def duplicate_function(context: ModuleContext) -> Iterator[Finding]:
    """No two functions have one name.

    Bad:
        name: f
        ---
        name: f
    Good:
        name: f
        ---
        name: g
    """
    first: dict[str, int] = {}
    for function in context.module.functions:
        if function.name in first:
            message = f"the function '{function.name}' is on line {first[function.name]} already"
            yield Finding(message, function, "name", function.name)
        first.setdefault(function.name, function.line_of("name"))


@module_rule(stage=Stage.PARSER)
def function_not_in_ir(context: ModuleContext) -> Iterator[Finding]:
    """If a file has LLVM IR, each machine function needs a function of its name there.

    Bad:
        --- |
          define void @main() { ret void }
        ---
        name: mian
    Good:
        --- |
          define void @main() { ret void }
        ---
        name: main
    """
    ir = context.selection.ir
    for function in context.module.functions if ir.text is not None else ():
        entity = ir.globals.get(escape(function.name))
        if entity is None or not entity.is_function:
            known = (unescape(str(name)) for name, each in ir.globals.items() if each.is_function)
            message = f"the LLVM IR has no function '{function.name}'"
            yield Finding.unknown(message, function.name, known, function, "name")


@module_rule(severity=Severity.WARNING)
def missing_document_start(context: ModuleContext) -> Iterator[Finding]:
    """A function that follows another lacks its `---`. llc reads it all the same, but LLVM's
    `update_mir_test_checks.py` silently skips it, so it gets no checks or keeps stale ones.
    `mirtool fmt` adds the marker. A test whose checks are written by hand is exempt.

    Bad:
        name: f
        ...
        name: g
    Good:
        name: f
        ...
        ---
        name: g
    """
    module = context.module
    preamble = "\n".join(module.comments)
    if "FileCheck" in preamble and "update_mir_test_checks" not in preamble:
        return
    for function in module.functions[module.ir is None :]:
        if function.lines and "---" not in function.lines:
            yield Finding(f"there is no '---' before the function '{function.name}'", function)


@module_rule(severity=Severity.NOTE)
def no_functions(context: ModuleContext) -> Iterator[Finding]:
    """llc accepts a file without a machine function, but there is nothing in it to check.

    Bad:
        ---
        ...
    Good:
        name: f
    """
    if not context.module.functions:
        yield Finding("the file holds no machine function", 1)


@function_rule("failed_isel", severity=Severity.NOTE, needs_whole_body=False)
def awaits_fallback(context: FunctionContext) -> Iterator[Finding]:
    """GlobalISel gave up on the function, and SelectionDAG will start again from its IR.

    llc does not verify such a function, so what the verifier finds in it is only a warning. It
    counts as neither regbank-selected nor selected, whatever its other keys say.

    Bad:
        failedISel: true
        body: |
    Good:
        failedISel: false
        body: |
    """
    if context.function.failed_isel:
        message = f"GlobalISel gave up on '{context.function.name}', which awaits fallback"
        yield Finding(f"{message}; llc does not verify it", context.function, "failedISel")
