"""Changes to the bodies of all targets. A name ends in `_up` or `_down` for the way it goes."""

import re

from mirtool.analysis import DataLayout
from mirtool.diagnostics import ParseError
from mirtool.migrate.draft import OPERAND, Draft, Untranslatable
from mirtool.migrate.header import add_function_key
from mirtool.model import Block, Function
from mirtool.model.names import quote
from mirtool.syntax import parse_type, tokenize

_ADDRESS_TAKEN = r"(?<=[( ,])address-taken\b"
_TAKEN_BY_MACHINE = "machine-block-address-taken"
_OPERAND_COMMENT = r" ?(?>/\*.*?\*/)"
_ORDERING = "(?:unordered|monotonic|acquire|release|acq_rel|seq_cst)"
_ACCESS = rf'(\b(?:load|store) (?:syncscope\("[^"]*"\) )?(?:{_ORDERING} )*)'


def exception_flags_up(draft: Draft) -> None:
    """The flag was turned round: to have none now means that an instruction may trap."""
    draft.rewrite(r"(?<![\w.%$@&-])fpexcept ", "")


def exception_flags_down(draft: Draft) -> None:
    draft.rewrite(r"(?<![\w.%$@&-])nofpexcept ", "")


def operand_comments_down(draft: Draft) -> None:
    """llc could not yet read `/* */`, so what stands in them moves to the end of the line."""
    for number in draft.code:
        tokens = tokenize(draft.edits[number])
        if notes := [token.text[2:-2].strip() for token in tokens if token.text.startswith("/*")]:
            draft.rewrite_line(number, _OPERAND_COMMENT, "")
            draft.edits[number] += f" ; {', '.join(notes)}"
    for number in draft.checks:
        draft.rewrite_line(number, _OPERAND_COMMENT, "")


def base_alignment_up(draft: Draft) -> None:
    """`align` used to be that of the base, even where the offset spoils it."""

    def translated(match: re.Match[str]) -> str:
        return f"{match[1]}basealign {match[3]}" if int(match[2]) % int(match[3]) else match[0]

    draft.rewrite(r"([-+] (\d{1,20}), )align ([1-9]\d{0,19})", translated)


def base_alignment_down(draft: Draft) -> None:
    draft.rewrite(r"(?:, align \d+)?, basealign ", ", align ")


def memory_types_up(draft: Draft) -> None:
    draft.rewrite(rf"{_ACCESS}([1-9]\d{{0,19}})\b", lambda m: f"{m[1]}(s{8 * int(m[2])})")


def memory_types_down(draft: Draft) -> None:
    def in_bytes(match: re.Match[str]) -> str:
        try:
            type = parse_type(match[2])
        except ParseError:
            raise Untranslatable(f"the size of '{match[2]}' is not known") from None
        if type.scalable:
            return f"{match[1]}unknown-size"
        bits = _pointer_size(draft, type.number) if type.kind == "p" else type.number
        return f"{match[1]}{(bits * (type.lanes or 1) + 7) // 8}"

    draft.rewrite(rf"{_ACCESS}\(([^()]*)\)", in_bytes)


def _pointer_size(draft: Draft, address_space: int) -> int:
    if subtarget := draft.selection.subtarget():
        return DataLayout(subtarget.data_layout).pointer_size(address_space)
    raise Untranslatable("a pointer's size depends on the target; give --mtriple")


def address_taken_up(draft: Draft) -> None:
    """One attribute became two: for a block whose address the IR takes, and for any other."""
    by_name: dict[str, str] = {}
    for function in draft.module.functions:
        for block in function.blocks:
            if "address-taken" in block.flags:
                attribute = _address_attribute(draft, function, block)
                draft.rewrite_line(block.line, _ADDRESS_TAKEN, attribute.replace("\\", r"\\"))
                if block.name is not None:
                    by_name[block.name] = attribute
    # llc renumbers blocks, so a CHECK line's block is known only by its name.
    draft.rewrite(
        rf"(\bbb\.\d+(?:\.(\S+))? \([^()]*?){_ADDRESS_TAKEN}",
        lambda match: match[1] + by_name.get(match[2], _TAKEN_BY_MACHINE),
    )


