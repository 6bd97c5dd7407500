"""How ordinary code for Mips is written."""

from mirtool.backends.idioms import Idioms
from mirtool.backends.mips.rules import BIT_FIELDS
from mirtool.target import Opcode


class MipsIdioms(Idioms):
    call = "JAL"
    returns = "RetRA"

    def suits(self, opcode: Opcode) -> bool:
        """The position and the size of a bit field constrain each other."""
        return opcode.name not in BIT_FIELDS
