"""Rules about references to what the function itself defines."""

from collections.abc import Iterable, Iterator

from mirtool import model
from mirtool.model.names import unescape
from mirtool.model.references import REFERRING_FIELDS
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding, Node
from mirtool.rulekit.rule import Stage, function_rule
from mirtool.syntax import format_operand


@function_rule("has_branches", *REFERRING_FIELDS, stage=Stage.PARSER, needs_whole_body=False)
def undefined_block(context: FunctionContext) -> Iterator[Finding]:
    """`%bb.N` refers to a block of the function. In `%bb.N.name`, the name is that block's own.

    Bad:
        bb.0:
          B %bb.2
        bb.1:
    Good:
        bb.0:
          B %bb.1
        bb.1:
    """
    blocks = {block.number: block for block in context.blocks}
    references: list[tuple[Node, str | None, model.BlockRef | model.Successor]]
    references = [*context.references(model.BlockRef)]
    for block in context.blocks:
        references += [(block, "successors", edge) for edge in block.successors or ()]
    for node, key, reference in references:
        target = blocks.get(reference.number)
        if target is None:
            message = f"there is no block bb.{reference.number}"
        elif reference.name and reference.name not in (target.name, target.ir_block):
            message = f"the name of bb.{reference.number} is not '{reference.name}'"
        else:
            continue
        yield Finding(message, node, key, f"%bb.{reference.number}")


@function_rule(
    "frame_info", model.StackRef, model.FixedStackRef, stage=Stage.PARSER, needs_whole_body=False
)
def undefined_stack_object(context: FunctionContext) -> Iterator[Finding]:
    """`%stack.N` needs an entry under `stack`, and `%fixed-stack.N` one under `fixedStack`.

    Bad:
        $x0 = ADDXri %stack.0, 0, 0
    Good:
        stack:
          - { id: 0, size: 8 }
        body: |
          bb.0:
            $x0 = ADDXri %stack.0, 0, 0
    """
    if references := context.references(model.StackRef):
        names = {slot.id: slot.name or "" for slot in context.function.stack or ()}
        for node, key, reference in references:
            text = f"%stack.{reference.id}"
            if reference.id not in names:
                yield Finding(
                    f"there is no entry with id {reference.id} under 'stack'", node, key, text
                )
            elif reference.name and unescape(reference.name) != names[reference.id]:
                yield Finding(f"the name of {text} is not '{reference.name}'", node, key, text)
    yield from _undefined(context, model.FixedStackRef, "fixedStack", context.function.fixed_stack)


@function_rule(model.ConstantRef, stage=Stage.PARSER, needs_whole_body=False)
def undefined_constant(context: FunctionContext) -> Iterator[Finding]:
    """`%const.N` needs an entry under `constants`.

    Bad:
        $x0 = ADR %const.0
    Good:
        constants:
          - { id: 0, value: 'i64 7' }
        body: |
          bb.0:
            $x0 = ADR %const.0
    """
    return _undefined(context, model.ConstantRef, "constants", context.function.constants)


@function_rule(model.JumpTableRef, stage=Stage.PARSER, needs_whole_body=False)
def undefined_jump_table(context: FunctionContext) -> Iterator[Finding]:
    """`%jump-table.N` needs an entry under `jumpTable`.

    Bad:
        $x0 = ADR %jump-table.0
    Good:
        jumpTable:
          kind: inline
          entries:
            - { id: 0, blocks: [ '%bb.0' ] }
        body: |
          bb.0:
            $x0 = ADR %jump-table.0
    """
    tables = context.function.jump_table
    return _undefined(context, model.JumpTableRef, "jumpTable", tables.entries if tables else None)


def _undefined(
    context: FunctionContext,
    kind: type[model.FixedStackRef | model.ConstantRef | model.JumpTableRef],
    key: str,
    entries: Iterable[model.FixedStackObject | model.Constant | model.JumpTableEntry] | None,
) -> Iterator[Finding]:
    if references := context.survey.others.get(kind):
        defined = {entry.id for entry in entries or ()}
        for instruction, reference in references:
            if reference.id not in defined:
                message = f"there is no entry with id {reference.id} under '{key}'"
                yield Finding(message, instruction, text=format_operand(kind(reference.id)))
