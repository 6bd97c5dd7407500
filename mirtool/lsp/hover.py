"""What is known of the word under the pointer."""

import re

from lsprotocol import types

from mirtool.edit.registers import Declaration, declarations
from mirtool.lsp.buffer import Buffer
from mirtool.lsp.positions import LineSpan
from mirtool.lsp.scopes import Scope
from mirtool.lsp.words import NameAtCursor, NameKind
from mirtool.selection import Selection
from mirtool.syntax.parse_instructions import parts_of
from mirtool.target.show import show_entry, show_name

_MOST_DEFINITIONS = 5


def hover(buffer: Buffer, params: types.HoverParams) -> types.Hover | None:
    line, offset = buffer.positions.place(params.position)
    if (scope := buffer.scope_at(line)) is None:
        return None
    mention = scope.occurrence_at(line, offset)
    word = buffer.word_at(scope, line, offset)
    if word and word.role is not NameKind.LOCAL:
        text = _from_tables(buffer.selection_at(line), scope, word)
        span = LineSpan(line, word.start, word.end)
    elif mention:
        text, span = _local(buffer, scope, mention.name), mention.span
    else:
        text, span = "", LineSpan(line, offset, offset)
    if line in scope.body and (slot := _operand_slot(buffer, scope, line, offset)):
        text, span = slot[0] + text, span if text else slot[1]
    if not text:
        return None
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    content = types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{text}{fence}")
    return types.Hover(content, buffer.positions.of_span(span))


def _operand_slot(
    buffer: Buffer, scope: Scope, line: int, offset: int
) -> tuple[str, LineSpan] | None:
    """Which of its opcode's operands is under the pointer, with its name if LLVM has one."""
    parts = parts_of(buffer.source.line(line))
    index = next((part for part, at in parts.items() if at.start <= offset <= at.end), None)
    if not isinstance(index, int):
        return None
    opcode = buffer.selection_at(line).opcodes(scope.function).get(parts["opcode"].text)
    if opcode is None or index >= len(opcode.operands):
        return None
    info = opcode.operands[index]
    facts = ", ".join(filter(None, (info.name and f"${info.name}", info.register_class)))
    text = f"operand {index} of {opcode.name}{facts and ': '}{facts}\n"
    return text, LineSpan(line, parts[index].start, parts[index].end)


def spell_declaration(declaration: Declaration) -> str:
    """What follows a register where it is defined, such as `:gpr(s32)`."""
    register_class, llt = declaration
    return f"{f':{register_class}' if register_class else ''}{f'({llt})' if llt else ''}"


def _local(buffer: Buffer, scope: Scope, name: str) -> str:
    """A description of a local name: a register's class and type, and the defining lines."""
    declared = declarations(scope.function) if scope.function and "." not in name else {}
    lines = [name + spell_declaration(declared.get(name, Declaration()))]
    numbers = list(dict.fromkeys(each.span.line for each in scope.definitions_of(name)))
    lines += (f"  line {n}: {buffer.source.line(n).strip()}" for n in numbers[:_MOST_DEFINITIONS])
    if more := numbers[_MOST_DEFINITIONS:]:
        lines.append(f"  and {len(more)} more")
    return "\n".join(lines if numbers else [*lines, "  nothing defines it"]) + "\n"


def _from_tables(selection: Selection, scope: Scope, word: NameAtCursor) -> str:
    """The text that `mirtool target show` prints for a word."""
    tables, subtarget = selection.tables, selection.subtarget(scope.function)
    if word.role is NameKind.INTRINSIC:
        return show_name(tables, None, word.text) if tables.find_intrinsic(word.text) else ""
    if subtarget is None:
        is_generic = word.role is NameKind.OPCODE and word.text in tables.generic_opcodes
        return show_name(tables, None, word.text) if is_generic else ""
    text = show_entry(subtarget, word.role, word.text)
    return text or (
        show_entry(subtarget, "banks", word.text) if word.role is NameKind.CLASS else ""
    )
