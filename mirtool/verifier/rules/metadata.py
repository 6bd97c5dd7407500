"""Rules about metadata."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from mirtool.diagnostics import Severity
from mirtool.ir import EntityKind, IRIndex
from mirtool.lazy import regex
from mirtool.model import DIExpression, DILocation, MetadataRef
from mirtool.model.fields import Refers
from mirtool.model.memory import MEMORY_METADATA
from mirtool.model.references import attached
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding, Node
from mirtool.rulekit.header_operands import DEBUG_INFO_KINDS
from mirtool.rulekit.rule import Stage, Topic, function_rule
from mirtool.syntax import parse_values as values
from mirtool.syntax.tokens import Cursor, Mistake

_SCOPES = (
    *("DISubprogram", "DILexicalBlock", "DILexicalBlockFile", "DICompileUnit", "DIFile"),
    *("DINamespace", "DIModule", "DICommonBlock", "DIBasicType", "DIDerivedType"),
    *("DICompositeType", "DISubroutineType", "DIStringType"),
)
_MEMORY_IDS = attrgetter(*MEMORY_METADATA.values())
_METADATA_TOPICS: tuple[Topic, ...] = (
    MetadataRef,
    "annotated",
    "stack",
    "fixed_stack",
    "entry_values",
)
"""The topics under which a function can refer to metadata."""
_ID = regex(r"!(\d{1,10})")


class _Use(NamedTuple):
    """A reference to a metadata node."""

    node: Node
    key: str | None
    id: int
    kinds: tuple[str, ...] = ()
    """The kinds of node that are allowed here; empty if any is."""


def _uses(context: FunctionContext) -> Iterator[_Use]:
    for instruction, operand in context.survey.others.get(MetadataRef, ()):
        yield _Use(instruction, None, operand.id)
    for instruction in context.survey.annotated:
        for keyword, value in attached(instruction, Refers.METADATA, Refers.LOCATION):
            if keyword == "debug-location":
                yield from _location_uses(instruction, None, value)
            else:
                yield _Use(instruction, None, value)
    for mapping, key, _, _, value in context.header_operands:
        if isinstance(value, MetadataRef):
            yield _Use(mapping, key, value.id, (DEBUG_INFO_KINDS[key],))
        elif isinstance(value, DILocation):
            yield from _location_uses(mapping, key, value)


def _memory_uses(context: FunctionContext) -> Iterator[_Use]:
    for instruction in context.survey.annotated:
        for memory in instruction.memory:
            for number in _MEMORY_IDS(memory):
                if number is not None:
                    yield _Use(instruction, None, number)


def _location_uses(
    node: Node, key: str | None, location: int | DILocation | None
) -> Iterator[_Use]:
    while isinstance(location, DILocation):
        yield _Use(node, key, location.scope, _SCOPES)
        location = location.inlined_at
    if location is not None:
        yield _Use(node, key, location, ("DILocation",))


def _parse_machine_node(text: str) -> tuple[int, list[int]]:
    """Parse `!3 = distinct !{!3, !"name"}` into its id and the ids that it refers to."""

    def parse_element(cursor: Cursor) -> int | None:
        if cursor.token == "!" and cursor.tokens[cursor.index + 1].startswith('"'):
            cursor.take()
            values.parse_string(cursor, "text")
            return None
        return values.parse_metadata_id(cursor)

    cursor = Cursor(text)
    number = values.parse_metadata_id(cursor)
    cursor.expect("=")
    cursor.accept("distinct")
    cursor.expect("!", "and a list in braces")
    cursor.expect("{")
    elements = values.parse_list(cursor, parse_element) if cursor.token != "}" else ()
    cursor.expect("}", "or ','")
    return number, [element for element in elements if element is not None]


def _machine_node_ids(context: FunctionContext) -> set[int]:
    """The ids under `machineMetadataNodes`. Faulty entries count, as they have their own error."""
    matches = (_ID.match(text.strip()) for text in context.function.machine_metadata_nodes or ())
    return {int(match[1]) for match in matches if match}


@function_rule("machine_metadata_nodes", stage=Stage.PARSER, needs_whole_body=False)
def invalid_machine_metadata(context: FunctionContext) -> Iterator[Finding]:
    """An entry of `machineMetadataNodes` is a list of nodes and strings, with an id of its own.

    Bad:
        machineMetadataNodes:
          - '!0 = !{!1}'
        body: |
    Good:
        machineMetadataNodes:
          - '!0 = distinct !{!0, !"scope"}'
        body: |
    """
    function = context.function
    known, seen = _machine_node_ids(context), set()
    for text in function.machine_metadata_nodes or ():
        try:
            number, named = _parse_machine_node(text)
        except Mistake as mistake:
            message = mistake.message
        else:
            missing = [
                each
                for each in named
                if each not in known and each not in context.module_ir.metadata
            ]
            message = f"there is no metadata !{missing[0]}" if missing else ""
            message = f"!{number} is defined already" if number in seen else message
            seen.add(number)
        if message:
            yield Finding(message, function, "machineMetadataNodes", text)


@function_rule(*_METADATA_TOPICS, stage=Stage.PARSER, needs_whole_body=False)
def undefined_metadata(context: FunctionContext) -> Iterator[Finding]:
    """`!N` must be defined, in the LLVM IR or under `machineMetadataNodes`, as the kind of node
    that its place calls for.

    Bad:
        RET_ReallyLR debug-location !7
    Good:
        RET_ReallyLR
    """
    ir, machine_ids = context.module_ir, _machine_node_ids(context)
    for node, key, number, kinds in chain(_uses(context), _memory_uses(context)):
        if number not in ir.metadata and number not in machine_ids:
            yield Finding(f"there is no metadata !{number}", node, key, f"!{number}")
        elif kinds and (kind := ir.metadata_kind(number) or "MDTuple") not in kinds:
            wanted = "a scope" if kinds is _SCOPES else f"a {kinds[0]}"
            yield Finding(f"!{number} is a {kind}, and not {wanted}", node, key, f"!{number}")
    for mapping, key, text, _, value in context.header_operands:
        if (
            isinstance(value, DIExpression | DILocation)
            and DEBUG_INFO_KINDS[key] != type(value).__name__
        ):
            yield Finding(f"'{key}' takes a {DEBUG_INFO_KINDS[key]}", mapping, key, text)


@lru_cache(maxsize=1)
def _reachable_ids(ir: IRIndex) -> set[int]:
    """The metadata nodes that are reachable from the IR's functions, globals and named metadata."""
    texts = [
        ir.text_of(entity)
        for entity in ir.entities
        if entity.kind is not EntityKind.METADATA or isinstance(entity.name, str)
    ]
    reached = set()
    for text in texts:
        for number in map(int, _ID.findall(text)):
            if number not in reached and number in ir.metadata:
                reached.add(number)
                texts.append(ir.text_of(ir.metadata[number]))
    return reached


