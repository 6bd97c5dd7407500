"""Taking a test through every step between two versions."""

from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.lit.line_edits import Updated, warning
from mirtool.llvm import Llc
from mirtool.migrate.body import drop_foreign_flags
from mirtool.migrate.classes import narrow_classes
from mirtool.migrate.embedded_ir import translate_ir
from mirtool.migrate.header import remove_foreign_keys
from mirtool.migrate.history import replay_history
from mirtool.migrate.inline_asm import renumber_classes
from mirtool.migrate.migration import Migration
from mirtool.migrate.names import translate_names
from mirtool.migrate.operands import add_implicit_operands, translate_explicit_operands
from mirtool.migrate.subregisters import name_subregister_indices
from mirtool.migrate.validation import Validation
from mirtool.migrate.versions import Version, VersionSpec, read_versions
from mirtool.rewrite.engine import require_mir
from mirtool.rewrite.lit_file import Path
from mirtool.selection import TargetOptions

_STEPS = (
    renumber_classes,
    replay_history,
    remove_foreign_keys,
    drop_foreign_flags,
    translate_names,
    name_subregister_indices,
    translate_explicit_operands,
    add_implicit_operands,
    narrow_classes,
    translate_ir,
)


def migrate(
    text: str,
    from_version: VersionSpec,
    to_version: VersionSpec,
    options: TargetOptions | None = None,
    *,
    llc: Llc | None = None,
    path: Path | None = None,
) -> Updated:
    """A test of one version of LLVM, rewritten for another, with its comments.

    A version is a major number or the path of a target file. An error among the diagnostics is
    something that the new llc will refuse; if `llc` is given, it is tried on the result. `options`
    name the target where the test does not. Raises `ParseError` if the text is not MIR at all.
    """
    source, goal = read_versions(from_version, to_version)
    require_llc_of(goal, llc)
    test = Migration(text, source, goal, options or TargetOptions(), path)
    if not test.code:
        require_mir(text)
    if not test.header and not test.ir:
        return Updated(text, (warning("no-function", "there is no machine function here", 0),))
    if source == goal:
        return Updated(text)
    for step in _STEPS:
        step(test)
    reported = {each.line for each in test.diagnostics if each.severity is Severity.ERROR}
    left = Validation(test, text, llc).repair()
    test.diagnostics += (error for error in left if error.line not in reported)
    if llc is None:
        test.diagnostics += _unverified(test)
    return test.result()


def require_llc_of(goal: Version, llc: Llc | None) -> None:
    """Raise `MirtoolError` if `llc` is not of the goal's release, and so cannot judge a result."""
    if llc and goal.dialect.is_release and llc.version != goal.dialect.version:
        raise MirtoolError(f"{llc.path} is LLVM {llc.version}, but the tests are to be for {goal}")


def _unverified(test: Migration) -> list[Diagnostic]:
    if test.goal.tables is None:
        reason = f"there are no tables for {test.goal}"
    elif test.new is None and test.module.functions:
        reason = "the target is not known (--mtriple names it)"
    else:
        return []
    message = f"{reason}, so opcodes and registers were not checked; --llc tries the result"
    return [warning("not-verified", message, 0)]
