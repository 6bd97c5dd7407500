"""Lower RISC-V's `orc.b` for processors without Zbb, where GlobalISel cannot select it.

mirtool run examples/orc_b.ll --global-isel --plugin examples/lower_orc_b.py -o -
"""

from mirtool.edit import Builder
from mirtool.model import Instruction, Register
from mirtool.pipeline import Legality, intrinsic_legalizer, intrinsic_name


@intrinsic_legalizer
def lower_orc_b(instruction: Instruction, builder: Builder) -> Legality:
    """`orc.b` turns each byte that is not 0 into 0xff."""
    if intrinsic_name(instruction) != "llvm.riscv.orc.b":
        return Legality.ALREADY_LEGAL
    (result,), (word,) = instruction.defs, instruction.uses
    type = builder.editor.type_of(result.name)
    if type is None or not type.is_scalar or type.number % 8:
        return Legality.UNABLE

    def in_each_byte(byte: int) -> Register:
        return builder.constant(type, int.from_bytes(bytes([byte]) * (type.number // 8)))

    # Adding 0x7f to a byte's low seven bits carries into its top bit if any of them is set.
    low_bits = in_each_byte(0x7F)
    carried = builder.value("G_ADD", type, builder.value("G_AND", type, word, low_bits), low_bits)
    tops = builder.value(
        "G_AND", type, builder.value("G_OR", type, carried, word), in_each_byte(0x80)
    )
    # Each such byte becomes 1, and then 0x100 - 1.
    ones = builder.value("G_LSHR", type, tops, builder.constant(type, 7))
    shifted = builder.value("G_SHL", type, ones, builder.constant(type, 8))
    builder.editor.erase(instruction)
    builder.value("G_SUB", result, shifted, ones)
    return Legality.LEGALIZED