@function_rule(*_METADATA_TOPICS, severity=Severity.WARNING)
def metadata_prints_as_address(context: FunctionContext) -> Iterator[Finding]:
    """A released llc numbers only the metadata that is reachable from the IR. It prints any other
    node as an address, which it cannot read back. List the node under some named metadata.

    Bad:
        --- |
          define void @f() { ret void }
          !0 = !{}
        ---
        name: f
        body: |
          bb.0:
            RET_ReallyLR !0
    Good:
        --- |
          define void @f() { ret void }
          !0 = !{}
          !keep = !{!0}
        ---
        name: f
        body: |
          bb.0:
            RET_ReallyLR !0
    """
    ir = context.module_ir
    if context.dialect.is_newer or not ir.metadata:
        return
    reported: set[int] = set()
    for node, key, number, _ in _uses(context):
        if number in ir.metadata and number not in _reachable_ids(ir):
            # llc writes a location or an expression out in full, with the ids of its parts.
            is_inline = ir.metadata_kind(number) in ("DIExpression", "DILocation")
            named = _ID.findall(ir.text_of(ir.metadata[number]))[1:] if is_inline else [number]
            for lost in sorted(set(map(int, named)) - _reachable_ids(ir) - reported):
                if ir.metadata_kind(lost) != "DILocation":
                    reported.add(lost)
                    message = f"no IR refers to !{lost}, so llc will print an address for it"
                    yield Finding(f"{message}, which it cannot read", node, key, f"!{number}")


@function_rule("annotated")
def duplicate_instruction_number(context: FunctionContext) -> Iterator[Finding]:
    """In a function with debug information, each `debug-instr-number` is given once.

    Bad:
        --- |
          define void @f() !dbg !0 { ret void }
          !llvm.dbg.cu = !{!1}
          !llvm.module.flags = !{!3}
          !0 = distinct !DISubprogram(name: "f", type: !4, spFlags: DISPFlagDefinition, unit: !1)
          !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
          !2 = !DIFile(filename: "f.c", directory: "")
          !3 = !{i32 2, !"Debug Info Version", i32 3}
          !4 = !DISubroutineType(types: null)
        ---
        name: f
        body: |
          bb.0:
            $x0 = MOVi64imm 0, debug-instr-number 1
            $x1 = MOVi64imm 0, debug-instr-number 1
    Good:
        $x0 = MOVi64imm 0, debug-instr-number 1
        $x1 = MOVi64imm 0, debug-instr-number 2
    """
    lines: dict[int, int] = {}
    for instruction in context.survey.annotated:
        if (number := instruction.debug_instr_number) and not instruction.in_bundle:
            if number in lines and context.ir and context.ir.subprogram is not None:
                message = f"the instruction on line {lines[number]} has the number {number} too"
                yield Finding(message, instruction, text=f"debug-instr-number {number}")
            lines.setdefault(number, instruction.line)
