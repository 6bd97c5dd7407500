"""Rules about which LLVM version can read what. The parser takes the syntax of them all."""

import struct
from collections.abc import Iterator

from mirtool import model
from mirtool.dialect import Dialect
from mirtool.dialect.usage import instruction_forms, label_forms, value_forms
from mirtool.model.body import BLOCK_FLAGS, INSTRUCTION_FLAGS
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, function_rule, instruction_rule
from mirtool.target import Family


def _why_unreadable(form: str, dialect: Dialect, family: Family | None) -> str | None:
    """Why this llc cannot read a form of syntax; None if it can.

    An unknown target implies a fork, which may read a form that no release does.
    """
    if dialect.has(form):
        return None
    reason = dialect.why_not(lambda other: other.has(form))
    if reason is None and family is None:
        return None
    return f"{form if ' ' in form else repr(form)} {reason or f'is not read by {dialect.name}'}"


@instruction_rule(stage=Stage.NAMES)
def unsupported_syntax(context: InstructionContext) -> Iterator[Finding]:
    """The instruction is written for another version of LLVM. `--llvm` says which one is meant.

    Bad (-llvm=19):
        %0:_(s1) = samesign G_IMPLICIT_DEF
    Good (-llvm=21):
        %0:_(s1) = samesign G_IMPLICIT_DEF
    """
    for form, index in instruction_forms(context.instruction):
        if message := _why_unreadable(form, context.dialect, context.family):
            if index is None:
                yield Finding(message, context.instruction, text=form)
            else:
                yield context.finding(message, index)
            return


@instruction_rule(stage=Stage.NAMES)
def unknown_flag(context: InstructionContext) -> Iterator[Finding]:
    """No version of LLVM has this instruction flag. mirtool keeps it, since a fork may have it.

    Bad:
        %0:_(s32) = speculatable G_IMPLICIT_DEF
    Good:
        %0:_(s32) = nsw G_IMPLICIT_DEF
    """
    for flag in context.instruction.flags:
        if flag not in INSTRUCTION_FLAGS and context.family:
            message = f"there is no instruction flag '{flag}'"
            yield Finding.unknown(message, flag, INSTRUCTION_FLAGS, context.instruction)


@function_rule(model.MemoryOperand, stage=Stage.PARSER)
def comment_before_memory_operand(context: FunctionContext) -> Iterator[Finding]:
    """Up to LLVM 19, llc prints a space between an operand's comment and `::`, and cannot read it.

    Bad (-llvm=19):
        $x0 = LDRXui $x1, 0 /* first */ :: (load (s64))
    Good:
        $x0 = LDRXui $x1, 0 :: (load (s64))
    """
    source = context.function.source
    if source is None or context.dialect.has("a space between a comment and '::'"):
        return
    for instruction in context.function.instructions():
        if instruction.memory and "*/ ::" in source.line(instruction.line):
            message = f"{context.dialect.name} cannot read a space after '*/'"
            yield Finding(message, instruction, text="*/ ::")


@function_rule(stage=Stage.PARSER, needs_whole_body=False)
def unsupported_form(context: FunctionContext) -> Iterator[Finding]:
    """A label, or a key's value, is written for another version of LLVM.

    `savePoint` and `restorePoint` became lists in LLVM 22; `mirtool migrate` converts them.

    Bad:
        frameInfo:
          savePoint: '%bb.0'
        body: |
          bb.0:
    Good:
        frameInfo:
          savePoint:
            - point: '%bb.0'
        body: |
          bb.0:
    """
    dialect, family = context.dialect, context.family
    for form, mapping, key in value_forms(context.function):
        if message := _why_unreadable(form, dialect, family):
            yield Finding(message, mapping, key)
    for block in context.survey.labelled:
        for form in label_forms(block):
            if message := _why_unreadable(form, dialect, family):
                yield Finding(message, block, text=form)
                break
        for flag in block.flags:
            if flag not in BLOCK_FLAGS and family:
                message = f"there is no block attribute '{flag}'"
                yield Finding.unknown(message, flag, BLOCK_FLAGS, block)


_HEXADECIMAL_MARKS = {"half": "H", "bfloat": "R", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}
_NARROW_FORMATS = {"half": "e", "float": "f", "bfloat": "f"}


@instruction_rule(stage=Stage.PARSER)
def inexact_float(context: InstructionContext) -> Iterator[Finding]:
    """A floating-point literal must have an exact value in its type. Later versions round it.

    Bad (-llvm=22):
        %0:_(s32) = G_FCONSTANT float 0.1
    Good:
        %0:_(s32) = G_FCONSTANT float 0x3FB99999A0000000
    """
    for index, operand in context.others:
        if isinstance(operand, model.FloatImmediate) and operand.literal.lstrip("+-")[:1].isdigit():
            if _is_exact(operand) or context.dialect.has("a float that its type cannot hold"):
                continue
            yield context.finding(f"{operand.literal} is not a value of type {operand.type}", index)


def _is_exact(operand: model.FloatImmediate) -> bool:
    literal, is_hexadecimal = operand.literal, operand.literal[1:2] in ("x", "X")
    if is_hexadecimal and literal[2] in _HEXADECIMAL_MARKS.values():
        return literal[2] == _HEXADECIMAL_MARKS.get(operand.type)
    if operand.type not in _NARROW_FORMATS:
        return operand.type == "double"
    try:
        value = (
            struct.unpack(">d", int(literal, 16).to_bytes(8))[0]
            if is_hexadecimal
            else float(literal)
        )
        packed = struct.pack(f">{_NARROW_FORMATS[operand.type]}", value)
    except OverflowError:
        return False
    if operand.type == "bfloat":
        packed = packed[:2] + bytes(2)
    return value != value or struct.unpack(f">{_NARROW_FORMATS[operand.type]}", packed) == (value,)
