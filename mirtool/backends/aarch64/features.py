"""What llc checks or reserves for AArch64 in some versions and not in others."""

from mirtool.backends.frame import reading_undefined
from mirtool.dialect.feature import BAD_CODE, FeatureRow

_AARCH64 = "-mtriple=aarch64"

FEATURES = {
    "AArch64 reserves an unused frame pointer": FeatureRow(
        reading_undefined("fp", header="frameInfo: {maxCallFrameSize: 0}"),
        "-mtriple=aarch64-windows",
        since=21,
    ),
    "AArch64 checks offsets": FeatureRow("$x0 = LDRXui $x1, -1", _AARCH64, BAD_CODE, since=20),
    "AArch64 checks multi-vector offsets": FeatureRow(
        "ST1W_2Z_IMM $z0_z1, $pn9, $x0, 8", _AARCH64, BAD_CODE, since=23
    ),
    "AArch64 checks typed immediates": FeatureRow(
        "$d0 = MOVIv2s_msl 1, 8", _AARCH64, BAD_CODE, since=22
    ),
}
