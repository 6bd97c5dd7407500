"""Rules about the stack frame and call frames."""

from collections.abc import Generator, Iterator
from itertools import islice
from typing import NamedTuple

from mirtool.backends.exits import explicit_operands
from mirtool.diagnostics import Severity
from mirtool.model import (
    BlockRef,
    ExternalSymbol,
    GlobalRef,
    Immediate,
    Instruction,
    Operand,
    StackRef,
)
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import function_rule
from mirtool.target import OpcodeFlag

_ADDRESSES = (BlockRef, ExternalSymbol, GlobalRef)
"""The operands that llc stores as a pointer, whose bits it then reads as a size."""


class _State(NamedTuple):
    """The state of the call frame at one point of a block."""

    size: int = 0
    is_open: bool = False

    def __str__(self) -> str:
        return (
            f"a call frame of {self.size} bytes" if self.is_open or self.size else "no call frame"
        )


def _frame_instructions(context: FunctionContext) -> list[Instruction]:
    """The reachable instructions that set up or destroy a call frame."""
    family = context.family
    if not (family and context.survey.has_call_frames):
        return []
    opcodes = family.call_frame_setup, family.call_frame_destroy
    return [
        instruction
        for position in context.cfg.reverse_post_order
        for instruction in context.blocks[position].instructions
        if instruction.opcode in opcodes and not instruction.in_bundle
    ]


def _size(instruction: Instruction, operands: int) -> int:
    """The sum of a frame instruction's first `operands`, wrapped to 32 signed bits as in llc."""
    sizes = explicit_operands(instruction)[:operands]
    return (
        sum(each.value for each in sizes if isinstance(each, Immediate)) + 2**31
    ) % 2**32 - 2**31


@function_rule("has_call_frames", "labelled")
def unbalanced_call_frame(context: FunctionContext) -> Iterator[Finding]:
    """On every path, a call frame is set up and then destroyed with the same size, and none is open
    at a return. A block that starts inside one says so with `call-frame-size`.

    Bad:
        ADJCALLSTACKDOWN 16, 0, implicit-def $sp, implicit $sp
        ADJCALLSTACKUP 8, 0, implicit-def $sp, implicit $sp
    Good:
        frameInfo:
          adjustsStack: true
        body: |
          bb.0:
            ADJCALLSTACKDOWN 16, 0, implicit-def $sp, implicit $sp
            ADJCALLSTACKUP 16, 0, implicit-def $sp, implicit $sp
    """
    if context.family is None or context.family.call_frame_setup is None:
        return
    frames = context.once(_frame_instructions)
    if not frames and not any(block.call_frame_size for block in context.blocks):
        return
    if not context.has_sure_cfg or any(id(each) in context.faulty for each in frames):
        return
    odd = [(each, size) for each in frames if (size := _non_immediate_size(context, each))]
    if len(odd) == 1 < len(frames) and isinstance(odd[0][1], _ADDRESSES):
        yield Finding("llc takes this address for a size, which no other matches", *odd[0])
    elif not odd:
        # After the first fault, the state is unknown.
        yield from islice(_call_frame_faults(context), 1)


def _non_immediate_size(context: FunctionContext, instruction: Instruction) -> Operand | None:
    """The first size operand of a frame instruction that is not an immediate, if there is one."""
    sets_up = context.family and instruction.opcode == context.family.call_frame_setup
    sizes = explicit_operands(instruction)[: 2 if sets_up else 1]
    return next((each for each in sizes if not isinstance(each, Immediate)), None)


@function_rule("has_call_frames", severity=Severity.WARNING)
def call_frame_without_size(context: FunctionContext) -> Iterator[Finding]:
    """The sizes of a call frame are numbers. llc does not check that, and reads the bits of any
    other operand as a size.

    Bad:
        ADJCALLSTACKDOWN 0, &size, implicit-def $sp, implicit $sp
    Good:
        ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp
    """
    for instruction in context.once(_frame_instructions):
        if size := _non_immediate_size(context, instruction):
            yield Finding("the size of a call frame must be a number", instruction, size)


def _call_frame_faults(context: FunctionContext) -> Iterator[Finding]:
    cfg = context.cfg
    entries: dict[int, _State] = {}
    exits: dict[int, _State] = {}
    for position, parent, entering in cfg.walk():
        if entering:
            block = cfg.blocks[position]
            state = entries[position] = exits[parent] if position else _State()
            if (block.call_frame_size or 0) != state.size and context.dialect.has(
                "a label gives the size of an open call frame"
            ):
                said = (
                    f"its label says 'call-frame-size {block.call_frame_size}'"
                    if block.call_frame_size
                    else f"its label lacks 'call-frame-size {state.size}'"
                )
                yield Finding(f"bb.{block.number} starts with {state}, but {said}", block)
            exits[position] = yield from _follow_block(context, position, state)
    for position, state in exits.items():
        for successor in cfg.successors[position]:
            if entries[successor] != state:
                block = cfg.blocks[successor]
                paths = (
                    f"{state} from bb.{cfg.blocks[position].number}, but with {entries[successor]}"
                )
                yield Finding(f"bb.{block.number} is entered with {paths} otherwise", block)


