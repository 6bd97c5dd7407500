"""Translations of a body. `_up` goes to the newer version, and `_down` to the older."""

import re
from typing import get_args

from mirtool.diagnostics import ParseError
from mirtool.dialect.forms import FORMS
from mirtool.ir import DataLayout, floats
from mirtool.lit.regexes import OPERAND
from mirtool.migrate.header import add_function_key
from mirtool.migrate.migration import Migration
from mirtool.model import Block, Function
from mirtool.model.body import INSTRUCTION_FLAGS
from mirtool.model.memory import Ordering
from mirtool.model.names import quote
from mirtool.rewrite.changes import DropOperand, InsertOperand
from mirtool.rewrite.instruction_text import InstructionText
from mirtool.rewrite.lit_file import Untranslatable
from mirtool.rewrite.masks import PART, WILDCARD
from mirtool.rewrite.operands import change_operands
from mirtool.syntax import parse_type, tokenize

_ADDRESS_TAKEN = r"(?<=[( ,])address-taken\b"
_TAKEN_BY_MACHINE = "machine-block-address-taken"
_OPERAND_COMMENT = r" ?(?>/\*.*?\*/)"
_ORDERING = f"(?:{'|'.join(get_args(Ordering))})"
_ACCESS = rf'(\b(?:load|store) (?:syncscope\("[^"]*"\) )?(?:{_ORDERING} )*)'


def drop_foreign_flags(test: Migration) -> None:
    """Drop the instruction flags that the goal lacks. The code is valid without any of them."""
    source, goal = test.source.dialect, test.goal.dialect
    gone = [
        flag for flag in INSTRUCTION_FLAGS if flag in FORMS and source.has(flag) > goal.has(flag)
    ]
    if gone:
        test.substitute(rf"(?<![\w.%$@&-])(?:{'|'.join(gone)}) ", "")


def plt_flag_up(test: Migration) -> None:
    test.substitute(r"(?<=target-flags\()riscv-plt\b", "riscv-call")


def operand_comments_down(test: Migration) -> None:
    """Older llc cannot read `/* */`, so such comments move behind a `;` at the line's end."""
    for number in test.code:
        tokens = tokenize(test.edits[number])
        if notes := [token.text[2:-2].strip() for token in tokens if token.text.startswith("/*")]:
            test.substitute_in(number, _OPERAND_COMMENT, "")
            test.edits[number] += f" ; {', '.join(notes)}"
    for number in test.checks:
        test.substitute_in(number, _OPERAND_COMMENT, "")


def base_alignment_up(test: Migration) -> None:
    """`align` used to mean the base's alignment, even where the offset is not a multiple of it."""

    def translated(match: re.Match[str]) -> str:
        return f"{match[1]}basealign {match[3]}" if int(match[2]) % int(match[3]) else match[0]

    test.substitute(r"([-+] (\d{1,20}), )align ([1-9]\d{0,19})", translated)


def base_alignment_down(test: Migration) -> None:
    test.substitute(r"(?:, align \d+)?, basealign ", ", align ")


def memory_types_up(test: Migration) -> None:
    test.substitute(rf"{_ACCESS}([1-9]\d{{0,19}})\b", lambda m: f"{m[1]}(s{8 * int(m[2])})")


def memory_types_down(test: Migration) -> None:
    def in_bytes(match: re.Match[str]) -> str:
        try:
            type = parse_type(match[2])
        except ParseError:
            raise Untranslatable(f"the size of '{match[2]}' is not known") from None
        if type.scalable:
            return f"{match[1]}unknown-size"
        bits = _pointer_size(test, type.number) if type.kind == "p" else type.number
        return f"{match[1]}{(bits * (type.lanes or 1) + 7) // 8}"

    test.substitute(rf"{_ACCESS}\(([^()]*)\)", in_bytes)


def _pointer_size(test: Migration, address_space: int) -> int:
    if subtarget := test.selection.subtarget():
        return DataLayout(subtarget.data_layout).pointer_size(address_space)
    raise Untranslatable("a pointer's size depends on the target; give --mtriple")


def address_taken_up(test: Migration) -> None:
    """`address-taken` became two attributes, one of them for an address that the IR takes."""
    by_name: dict[str, str] = {}
    for function in test.module.functions:
        for block in function.blocks:
            if "address-taken" in block.flags:
                attribute = _address_attribute(test, function, block)
                test.substitute_in(block.line, _ADDRESS_TAKEN, attribute.replace("\\", r"\\"))
                if block.name is not None:
                    by_name[block.name] = attribute
    # llc renumbers blocks, so a CHECK line's block is known only by its name.
    test.substitute(
        rf"(\bbb\.\d+(?:\.(\S+))? \([^()]*?){_ADDRESS_TAKEN}",
        lambda match: match[1] + by_name.get(match[2], _TAKEN_BY_MACHINE),
    )


