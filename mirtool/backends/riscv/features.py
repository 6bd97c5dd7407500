"""What llc checks or reserves for RISC-V in some versions and not in others."""

from mirtool.dialect.feature import BAD_CODE, FeatureRow

_RISCV = "-mtriple=riscv64 -mattr=+v"

FEATURES = {
    "RISC-V refuses a register as an immediate": FeatureRow(
        "$x10 = ADDI $x11, $x12", _RISCV, BAD_CODE, since=20
    ),
    "RISC-V checks symbols": FeatureRow("$x10 = SLLI $x11, &a", _RISCV, BAD_CODE, since=22),
    "RISC-V checks fixed-point rounding modes": FeatureRow(
        "$v8 = PseudoVAADD_VV_M1 $v8, $v9, $v10, 4, 4, 5, 0", _RISCV, BAD_CODE, since=20
    ),
    "RISC-V checks vector lengths": FeatureRow(
        "$v8 = PseudoVADD_VV_M1 $v8, $v9, $v10, 32, 5, 0", _RISCV, BAD_CODE, since=22
    ),
    "RISC-V allows elements of 1024 bits": FeatureRow(
        "$v8 = PseudoVADD_VV_M1 $v8, $v9, $v10, 4, 10, 0", _RISCV, until=18
    ),
    "RISC-V checks that $frm is read": FeatureRow(
        "$v8 = PseudoVFNCVT_F_X_W_M1_E32 $v8, $v10m2, 7, 4, 5, 0", _RISCV, "read FRM", since=19
    ),
}
