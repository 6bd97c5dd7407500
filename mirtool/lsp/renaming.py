"""New names for virtual registers, and new numbers for blocks and table entries."""

from lsprotocol import types

from mirtool import edit
from mirtool.diagnostics import MirtoolError, ParseError
from mirtool.edit.registers import is_numbered
from mirtool.edit.renaming import check_new_name
from mirtool.lsp.buffer import Buffer
from mirtool.lsp.edits import replace_lines
from mirtool.lsp.navigation import occurrence_at
from mirtool.lsp.scopes import Occurrence, Scope, Usage
from mirtool.syntax import dumps, loads
from mirtool.syntax.keywords import OPERAND_PREFIXES


def prepare_rename(
    buffer: Buffer, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder:
    _, mention = _renamable(buffer, params.position)
    return types.PrepareRenamePlaceholder(buffer.positions.of_span(mention.span), mention.name)


def rename(buffer: Buffer, params: types.RenameParams) -> types.WorkspaceEdit:
    """The edits that rename. It raises `MirtoolError` if they would change the meaning."""
    scope, mention = _renamable(buffer, params.position)
    old, new = mention.name, _in_full(params.new_name.strip(), mention.name)
    check_new_name(old, new)
    if new in OPERAND_PREFIXES:
        raise MirtoolError(f"before a subregister index, {new} would not be read as a register")
    if new != old and (taken := scope.occurrences_of(new)):
        raise MirtoolError(f"this function has {new} already, on line {taken[0].span.line}")
    mentions = scope.occurrences_of(old)
    gets_a_name = is_numbered(old) and not is_numbered(new)
    if gets_a_name and any(each.span.line not in scope.body for each in mentions):
        edits = _through_the_model(buffer, scope, old, new)
    else:
        edits = [
            types.TextEdit(buffer.positions.of_span(each.span), _spelling(new, each))
            for each in mentions
        ]
    return types.WorkspaceEdit({buffer.uri: edits})


def _renamable(buffer: Buffer, position: types.Position) -> tuple[Scope, Occurrence]:
    found = occurrence_at(buffer, position)
    if found is None:
        raise MirtoolError("there is no virtual register or block here")
    scope, mention = found
    if mention.name[0] == "$":
        raise MirtoolError(f"{mention.name} is a physical register, which the target names")
    if not scope.is_complete:
        raise MirtoolError("renaming needs a header that is YAML, and a body that starts with '|'")
    return found


def _in_full(new: str, old: str) -> str:
    """The new name in full. The user may leave out `%`, or the `%bb.` before a number."""
    table, dot, _ = old.rpartition(".")
    return f"{table}.{new}" if dot and new.isdigit() else f"%{new.removeprefix('%')}"


def _spelling(name: str, mention: Occurrence) -> str:
    if mention.kind is Usage.ENTRY:
        return name[1:].rpartition(".")[2]
    is_label = mention.kind is Usage.DEFINITION and name.startswith("%bb.")
    return name[1:] if is_label else name


def _through_the_model(buffer: Buffer, scope: Scope, old: str, new: str) -> list[types.TextEdit]:
    """Give a name to a register that the header lists, whose class must move to its operands."""
    lines = buffer.source.raw_lines()[scope.lines.start - 1 : scope.lines.stop - 1]
    try:
        module = loads("".join(lines))
    except ParseError as error:
        line = scope.lines.start + error.diagnostics[0].line - 1
        raise MirtoolError(f"to give {old} a name, first mend line {line}") from None
    edit.rename(module.functions[0], {old: new})
    return replace_lines(buffer, scope.lines, dumps(module))
