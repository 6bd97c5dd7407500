"""TableGen's `dag` values, read from the text that TableGen prints for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from mirtool.diagnostics import MirtoolError

_TOKEN = re.compile(r'[()]|:\$?[^\s(),:]+|\{[^}]*\}|"[^"]*"|[^\s(),:]+')
UNSET = "?"


@dataclass(frozen=True, slots=True)
class Dag:
    """`(add GPR:$a, 1)`, or one of its leaves."""

    head: str | int
    """The operator; of a leaf, its record's name, its number, or `UNSET`."""
    args: tuple["Dag", ...] | None = None
    """The arguments of an operator; None for a leaf."""
    name: str = ""

    @property
    def children(self) -> tuple["Dag", ...]:
        """The arguments; a leaf has none."""
        return self.args or ()

    def walk(self) -> Iterator["Dag"]:
        """Itself and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def __str__(self) -> str:
        text = str(self.head)
        if self.args is not None:
            text = f"({text} {', '.join(map(str, self.args))})" if self.args else f"({text})"
        return f"{text}:${self.name}" if self.name else text


@lru_cache(maxsize=4096)
def parse_dag(text: str) -> Dag:
    """The value that TableGen prints as `text`."""
    levels: list[list[Dag]] = [[]]
    try:
        for token in _TOKEN.findall(text):
            if token == "(":
                levels.append([])
            elif token == ")":
                operator, *args = levels.pop()
                levels[-1].append(Dag(operator.head, tuple(args), operator.name))
            elif token[0] == ":":
                levels[-1][-1] = replace(levels[-1][-1], name=token.lstrip(":$"))
            else:
                levels[-1].append(Dag(_leaf(token)))
        ((dag,),) = levels
    except (IndexError, ValueError):
        raise MirtoolError(f"cannot read the TableGen value {text}") from None
    return dag


def _leaf(token: str) -> str | int:
    if token[0] == "{":  # Bits, the highest first.
        return int("".join(re.findall("[01]", token)) or "0", 2)
    return int(token) if token.removeprefix("-").isdecimal() else token
