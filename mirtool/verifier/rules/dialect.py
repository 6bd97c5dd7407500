"""Rules about which LLVM version can read what. The parser takes the syntax of them all."""

import struct
from collections.abc import Iterator
from operator import attrgetter

from mirtool import model
from mirtool.model import LowLevelType, MemoryOperand, Operand
from mirtool.model.mapping import NEXT_LLVM
from mirtool.model.names import quote_symbol
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Has, Stage, function_rule, instruction_rule
from mirtool.syntax.keywords import ATTACHMENTS

_ATTACHED = attrgetter(*ATTACHMENTS.values())
_NEVER = NEXT_LLVM + 1
_SINCE = {
    **dict.fromkeys(("nuw", "nsw", "exact", "pre-instr-symbol", "post-instr-symbol"), 8),
    "fpexcept": 9,
    **dict.fromkeys(("nofpexcept", "heap-alloc-marker", "shuffle-mask"), 10),
    **dict.fromkeys(("ehfunclet-entry", "bbsections"), 11),
    **dict.fromkeys(("debug-instr-number", "basealign"), 12),
    **dict.fromkeys(("a type as a memory operand's size", "llvm_def_aspace_cfa"), 13),
    "inlineasm-br-indirect-target": 14,
    **dict.fromkeys(("pcsections", "cfi-type", "debug-instr-ref", "bb_id"), 16),
    **dict.fromkeys(("machine-block-address-taken", "ir-block-address-taken"), 16),
    **dict.fromkeys(("unpredictable", "noconvergent"), 17),
    **dict.fromkeys(("a scalable type", "call-frame-size"), 18),
    **dict.fromkeys(("nneg", "disjoint"), 19),
    **dict.fromkeys(("nusw", "samesign", "negate_ra_sign_state_with_pc"), 20),
    "a pointer that is poison": 20,
    **dict.fromkeys(("inbounds", "deactivation-symbol", "lane-mask", "ehscope-entry"), 22),
    "!noalias.addrspace": 22,
    **dict.fromkeys(
        (
            *(
                "lr-split",
                "mmra",
                "asm-flags",
                "asm-group",
                "!mem.cache_hint",
            ),
            *("set_ra_state", "llvm_register_pair", "llvm_vector_registers"),
            *("llvm_vector_offset", "llvm_vector_register_mask", "a CFI offset beyond 32 bits"),
            *("label-must-be-emitted", "cleanup-funclet-entry", "ehcont-target"),
            *("max-bytes-for-alignment", "a name in quotes", "a type with i, f or bf"),
            *("a float written as a word or as f0x bits",),
        ),
        NEXT_LLVM,
    ),
    **dict.fromkeys(("nomerge", "a type after a tie"), _NEVER),
}
"""The first version that reads each piece of syntax, by its keyword or an operand's `kind`."""
_UNTIL = {"fpexcept": 9, "address-taken": 15, "a shuffle mask of one element": 21}


def version_problem(llvm: int, since: int = 0, until: int = NEXT_LLVM) -> str | None:
    """Why a version cannot read what those from `since` to `until` can, if it cannot."""
    if since >= _NEVER:
        return "is printed by llc, but no version reads it"
    if llvm < since:
        needed = "LLVM's main branch" if since == NEXT_LLVM else f"LLVM {since}"
        return f"needs {needed} (--llvm {since}), and this is LLVM {llvm}"
    if min(llvm, NEXT_LLVM) > until:
        return f"was last read by LLVM {until}, and this is LLVM {llvm}; try 'mirtool migrate'"
    return None


def _problem(feature: str, llvm: int) -> str | None:
    if feature not in _SINCE and feature not in _UNTIL:
        return None
    problem = version_problem(llvm, _SINCE.get(feature, 0), _UNTIL.get(feature, NEXT_LLVM))
    return problem and f"{feature if ' ' in feature else repr(feature)} {problem}"


@instruction_rule(stage=Stage.NAMES, separable=True)
def unsupported_syntax(context: InstructionContext) -> Iterator[Finding]:
    """The instruction is written for another version of LLVM. `--llvm` says which one is meant.

    Bad (-llvm=19):
        %0:_(s1) = samesign G_IMPLICIT_DEF
    Good (-llvm=21):
        %0:_(s1) = samesign G_IMPLICIT_DEF
    """
    instruction, llvm = context.instruction, context.function.llvm
    features = list(instruction.flags)
    if (attached := _ATTACHED(instruction)).count(None) < len(attached):
        features += (
            word for word, value in zip(ATTACHMENTS, attached, strict=True) if value is not None
        )
    for memory in instruction.memory:
        features += _memory_features(memory)
    for feature in features:
        if problem := _problem(feature, llvm):
            yield Finding(problem, instruction, text=feature)
            return
    for index, operand in enumerate(context.operands):
        if (type(operand) is model.Register and not operand.type) or type(
            operand
        ) is model.Immediate:
            continue
        for feature in _operand_features(operand):
            if problem := _problem(feature, llvm):
                yield context.finding(problem, index)
                return


