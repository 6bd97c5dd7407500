"""The ELF relocations that llc writes for code without thread-local storage."""

from collections.abc import Callable
from typing import NamedTuple

from mirtool.semantics.domain.primitives import ones

Field = tuple[int, int, int]
"""A run of bits: where it starts in the value, its width, and where it starts in the place."""


class Relocation(NamedTuple):
    """How a value is worked out from a symbol's address and a place, and how it is written."""

    value: Callable[[int, int], int]
    size: int
    """The number of bytes at the place."""
    fields: tuple[Field, ...]
    uses_got: bool = False
    """Whether the address is that of the symbol's entry in the global offset table."""
    is_paired: bool = False
    """Whether the symbol labels another relocation, whose value this one takes."""
    is_added: bool = False
    """Whether the value adds to what the place holds."""

    def encode(self, old: int, value: int) -> int:
        value += old * self.is_added
        for start, width, position in self.fields:
            old = old & ~(ones(width) << position) | (value >> start & ones(width)) << position
        return old


def _absolute(address: int, place: int) -> int:
    return address


def _relative(address: int, place: int) -> int:
    return address - place


def _pages(address: int, place: int) -> int:
    return (address >> 12) - (place >> 12)


def _data(value: Callable[[int, int], int], size: int, **kind: bool) -> Relocation:
    return Relocation(value, size, ((0, 8 * size, 0),), **kind)


class _Split(Relocation):
    """RISC-V's upper 20 bits, which are rounded since the lower 12 are added with their sign."""

    def encode(self, old: int, value: int) -> int:
        return super().encode(old, value + 0x800 & ~0xFFF | value & 0xFFF)


_ADR = ((0, 2, 29), (2, 19, 5))
_UPPER, _I_TYPE, _S_TYPE = ((12, 20, 12),), ((0, 12, 20),), ((0, 5, 7), (5, 7, 25))
_C_BRANCH = ((8, 1, 12), (3, 2, 10), (6, 2, 5), (1, 2, 3), (5, 1, 2))
_C_JUMP = (
    (11, 1, 12),
    (4, 1, 11),
    (8, 2, 9),
    (10, 1, 8),
    (6, 1, 7),
    (7, 1, 6),
    (1, 3, 3),
    (5, 1, 2),
)
_IGNORED = Relocation(_absolute, 0, ())

RELOCATIONS: dict[str, dict[int, Relocation]] = {
    "EM_AARCH64": {
        257: _data(_absolute, 8),  # ABS64
        258: _data(_absolute, 4),  # ABS32
        260: _data(_relative, 8),  # PREL64
        **dict.fromkeys((261, 314), _data(_relative, 4)),  # PREL32, PLT32
        **{263 + n: Relocation(_absolute, 4, ((n // 2 * 16, 16, 5),)) for n in range(7)},  # MOVW
        **dict.fromkeys((273, 280), Relocation(_relative, 4, ((2, 19, 5),))),  # LD_PREL, CONDBR
        274: Relocation(_relative, 4, _ADR),  # ADR_PREL_LO21
        275: Relocation(_pages, 4, _ADR),  # ADR_PREL_PG_HI21
        **{  # ADD_ABS_LO12_NC, and LDST8 to LDST128
            number: Relocation(_absolute, 4, ((scale, 12 - scale, 10),))
            for number, scale in {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}.items()
        },
        **dict.fromkeys((282, 283), Relocation(_relative, 4, ((2, 26, 0),))),  # JUMP26, CALL26
        311: Relocation(_pages, 4, _ADR, uses_got=True),  # ADR_GOT_PAGE
        312: Relocation(_absolute, 4, ((3, 9, 10),), uses_got=True),  # LD64_GOT_LO12_NC
    },
    "EM_X86_64": {
        1: _data(_absolute, 8),  # 64
        **dict.fromkeys((2, 4), _data(_relative, 4)),  # PC32, PLT32
        **dict.fromkeys((9, 41, 42), _data(_relative, 4, uses_got=True)),  # GOTPCREL and its kin
        **dict.fromkeys((10, 11), _data(_absolute, 4)),  # 32, 32S
        24: _data(_relative, 8),  # PC64
    },
    "EM_RISCV": {
        1: _data(_absolute, 4),  # 32
        2: _data(_absolute, 8),  # 64
        16: Relocation(_relative, 4, ((12, 1, 31), (5, 6, 25), (1, 4, 8), (11, 1, 7))),  # BRANCH
        17: Relocation(_relative, 4, ((20, 1, 31), (1, 10, 21), (11, 1, 20), (12, 8, 12))),  # JAL
        **dict.fromkeys((18, 19), _Split(_relative, 8, (*_UPPER, (0, 12, 52)))),  # CALL, CALL_PLT
        20: _Split(_relative, 4, _UPPER, uses_got=True),  # GOT_HI20
        23: _Split(_relative, 4, _UPPER),  # PCREL_HI20
        24: Relocation(_absolute, 4, _I_TYPE, is_paired=True),  # PCREL_LO12_I
        25: Relocation(_absolute, 4, _S_TYPE, is_paired=True),  # PCREL_LO12_S
        26: _Split(_absolute, 4, _UPPER),  # HI20
        27: Relocation(_absolute, 4, _I_TYPE),  # LO12_I
        28: Relocation(_absolute, 4, _S_TYPE),  # LO12_S
        35: _data(_absolute, 4, is_added=True),  # ADD32
        39: _data(lambda address, place: -address, 4, is_added=True),  # SUB32
        **dict.fromkeys((43, 51), _IGNORED),  # ALIGN, RELAX
        44: Relocation(_relative, 2, _C_BRANCH),  # RVC_BRANCH
        45: Relocation(_relative, 2, _C_JUMP),  # RVC_JUMP
        **dict.fromkeys((57, 59), _data(_relative, 4)),  # 32_PCREL, PLT32
    },
}
"""By the object's machine and the relocation's number."""
