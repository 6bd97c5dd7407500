"""What the back ends' rows of the dialect table share."""

from mirtool.dialect.feature import Feature

BAD_CODE = "Bad machine code"
"""The words with which llc's verifier refuses any sample."""


def reading_undefined(register: str, signature: str = "void @f()", header: str = "") -> str:
    """A sample that reads a register without defining it, which is valid only if it is reserved."""
    return (
        f"--- |\n  define {signature} {{ unreachable }}\n...\n---\nname: f\n"
        f"tracksRegLiveness: true\n{header}\nbody: |\n  bb.0:\n    KILL implicit ${register}\n"
    )


FEATURES = {
    "naked functions have no frame": Feature(
        reading_undefined("rbp", "void @f() naked", "hasEHFunclets: true"),
        "-mtriple=x86_64",
        "Using an undefined physical register",
        since=20,
    ),
}