@instruction_rule(stage=Stage.PARSER, until=19)
def comment_before_memory_operand(context: InstructionContext) -> Iterator[Finding]:
    """Up to LLVM 19, llc prints a space between an operand's comment and `::`, and cannot read it.

    Bad (-llvm=19):
        $x0 = LDRXui $x1, 0 /* first */ :: (load (s64))
    Good:
        $x0 = LDRXui $x1, 0 :: (load (s64))
    """
    instruction, source = context.instruction, context.function.function.source
    if instruction.memory and source and "*/ ::" in source.line(instruction.line):
        yield Finding("this LLVM cannot read a space after '*/'", instruction, text="*/ ::")


def _type_features(low_level_type: LowLevelType) -> Iterator[str]:
    if low_level_type.kind not in ("s", "p"):
        yield "a type with i, f or bf"
    if low_level_type.scalable:
        yield "a scalable type"


def _memory_features(memory: MemoryOperand) -> Iterator[str]:
    if isinstance(memory.size, LowLevelType):
        yield "a type as a memory operand's size"
        yield from _type_features(memory.size)
    if memory.pointer == model.IRConstant("ptr poison"):
        yield "a pointer that is poison"
    if memory.base_align is not None:
        yield "basealign"
    if memory.noalias_addrspace is not None:
        yield "!noalias.addrspace"
    if memory.cache_hint is not None:
        yield "!mem.cache_hint"


def _operand_features(operand: Operand) -> Iterator[str]:
    match operand:
        case model.Register(type=LowLevelType() as low_level_type):
            yield from _type_features(low_level_type)
            if operand.tied_def is not None:
                yield "a type after a tie"
        case model.FloatImmediate(literal=literal) if not literal.lstrip("-")[:1].isdigit():
            yield "a float written as a word or as f0x bits"
        case model.CFIDirective(directive, arguments):
            yield directive
            if any(isinstance(each, int) and not -(2**31) <= each < 2**31 for each in arguments):
                yield "a CFI offset beyond 32 bits"
        case model.ShuffleMask(elements) if len(elements) == 1:
            yield "a shuffle mask of one element"
        case _:
            yield operand.kind


@function_rule(Has.LABELS, "frame_info", stage=Stage.PARSER, needs_whole_body=False)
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
    if frame := context.function.frame_info:
        for key, point in (("savePoint", frame.save_point), ("restorePoint", frame.restore_point)):
            is_list = isinstance(point, list)
            problem = version_problem(context.llvm, *((22,) if is_list else (0, 21)))
            if point is not None and problem:
                yield Finding(f"'{key}' as {'a list' if is_list else 'text'} {problem}", frame, key)
    for block in context.blocks:
        valued = {
            "ir-block-address-taken": block.ir_block_address_taken,
            "max-bytes-for-alignment": block.max_bytes_for_alignment,
            "bbsections": block.section,
            "bb_id": block.bb_id,
            "call-frame-size": block.call_frame_size,
            "a name in quotes": block.name
            if block.name and quote_symbol(block.name) != block.name
            else None,
        }
        for feature in (*block.flags, *(word for word in valued if valued[word] is not None)):
            if problem := _problem(feature, context.llvm):
                yield Finding(problem, block, text=feature)
                break


_HEXADECIMAL_MARKS = {"half": "H", "bfloat": "R", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}
_NARROW_FORMATS = {"half": "e", "float": "f", "bfloat": "f"}


@instruction_rule(stage=Stage.PARSER, until=22, separable=True)
def inexact_float(context: InstructionContext) -> Iterator[Finding]:
    """A floating-point literal must have an exact value in its type, as in LLVM IR.

    Bad:
        %0:_(s32) = G_FCONSTANT float 0.1
    Good:
        %0:_(s32) = G_FCONSTANT float 0x3FB99999A0000000
    """
    for index, operand in enumerate(context.operands):
        if isinstance(operand, model.FloatImmediate) and not _is_exact(operand):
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
