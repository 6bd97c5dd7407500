"""The values of `-target-abi` that change the size of a pointer. The tables go by triples."""

import re

_MIPS_TRIPLES = {
    "o32": "mips{}-unknown-linux-gnu",
    "n32": "mips64{}-unknown-linux-gnuabin32",
    "n64": "mips64{}-unknown-linux-gnuabi64",
}


def triple_with_abi(triple: str, abi: str) -> str:
    """The triple that has an ABI by default, and is otherwise like the given one."""
    found = re.match(r"mips(?:64)?(el)?(?:-|$)", triple)
    return _MIPS_TRIPLES[abi].format(found[1] or "") if found and abi in _MIPS_TRIPLES else triple
