"""How ordinary code for Mips is written."""

import re

from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode


class MipsIdioms(Idioms):
    call = "JAL"
    returns = "RetRA"

    def suits(self, opcode: Opcode) -> bool:
        """The position and the size of a bit field constrain each other."""
        return not re.fullmatch("D?(EXT|INS)(M|U|_MM)?", opcode.name)