def _follow_block(
    context: FunctionContext, position: int, state: _State
) -> Generator[Finding, None, _State]:
    assert context.family is not None
    bundles = context.bundles(position)
    for head, _ in bundles:
        if head.opcode == context.family.call_frame_setup:
            if state.is_open:
                yield Finding(f"{state} is open already", head)
            state = _State(state.size + _size(head, 2), True)
        elif head.opcode == context.family.call_frame_destroy:
            if not state.is_open or abs(state.size) != _size(head, 1):
                yield Finding(f"this destroys {_size(head, 1)} bytes, but there is {state}", head)
            state = _State(state.size - _size(head, 1), False)
    if bundles and bundles[-1][1] & OpcodeFlag.RETURN and state != _State():
        yield Finding(f"the function returns with {state}", bundles[-1][0])
    return state


def _adjusts_stack(context: FunctionContext) -> bool:
    return bool(context.function.frame_info and context.function.frame_info.adjusts_stack)


@function_rule("has_call_frames", needs="a call frame needs adjustsStack")
def missing_adjusts_stack(context: FunctionContext) -> Iterator[Finding]:
    """A function that has left SSA form and sets up a call frame needs `adjustsStack: true`.

    Bad:
        isSSA: false
        body: |
          bb.0:
            ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp
            ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
    Good:
        isSSA: false
        frameInfo:
          adjustsStack: true
        body: |
          bb.0:
            ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp
            ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
    """
    if not context.properties.is_ssa and not _adjusts_stack(context):
        for instruction in context.once(_frame_instructions)[:1]:
            yield Finding("a call frame needs 'adjustsStack: true' under 'frameInfo'", instruction)


@function_rule(
    "has_call_frames", severity=Severity.WARNING, needs="a call frame needs adjustsStack"
)
def call_without_adjusts_stack(context: FunctionContext) -> Iterator[Finding]:
    """llc accepts a call frame without `adjustsStack: true` only until the function leaves SSA
    form. So a test of one pass works, while `-start-after` fails further down the pipeline.

    A function that is still in GlobalISel is exempt, since `finalize-isel` will set the key.

    Bad:
        ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp
        BL &g
        ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
    Good:
        frameInfo:
          adjustsStack: true
        body: |
          bb.0:
            ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp
            BL &g
            ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
    """
    frames, properties = context.once(_frame_instructions), context.properties
    if not frames or _adjusts_stack(context):
        return
    if properties.is_ssa and not (properties.legalized or properties.failed_isel):
        has_call = any(each.flags & OpcodeFlag.CALL for each in context.opcodes.values())
        if has_call and not any(vreg.is_generic for vreg in context.vregs.values()):
            message = "a call needs 'adjustsStack: true' under 'frameInfo' once SSA form ends"
            yield Finding(message, frames[0])


@function_rule("stack", needs="the stack protector's place is checked")
def misplaced_stack_protector(context: FunctionContext) -> Iterator[Finding]:
    """Once the frame is laid out, the stack protector lies above every object but the spill slots.

    Bad:
        frameInfo: { stackSize: 16, stackProtector: '%stack.0' }
        stack:
          - { id: 0, offset: -16, size: 8 }
          - { id: 1, offset: -8, size: 8 }
        body: |
          bb.0:
    Good:
        frameInfo: { stackSize: 16, stackProtector: '%stack.0' }
        stack:
          - { id: 0, offset: -8, size: 8 }
          - { id: 1, offset: -16, size: 8 }
        body: |
          bb.0:
    """
    function, frame = context.function, context.function.frame_info
    if not (
        frame and frame.stack_protector and frame.stack_size and function.body and context.family
    ):
        return
    ids = [ref.id for _, key, ref in context.references(StackRef) if key == "stackProtector"]
    for guard in (slot for slot in function.stack or () if slot.id in ids):
        start, end = guard.offset or 0, (guard.offset or 0) + (guard.size or 0)
        for slot in function.stack or ():
            if (
                slot is guard
                or slot.type not in (None, "default")
                or slot.stack_id not in (None, "default")
            ):
                continue
            offset = slot.offset or 0
            if start < offset + (slot.size or 0) and offset < end:
                yield Finding(f"%stack.{slot.id} overlaps the stack protector", slot, "offset")
            elif offset >= start if context.family.stack_grows_down else offset <= start:
                yield Finding(f"%stack.{slot.id} lies beyond the stack protector", slot, "offset")