def _address_attribute(draft: Draft, function: Function, block: Block) -> str:
    ir = draft.selection.ir.function_for(function.name)
    name = block.name if block.name is not None else block.ir_block
    if ir and name is not None and name in ir.blocks and ir.blocks[name].address_taken:
        return f"ir-block-address-taken %ir-block.{quote(name)}"
    return _TAKEN_BY_MACHINE


def address_taken_down(draft: Draft) -> None:
    either = r'machine-block-address-taken|ir-block-address-taken %ir-block\.(?:"[^"]*"|[^\s,)]+)'
    draft.rewrite(rf"(?:{either})(?:, (?:{either}))?", "address-taken")


def instruction_references_up(draft: Draft) -> None:
    """`DBG_INSTR_REF` became a list of references, which its expression has to name."""

    def translated(match: re.Match[str]) -> str:
        elements = ", ".join(filter(None, ("DW_OP_LLVM_arg, 0", match[4].strip())))
        reference = f"dbg-instr-ref({match[1]}, {match[2]})"
        return f"DBG_INSTR_REF {match[3]}, !DIExpression({elements}), {reference}"

    users = {function.name: function for function, _ in draft.instructions("DBG_INSTR_REF")}
    for function in users.values():
        add_function_key(draft, function, "debugInstrRef: true")
    draft.rewrite(
        rf"DBG_INSTR_REF (\d+), (\d+), ({OPERAND}), !DIExpression\(([^()]*)\)", translated
    )


def instruction_references_down(draft: Draft) -> None:
    def translated(match: re.Match[str]) -> str:
        rest = match[2].removeprefix("DW_OP_LLVM_arg, 0").lstrip(", ")
        single = re.fullmatch(r", dbg-instr-ref\((\d+, \d+)\)", match[3])
        if not single or "DW_OP_LLVM_arg" in rest:
            raise Untranslatable(f"in LLVM {draft.goal}, a DBG_INSTR_REF refers to one value")
        return f"DBG_INSTR_REF {single[1]}, {match[1]}, !DIExpression({rest})"

    references = r"((?:, dbg-instr-ref\([^()]*\))+)"
    draft.rewrite(rf"DBG_INSTR_REF ({OPERAND}), !DIExpression\(([^()]*)\){references}", translated)


def convergent_intrinsics_up(draft: Draft) -> None:
    def translated(match: re.Match[str]) -> str:
        intrinsic = draft.selection.tables.find_intrinsic(match[2])
        return (
            "G_INTRINSIC_CONVERGENT" + match[1]
            if intrinsic and intrinsic.is_convergent
            else match[0]
        )

    draft.rewrite(r"\bG_INTRINSIC((?:_W_SIDE_EFFECTS)? intrinsic\(@([\w.]+)\))", translated)


def convergent_intrinsics_down(draft: Draft) -> None:
    draft.rewrite(r"\bG_INTRINSIC_CONVERGENT", "G_INTRINSIC")


def poison_down(draft: Draft) -> None:
    draft.rewrite(r"(`[^`]*) poison`", r"\1 undef`")


def comment_spacing_down(draft: Draft) -> None:
    """llc could not read a space after `*/`, though it printed one. So CHECK lines keep it."""
    for number in draft.code:
        draft.rewrite_line(number, rf"({_OPERAND_COMMENT}) +(?=\S)", r"\1")


def subreg_to_reg_up(draft: Draft) -> None:
    draft.rewrite(rf"\bSUBREG_TO_REG +-?\d+, *(?={OPERAND},)", "SUBREG_TO_REG ")


def subreg_to_reg_down(draft: Draft) -> None:
    draft.rewrite(r"\bSUBREG_TO_REG +(?![-\d\s])", "SUBREG_TO_REG 0, ")


def typed_registers_down(draft: Draft) -> None:
    """`i32`, `f32` and `bf16` were all scalars. `i32 7` is a constant, and stays."""
    draft.rewrite(r"(?:(?<=\()|(?<= x ))(?:i|f|bf)(\d+)(?=[)>])", r"s\1")
