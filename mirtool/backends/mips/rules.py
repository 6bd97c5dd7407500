"""The rules of Mips."""

from collections.abc import Iterator

from mirtool.backends.base import subtarget_of
from mirtool.backends.ranges import check_range, in_words
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule

_LOW, _HIGH = range(32), range(32, 64)
_SHORT, _LONG = range(1, 33), range(33, 65)
BIT_FIELDS = {
    **dict.fromkeys(("EXT", "EXT_MM", "INS", "INS_MM", "DINS"), (_LOW, _SHORT, _SHORT)),
    "DINSM": (_LOW, range(2, 65), _LONG),
    "DINSU": (_HIGH, _SHORT, _LONG),
    "DEXT": (_LOW, _SHORT, range(1, 64)),
    "DEXTM": (_LOW, _LONG, _LONG),
    "DEXTU": (_HIGH, _SHORT, _LONG),
}
"""By opcode: the positions of a bit field, its sizes, and the sums of the two."""
_UNGUARDED = ("JR", "JR64", "JALR", "JALR64", "JALRPseudo", "TAILCALLREG", "PseudoIndirectBranch")


@instruction_rule(*BIT_FIELDS, target="Mips")
def mips_bit_field(context: InstructionContext) -> Iterator[Finding]:
    """The field that is inserted or extracted lies in the part of the register that the opcode
    reaches. Of the 64-bit opcodes, those in M take long fields and those in U high ones.

    Bad (-mtriple=mips -mcpu=mips32r2):
        $v0 = EXT $a0, 28, 8
    Good:
        $v0 = EXT $a0, 24, 8
    """
    positions, sizes, ends = BIT_FIELDS[context.opcode]
    position, size = context.immediate(2), context.immediate(3)
    if position is None or size is None:
        message = f"the position and the size of {context.opcode} are numbers"
        yield context.finding(message, 2 if position is None else 3)
    elif position not in positions:
        yield from check_range(context, 2, "the position", positions)
    elif size not in sizes:
        yield from check_range(context, 3, "the size", sizes)
    elif position + size not in ends:
        message = f"the position and the size of {context.opcode} must add up to {in_words(ends)}"
        yield context.finding(f"{message}, not {position + size}", 3)


@instruction_rule(*_UNGUARDED, target="Mips")
def mips_unguarded_jump(context: InstructionContext) -> Iterator[Finding]:
    """With `+use-indirect-jump-hazard`, an indirect jump or call has a hazard barrier.

    Bad (-mtriple=mips -mcpu=mips32r2 -mattr=+use-indirect-jump-hazard):
        JR $t9
    Good:
        JR_HB $t9
    """
    if subtarget_of(context).has("use-indirect-jump-hazard"):
        advice = "use its form with a hazard barrier, such as JR_HB or JALR_HB"
        yield context.finding(f"+use-indirect-jump-hazard forbids {context.opcode}; {advice}")
