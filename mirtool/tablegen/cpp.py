"""The C++ that `.td` files hold as strings, as far as it comes down to one expression."""

import re
from dataclasses import dataclass
from functools import lru_cache

_NAME = r"[A-Za-z_]\w*(?:::\w+)*"
_TYPE = r"(?:u?int(?:8|16|32|64)_t|unsigned(?:\s+(?:char|short|int))?|short|int|bool)\b"
_TOKEN = re.compile(
    rf"""\s*(?:
        //.*|/\*[\s\S]*?\*/
      | \(\s*(?P<cast>{_TYPE})\s*\)
      | (?:const\s+)?(?P<type>{_TYPE}|auto\b)(?=\s+\w)
      | (?P<number>\d\w*)
      | (?P<name>{_NAME}(?:<[\w\s,:]+>(?=\s*\())?)
      | (?P<sign>->|<<|>>|[<>=!]=|&&|\|\||\S)
    )""",
    re.VERBOSE,
)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}


@dataclass(frozen=True, slots=True)
class Expression:
    """`kind` is `number`, `name`, `call`, `member`, `cast`, `let` or the sign of an operator.

    The first part of a `call` is what is called; the only part of a `member` is its owner. A `let`
    has a variable's value, and then the expression that uses it.
    """

    kind: str
    text: str = ""
    parts: tuple["Expression", ...] = ()


@lru_cache(maxsize=1024)
def parse_expression(code: str) -> Expression | None:
    """An expression, or a body of `return`, `if` and variables that never change; else None."""
    tokens = [(m.lastgroup, m[m.lastgroup]) for m in _TOKEN.finditer(code.rstrip()) if m.lastgroup]
    parser = _Parser(tokens)
    try:
        expression = parser.body() if ("name", "return") in tokens else parser.conditional()
        parser.expect("")
    except (SyntaxError, RecursionError):
        return None
    return expression


class _Parser:
    def __init__(self, tokens: list[tuple[str, str]]) -> None:
        self._tokens = [("end", ""), *reversed(tokens)]

    def body(self) -> Expression:
        """Statements that end in a `return` on every path, as the value that they return."""
        if self._accept("{"):
            return self._until("}", self.body())
        if self._accept("return"):
            return self._until(";", self.conditional())
        if self._accept("if"):
            self.expect("(")
            test, taken = self._until(")", self.conditional()), self.body()
            self._accept("else")
            return Expression("?", parts=(test, taken, self.body()))
        type, name = self._take("type"), self._take("name")
        self.expect("=")
        value = self._until(";", self.conditional())
        value = value if type == "auto" else Expression("cast", type, (value,))
        return Expression("let", name, (value, self.body()))

    def conditional(self) -> Expression:
        test = self._binary()
        if not self._accept("?"):
            return test
        taken = self._until(":", self.conditional())
        return Expression("?", parts=(test, taken, self.conditional()))

    def expect(self, text: str) -> None:
        if not self._accept(text):
            raise SyntaxError

    def _binary(self, level: int = 0) -> Expression:
        left = self._unary()
        while _PRECEDENCE.get(sign := self._tokens[-1][1], -1) >= level:
            self._tokens.pop()
            left = Expression(sign, parts=(left, self._binary(_PRECEDENCE[sign] + 1)))
        return left

    def _until(self, closer: str, inner: Expression) -> Expression:
        self.expect(closer)
        return inner

    def _take(self, kind: str) -> str:
        if self._tokens[-1][0] != kind:
            raise SyntaxError
        return self._tokens.pop()[1]

    def _accept(self, text: str) -> bool:
        return self._tokens[-1][1] == text and bool(self._tokens.pop())

    def _unary(self) -> Expression:
        kind, text = self._tokens.pop()
        if kind == "cast":
            return Expression(kind, text, (self._unary(),))
        if text in ("!", "~", "-"):
            return Expression(text, parts=(self._unary(),))
        if text == "(":
            return self._postfix(self._until(")", self.conditional()))
        if kind not in ("number", "name"):
            raise SyntaxError
        return self._postfix(Expression(kind, text))

    def _postfix(self, owner: Expression) -> Expression:
        if self._accept("->") or self._accept("."):
            return self._postfix(Expression("member", self._take("name"), (owner,)))
        if not self._accept("("):
            return owner
        parts = [owner]
        while not self._accept(")"):
            if len(parts) > 1:
                self.expect(",")
            parts.append(self.conditional())
        return self._postfix(Expression("call", parts=tuple(parts)))
