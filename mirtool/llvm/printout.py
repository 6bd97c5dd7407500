"""The MIR that llc prints, cut into its documents without being parsed."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

_FUNCTION_START = re.compile(r"\n---[ \t]*$", re.MULTILINE)
_NAME = re.compile(r"---\nname: +'?(.*?)'?\n")
_ADDRESS = re.compile(r"<0x[0-9a-f]+>")


@dataclass(frozen=True)
class Printout:
    """The text of a module, as the document of its IR and that of each function."""

    ir: str
    functions: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        starts = (match.start() for match in _FUNCTION_START.finditer(f"\n{text}"))
        ir, *functions = (text[start:end] for start, end in pairwise((0, *starts, len(text))))
        return cls(ir, tuple(functions))

    @property
    def text(self) -> str:
        return "".join((self.ir, *self.functions))

    @cached_property
    def comparable(self) -> "Printout":
        """The same printout `without_addresses`."""
        return Printout(without_addresses(self.ir), tuple(map(without_addresses, self.functions)))

    @cached_property
    def by_name(self) -> dict[str, str]:
        """The text of each function, under its `name_in`."""
        return {name_in(each): each for each in self.functions}


def without_addresses(text: str) -> str:
    """The text with zero for the addresses of metadata nodes, which differ from call to call."""
    return _ADDRESS.sub("<0x0>", text)


def name_in(text: str) -> str:
    """The name of a function that llc printed. YAML's escapes stay in it."""
    found = _NAME.match(text)
    return found[1] if found else ""
