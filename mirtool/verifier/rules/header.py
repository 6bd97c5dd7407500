"""Rules about a function's header."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import TypeVar

from mirtool.diagnostics import Severity
from mirtool.dialect.keys import TARGET_STATE, prefixes
from mirtool.model import CalledGlobal, CallSite, Register
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.model.names import escape
from mirtool.model.references import REFERRING_FIELDS, TABLE_FIELDS, table_entries
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule
from mirtool.target import OpcodeFlag

T = TypeVar("T")

_SITE_FLAGS = ("emit-call-site-info", "call-graph-section")


@function_rule(stage=Stage.PARSER, needs_whole_body=False)
def unknown_key(context: FunctionContext) -> Iterator[Finding]:
    """llc refuses a key that its version, or the target, does not have.

    mirtool keeps such a key when it prints, and `mirtool init` teaches it a fork's own keys.

    Bad:
        trackRegLiveness: true
        body: |
    Good:
        tracksRegLiveness: true
        body: |
    """
    target = context.family.target.name if context.family else None
    for mapping, path in context.dialect.refused_keys(context.function, target):
        yield _refused_key(context, mapping, path, target)


def _refused_key(
    context: FunctionContext, mapping: YamlMapping, path: str, target: str | None
) -> Finding:
    dialect, name = context.dialect, path.removeprefix(prefixes()[type(mapping)])
    known = {key.name: key for key in keys_of(type(mapping)).values()}
    if reason := dialect.why_not(lambda other: other.has_key(path, target)):
        finding = Finding(f"the key '{name}' {reason}", mapping, name)
    elif name in known and (owner := known[name].target) not in (None, target):
        message = f"the key '{name}' is {owner}'s, and the target is {target}"
        finding = Finding(message, mapping, name)
    else:
        others = known.keys() - {name}
        finding = Finding.unknown(f"there is no key '{name}' here", name, others, mapping, name)
    is_certain = dialect.is_certain_of_keys(target if path.startswith(TARGET_STATE) else None)
    return finding._replace(certain=is_certain)


@function_rule("stack", "fixed_stack", stage=Stage.PARSER, needs_whole_body=False)
def invalid_stack_object(context: FunctionContext) -> Iterator[Finding]:
    """A stack object has the keys of its type, and lies on a stack that the target has.

    Bad:
        stack:
          - { id: 0, type: variable-sized, size: 8 }
        body: |
    Good:
        stack:
          - { id: 0, type: variable-sized }
        body: |
    """
    stack, fixed = context.function.stack or (), context.function.fixed_stack or ()
    for slot in stack:
        if slot.type == "variable-sized" and slot.size is not None:
            yield Finding("a variable-sized object has no 'size'", slot, "size")
        elif slot.type != "variable-sized" and slot.size is None and "size" not in slot.lines:
            yield Finding(f"%stack.{slot.id} needs a 'size'", slot, "id")
    for each in fixed:
        for key, value in (("isImmutable", each.is_immutable), ("isAliased", each.is_aliased)):
            if each.type == "spill-slot" and value is not None:
                yield Finding(f"a fixed spill slot has no '{key}'", each, key)
    for name, mapping in ((each.stack_id, each) for each in (*stack, *fixed)):
        is_number = name and name.isdigit()  # `unsupported_form` checks stack numbers.
        if name and not is_number and context.family and name not in context.family.stack_ids:
            message = f"{context.family.target.name} has no stack '{name}'"
            yield Finding.unknown(message, name, context.family.stack_ids, mapping, "stack-id")


@function_rule(
    "alignment",
    "stack",
    "fixed_stack",
    "constants",
    "labelled",
    stage=Stage.PARSER,
    needs_whole_body=False,
)
def invalid_alignment(context: FunctionContext) -> Iterator[Finding]:
    """An alignment is a number of bytes, and a power of two.

    Before LLVM 10, those of functions and blocks were logarithms; `mirtool migrate` converts them.

    Bad:
        alignment: 3
        body: |
    Good:
        alignment: 8
        body: |
    """
    if context.dialect.has("an alignment as a logarithm"):
        return
    function = context.function
    for mapping in (
        function,
        *(function.stack or ()),
        *(function.fixed_stack or ()),
        *(function.constants or ()),
    ):
        if mapping.alignment and mapping.alignment.bit_count() != 1:
            message = f"the alignment {mapping.alignment} is not a power of two"
            yield Finding(message, mapping, "alignment", str(mapping.alignment))
    for block in function.blocks:
        if block.alignment is not None and block.alignment.bit_count() != 1:
            message = f"the alignment {block.alignment} is not a power of two"
            yield Finding(message, block, text=f"align {block.alignment}")
        elif block.max_bytes_for_alignment and block.alignment is None:
            yield Finding("'max-bytes-for-alignment' needs an 'align'", block)


@function_rule(*TABLE_FIELDS, "has_branches", stage=Stage.PARSER, needs_whole_body=False)
def duplicate_definition(context: FunctionContext) -> Iterator[Finding]:
    """No two blocks, registers, stack objects, constants or jump tables have one number.

    Bad:
        bb.0:
        bb.0:
    Good:
        bb.0:
        bb.1:
    """
    function = context.function
    for first, entry in _repeats(table_entries(function), attrgetter("__class__", "id")):
        message = f"{entry.reference} is defined on line {first.line_of('id')} already"
        yield Finding(message, entry, "id", str(entry.id))
    for earlier, block in _repeats(function.blocks, attrgetter("number")):
        message = f"bb.{block.number} is defined on line {earlier.line} already"
        yield Finding(message, block, text=f"bb.{block.number}")


def _repeats(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterator[tuple[T, T]]:
    """Yield `(first, item)` for each item whose key an earlier item, `first`, already had."""
    seen: dict[Hashable, T] = {}
    for item in items:
        if (first := seen.setdefault(key(item), item)) is not item:
            yield first, item


@function_rule(*REFERRING_FIELDS, stage=Stage.PARSER, needs_whole_body=False)
def invalid_header_reference(context: FunctionContext) -> Iterator[Finding]:
    """A key that names a register, a block, a stack object or metadata spells it as a body does.

    Bad:
        liveins:
          - { reg: 'x0' }
        body: |
    Good:
        liveins:
          - { reg: '$x0' }
        body: |
    """
    registers = context.family.registers if context.family else None
    for mapping, key, text, wanted, operand in context.header_operands:
        if operand is None:
            yield Finding(
                f"'{key}' takes {wanted}, not '{text.strip()}'", mapping, key, text.strip()
            )
        elif registers and isinstance(operand, Register) and operand.is_physical:
            if operand.name[1:] not in registers:
                known = (f"${name}" for name in registers)
                yield Finding.unknown(f"there is no register {text}", text, known, mapping, key)


@function_rule("call_sites", "called_globals", stage=Stage.PARSER)
def invalid_call_site(context: FunctionContext) -> Iterator[Finding]:
    """An entry of `callSites` or `calledGlobals` points at a call. It counts blocks and
    instructions from 0, whatever their labels say, and those in bundles too.

    Bad:
        callSites:
          - { bb: 0, offset: 1 }
        body: |
          bb.0:
            BLR $x0
    Good:
        callSites:
          - { bb: 0, offset: 0 }
        body: |
          bb.0:
            BLR $x0
    """
    function, blocks = context.function, context.blocks
    sites: tuple[CallSite | CalledGlobal, ...]
    sites = (*(function.call_sites or ()), *(function.called_globals or ()))
    for site in sites:
        if site.bb >= len(blocks):
            yield Finding(f"the function has only {len(blocks)} blocks", site, "bb")
            continue
        block = blocks[site.bb]
        if site.offset >= len(block.instructions):
            message = f"bb.{block.number} has only {len(block.instructions)} instructions"
            yield Finding(message, site, "offset")
            continue
        call = block.instructions[site.offset]
        if call.opcode in context.opcodes and not context.flags(call) & OpcodeFlag.CALL:
            message = f"instruction {site.offset} of bb.{block.number} is {call.opcode}, not a call"
            yield Finding(message, site, "offset")
        elif isinstance(site, CalledGlobal) and not context.has_global(escape(site.callee)):
            yield Finding(f"the LLVM IR has no global '{site.callee}'", site, "callee", site.callee)


@function_rule("call_sites", severity=Severity.WARNING, needs_whole_body=False)
def call_sites_need_flag(context: FunctionContext) -> Iterator[Finding]:
    """llc reads `callSites` only with `-emit-call-site-info`, so a RUN line without it fails.

    Bad:
        # RUN: llc -mtriple=aarch64 -run-pass=none %s -o -
        ---
        name: f
        callSites:
          - { bb: 0, offset: 0 }
        body: |
          bb.0:
            BLR $x0
    Good:
        # RUN: llc -mtriple=aarch64 -emit-call-site-info -run-pass=none %s -o -
        ---
        name: f
        callSites:
          - { bb: 0, offset: 0 }
        body: |
          bb.0:
            BLR $x0
    """
    selection = context.selection
    run = selection.run if context.function.call_sites else None
    if run and run.reads_test and not any(map(selection.is_on, _SITE_FLAGS)):
        message = f"without -{_SITE_FLAGS[0]} on line {run.line}, llc refuses 'callSites'"
        yield Finding(message, context.function, "callSites")


@function_rule("constants", stage=Stage.PARSER, needs_whole_body=False)
def unreadable_constant(context: FunctionContext) -> Iterator[Finding]:
    """A constant needs a value in LLVM IR. llc prints a target's own kinds, but cannot read them.

    Bad:
        constants:
          - { id: 0, value: 'i32 1', isTargetSpecific: true }
        body: |
    Good:
        constants:
          - { id: 0, value: 'i32 1' }
        body: |
    """
    for constant in context.function.constants or ():
        if constant.is_target_specific:
            yield Finding("llc cannot read a target-specific constant", constant, "value")
        elif len((constant.value or "").split()) < 2:
            message = f"%const.{constant.id} needs a type and a value, such as 'i32 1'"
            yield Finding(message, constant, "value")