def _address_attribute(test: Migration, function: Function, block: Block) -> str:
    ir = test.selection.ir.function_for(function.name)
    name = block.name if block.name is not None else block.ir_block
    if ir and name is not None and name in ir.blocks and ir.blocks[name].address_taken:
        return f"ir-block-address-taken %ir-block.{quote(name)}"
    return _TAKEN_BY_MACHINE


def address_taken_down(test: Migration) -> None:
    either = r'machine-block-address-taken|ir-block-address-taken %ir-block\.(?:"[^"]*"|[^\s,)]+)'
    test.substitute(rf"(?:{either})(?:, (?:{either}))?", "address-taken")


def instruction_references_up(test: Migration) -> None:
    """`DBG_INSTR_REF` became a list of references, which its expression has to name."""

    def translated(match: re.Match[str]) -> str:
        elements = ", ".join(filter(None, ("DW_OP_LLVM_arg, 0", match[4].strip())))
        reference = f"dbg-instr-ref({match[1]}, {match[2]})"
        return f"DBG_INSTR_REF {match[3]}, !DIExpression({elements}), {reference}"

    users = {function.name: function for function, _ in test.instructions("DBG_INSTR_REF")}
    for function in users.values():
        add_function_key(test, function, "debugInstrRef: true")
    test.substitute(
        rf"DBG_INSTR_REF (\d+), (\d+), ({OPERAND}), !DIExpression\(([^()]*)\)", translated
    )


def instruction_references_down(test: Migration) -> None:
    def translated(match: re.Match[str]) -> str:
        rest = match[2].removeprefix("DW_OP_LLVM_arg, 0").lstrip(", ")
        single = re.fullmatch(r", dbg-instr-ref\((\d+, \d+)\)", match[3])
        if not single or "DW_OP_LLVM_arg" in rest:
            raise Untranslatable(f"in {test.goal}, a DBG_INSTR_REF refers to one value")
        return f"DBG_INSTR_REF {single[1]}, {match[1]}, !DIExpression({rest})"

    references = r"((?:, dbg-instr-ref\([^()]*\))+)"
    test.substitute(
        rf"DBG_INSTR_REF ({OPERAND}), !DIExpression\(([^()]*)\){references}", translated
    )


def convergent_intrinsics_up(test: Migration) -> None:
    def translated(match: re.Match[str]) -> str:
        intrinsic = test.selection.tables.find_intrinsic(match[2])
        is_convergent = intrinsic and intrinsic.is_convergent
        return f"G_INTRINSIC_CONVERGENT{match[1]}" if is_convergent else match[0]

    test.substitute(r"\bG_INTRINSIC((?:_W_SIDE_EFFECTS)? intrinsic\(@([\w.]+)\))", translated)


def convergent_intrinsics_down(test: Migration) -> None:
    test.substitute(r"\bG_INTRINSIC_CONVERGENT", "G_INTRINSIC")


def poison_down(test: Migration) -> None:
    test.substitute(r"(`[^`]*) poison`", r"\1 undef`")


def comment_spacing_down(test: Migration) -> None:
    """Older llc prints a space after `*/` but cannot read it, so only the code loses it."""
    for number in test.code:
        test.substitute_in(number, rf"({_OPERAND_COMMENT}) +(?=\S)", r"\1")


def subreg_to_reg_up(test: Migration) -> None:
    change_operands(test, DropOperand("SUBREG_TO_REG", 1), _starts_with_immediate)


def subreg_to_reg_down(test: Migration) -> None:
    change = InsertOperand("SUBREG_TO_REG", 1, "0")
    change_operands(test, change, lambda each: not _starts_with_immediate(each))


def _starts_with_immediate(instruction: InstructionText) -> bool:
    """Whether the first use is a number. If a pattern hides it, the count of operands decides."""
    first = instruction.operands[0].text if instruction.operands else ""
    if first.startswith((PART, WILDCARD)):
        return instruction.explicit_count - len(instruction.defs) > 2
    return first.lstrip("-")[:1].isdigit()


def floats_down(test: Migration) -> None:
    """Write floating-point literals in hexadecimal, which every version reads."""

    def translated(match: re.Match[str]) -> str:
        type, literal = match[1], match[2]
        if literal.lstrip("-")[:1].isdigit() and not floats.needs_conversion(type, literal):
            return match[0]
        return f"{type} {floats.in_hexadecimal(type, literal) or literal}"

    pattern = rf"\b(half|bfloat|float|double|fp128|x86_fp80) ({floats.LITERAL})"
    test.substitute(pattern, translated)
    for number in test.header:
        if "value:" in test.edits[number]:
            test.substitute_in(number, pattern, translated)
