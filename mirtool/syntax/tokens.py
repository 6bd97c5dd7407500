"""The tokens of one line of a body, and the cursor with which the parsers walk over them."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from mirtool.diagnostics import Diagnostic, Severity, did_you_mean

T = TypeVar("T")

_NAME = r'(?:"[^"]*"|[-\w.$]*)'
_TOKEN = re.compile(
    rf"""
      %?bb\.\d+(?:\.{_NAME})? | %stack\.\d+(?:\.{_NAME})?
    | %(?:fixed-stack|const|jump-table|ir|ir-block)\.\d+
    | %(?:subreg|ir|ir-block)\.{_NAME}
    | %\d+ | %[-\w$]+ | \$[-\w$]*
    | f0x[0-9a-fA-F]+ | [-+]?[qs]?nan\(0x[0-9a-fA-F]+\) | [-+](?:inf|qnan)\b
    | [A-Za-z_][-\w.$]*
    | 0[xX][HKLMR]?[0-9a-fA-F]+ | -?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?
    | @\d+ | [@&]{_NAME}
    | <mcsymbol\ {_NAME}>
    | !\d+ | ![-\w.$]+
    | \.[-\w.$]+
    | "[^"]*" | `[^`]*`
    | /\*.*?(?:\*/|$) | ;.*
    | :: | [^ \t\r]
    """,
    re.VERBOSE | re.ASCII,
)
_DECIMAL = re.compile(r"-?[0-9]{1,4000}")
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]+")

END = ""
"""The token after the last one."""


class Token(NamedTuple):
    """A token of a line, comments included. `start` counts from 0."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(line: str) -> list[Token]:
    """Split one line of a body. A character that starts no token is a token of its own."""
    return [Token(match[0], match.start()) for match in _TOKEN.finditer(line)]


def is_comment(token: str) -> bool:
    return token.startswith(";") or (token.startswith("/*") and token.endswith("*/", 2))


def is_word(token: str) -> bool:
    return token[:1].isascii() and (token[:1].isalpha() or token[:1] == "_")


def is_decimal(token: str) -> bool:
    return _DECIMAL.fullmatch(token) is not None


class Mistake(Exception):
    """A line does not follow the grammar. `index` is the token at fault, not counting comments."""

    def __init__(self, message: str, index: int) -> None:
        self.message = message
        self.index = index

    def diagnostic(self, line: str, number: int) -> Diagnostic:
        """The mistake, placed in the text of its line."""
        tokens = [token for token in tokenize(line) if not is_comment(token.text)]
        tokens.append(Token(" ", tokens[-1].end if tokens else 0))
        text, start = tokens[self.index]
        return Diagnostic(
            Severity.ERROR, "syntax", self.message, number, start + 1, None, len(text)
        )


class Cursor:
    """A position in the tokens of a line. Tokens are plain strings, which keeps this quick."""

    __slots__ = ("index", "notes", "token", "tokens", "trailing")

    def __init__(self, line: str) -> None:
        self.tokens: list[str] = _TOKEN.findall(line)
        self.trailing: str | None = None
        """The `;` comment that ends the line."""
        self.notes: dict[int, str] = {}
        """The text of each `/* */` comment, by the index of the token after it."""
        if ";" in line or "/*" in line:
            self._set_comments_aside()
        self.tokens.append(END)
        self.index = 0
        self.token = self.tokens[0]

    def _set_comments_aside(self) -> None:
        tokens, self.tokens = self.tokens, []
        for token in tokens:
            if token.startswith(";"):
                self.trailing = token.rstrip()
            elif is_comment(token):
                earlier = self.notes.get(len(self.tokens), "")
                self.notes[len(self.tokens)] = f"{earlier} {token[2:-2].strip()}".strip()
            else:
                self.tokens.append(token)

    def comment(self) -> str | None:
        """The line's `;` comment, joined with any `/* */` comment that belongs to no operand."""
        parts = [self.trailing] if self.trailing else []
        parts += [f"; {note}".rstrip() for note in self.notes.values()]
        return " ".join(parts) or None

    @property
    def following(self) -> str:
        """The token after the current one."""
        return self.tokens[self.index + 1] if self.token else END

    def take(self) -> str:
        """Return the current token, and move past it."""
        token = self.token
        if token:
            self.index += 1
            self.token = self.tokens[self.index]
        return token

    def accept(self, token: str) -> bool:
        """Move past the token if it is the given one."""
        if self.token != token:
            return False
        self.take()
        return True

    def expect(self, token: str, purpose: str = "") -> None:
        if not self.accept(token):
            raise self.expected(f"'{token}' {purpose}".rstrip())

    def word(self, what: str) -> str:
        if not is_word(self.token):
            raise self.expected(what)
        return self.take()

    def choice(self, what: str, choices: Iterable[str]) -> str:
        if self.token not in choices:
            raise self.expected(what, choices)
        return self.take()

    def integer(self, what: str, low: int = 0, high: int = 2**32 - 1, hex: bool = False) -> int:
        """Read a number between `low` and `high`, hexadecimal too if `hex`."""
        if is_decimal(self.token):
            value = int(self.token)
        elif hex and _HEXADECIMAL.fullmatch(self.token):
            value = int(self.token, 16)
        else:
            raise self.expected(what)
        if not low <= value <= high:
            raise self.mistake(f"{what} must be between {low} and {high}")
        self.take()
        return value

    def slot(self, digits: str) -> int:
        """The value of the digits in a token such as `%bb.3`."""
        if len(digits.lstrip("0")) > 10 or (value := int(digits[-10:])) >= 2**32:
            raise self.mistake(f"the number in {self._found()} does not fit in 32 bits")
        return value

    def mistake(self, message: str, index: int | None = None) -> Mistake:
        return Mistake(message, self.index if index is None else index)

    def expected(self, what: str, choices: Iterable[str] = ()) -> Mistake:
        """The mistake "expected `what`" at the current token."""
        if self.token in ('"', "`") or self.token.startswith("/*"):
            return self.mistake(f"this {self.token[:2]} is not closed on its line")
        hint = did_you_mean(self.token, choices) if self.token else ""
        return self.mistake(f"expected {what}, found {self._found()}{hint}")

    def _found(self) -> str:
        if not self.token:
            return "the end of the line"
        return repr(self.token if len(self.token) <= 40 else f"{self.token[:37]}...")


def parse_whole(text: str, parse: Callable[[Cursor], T]) -> T:
    """Apply a parser to a text that holds nothing else."""
    cursor = Cursor(text)
    value = parse(cursor)
    if cursor.token != END or cursor.notes or cursor.trailing:
        raise cursor.expected("nothing more")
    return value
