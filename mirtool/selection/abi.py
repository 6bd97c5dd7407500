"""The values of `-target-abi` that change the pointer size. The tables know them as triples."""

import re

_MIPS_TRIPLES = {
    "o32": "mips{}-unknown-linux-gnu",
    "n32": "mips64{}-unknown-linux-gnuabin32",
    "n64": "mips64{}-unknown-linux-gnuabi64",
}


def triple_with_abi(triple: str, abi: str) -> str:
    """A variant of `triple` whose default ABI is `abi`."""
    found = re.match(r"mips(?:64)?(el)?(?:-|$)", triple)
    return _MIPS_TRIPLES[abi].format(found[1] or "") if found and abi in _MIPS_TRIPLES else triple
