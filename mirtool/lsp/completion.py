"""The names that can stand where the user is typing."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from lsprotocol import types
from lsprotocol.types import CompletionItemKind as ItemKind

from mirtool.edit.registers import declarations
from mirtool.lsp.buffer import Buffer
from mirtool.lsp.hover import spell_declaration
from mirtool.lsp.positions import LineSpan
from mirtool.lsp.scopes import Scope
from mirtool.lsp.words import NameAtCursor, NameKind
from mirtool.model.body import ATTACHMENTS, INSTRUCTION_FLAGS
from mirtool.selection import Selection
from mirtool.syntax import keywords
from mirtool.target import Opcode, OpcodeFlag, OperandInfo, OperandKind

TRIGGERS = ("%", "$", ":", ".", "@")

_MOST_ITEMS = 200
"""AMDGPU has 47,000 opcodes. The editor asks again as long as the list is marked incomplete."""
_REGISTER_FLAGS = ("def", "implicit", "implicit-def", *keywords.REGISTER_FLAGS)
_KEYWORDS = {
    NameKind.OPCODE: (*INSTRUCTION_FLAGS, *_REGISTER_FLAGS, "successors", "liveins"),
    NameKind.OPERAND: (*_REGISTER_FLAGS, *ATTACHMENTS),
    NameKind.REGISTER: ("noreg",),
    NameKind.INTEGER_PREDICATE: keywords.INTEGER_PREDICATES,
    NameKind.FLOAT_PREDICATE: keywords.FLOAT_PREDICATES,
}


class _Choices(NamedTuple):
    kind: ItemKind
    names: Iterable[str]
    detail: Callable[[str], str] = lambda name: ""


def complete(buffer: Buffer, params: types.CompletionParams) -> types.CompletionList | None:
    line, offset = buffer.positions.place(params.position)
    scope = buffer.scope_at(line)
    word = buffer.word_at(scope, line, offset) if scope else None
    if scope is None or word is None or word.start > offset:
        return None
    span = LineSpan(line, word.start, word.end)
    groups = [_Choices(ItemKind.Keyword, _KEYWORDS.get(word.role, ()))]
    if word.role is NameKind.LOCAL:
        groups.append(_local_names(scope, span))
    else:
        groups += _table_names(buffer.selection_at(line), scope, word)

    typed = word.text[: offset - word.start].lower()
    matches = [(name, group) for group in groups for name in group.names if typed in name.lower()]
    matches.sort(key=lambda match: (not match[0].lower().startswith(typed), len(match[0])))
    replaced = buffer.positions.of_span(span)
    items = [
        types.CompletionItem(
            name,
            kind=group.kind,
            detail=group.detail(name) or None,
            sort_text=f"{rank:03}",
            text_edit=types.TextEdit(replaced, name),
        )
        for rank, (name, group) in enumerate(matches[:_MOST_ITEMS])
    ]
    return types.CompletionList(is_incomplete=len(matches) > len(items), items=items)


def _local_names(scope: Scope, typed: LineSpan) -> _Choices:
    others = (each.name for each in scope.occurrences if each.span[:2] != typed[:2])
    declared = declarations(scope.function) if scope.function else {}
    return _Choices(
        ItemKind.Variable,
        dict.fromkeys(name for name in others if name[0] == "%"),
        lambda name: spell_declaration(declared[name]).lstrip(":") if name in declared else "",
    )


def _table_names(selection: Selection, scope: Scope, word: NameAtCursor) -> list[_Choices]:
    subtarget = selection.subtarget(scope.function)
    if word.role is NameKind.OPCODE:
        opcodes = selection.opcodes(scope.function)
        return [_Choices(ItemKind.Function, opcodes, lambda name: _signature(opcodes[name]))]
    if word.role is NameKind.INTRINSIC:
        return [_Choices(ItemKind.Function, selection.tables.intrinsics)]
    if subtarget is None:
        return []
    target = subtarget.target
    by_role = {
        NameKind.REGISTER: [_Choices(ItemKind.Constant, subtarget.registers)],
        NameKind.CLASS: [
            _Choices(ItemKind.Class, subtarget.classes),
            _Choices(ItemKind.Class, subtarget.banks, lambda name: "bank"),
        ],
        NameKind.SUBREGISTER: [_Choices(ItemKind.Field, subtarget.subreg_indices)],
        NameKind.OPERAND: [_Choices(ItemKind.Constant, target.register_masks)],
        NameKind.TARGET_FLAG: [
            _Choices(ItemKind.EnumMember, [*target.direct_flags, *target.bitmask_flags])
        ],
    }
    return by_role.get(word.role, [])


def _signature(opcode: Opcode) -> str:
    """An opcode's operands, as in `gpr64 = ADDXrr gpr64, gpr64`."""
    operands = [_operand(each) for each in opcode.operands]
    defs, uses = operands[: opcode.num_defs], operands[opcode.num_defs :]
    uses += ["..."] if opcode.flags & OpcodeFlag.VARIADIC else []
    return f"{', '.join(defs)}{' = ' * bool(defs)}{opcode.name} {', '.join(uses)}".rstrip()


def _operand(operand: OperandInfo) -> str:
    if operand.kind is OperandKind.GENERIC:
        return f"type{operand.type_index}"
    is_immediate = operand.kind in (OperandKind.IMMEDIATE, OperandKind.GENERIC_IMMEDIATE)
    return operand.register_class or operand.name or ("imm" if is_immediate else "_")
