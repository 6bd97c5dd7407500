"""The C++ expressions that `.td` files hold as strings, as far as they are plain expressions."""

import re
from dataclasses import dataclass
from functools import lru_cache

_NAME = r"[A-Za-z_]\w*(?:::\w+)*"
_TOKEN = re.compile(
    rf"""\s*(?:
        //.*|/\*[\s\S]*?\*/
      | (?P<cast>\(\s*(?:u?int(?:8|16|32|64)_t|unsigned|int)\s*\))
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
    """`kind` is `number`, `name`, `call`, `member`, `cast` or the sign of an operator.

    The first part of a `call` is what is called; the only part of a `member` is its owner.
    """

    kind: str
    text: str = ""
    parts: tuple["Expression", ...] = ()


@lru_cache(maxsize=1024)
def parse_expression(code: str) -> Expression | None:
    """The expression in `code`, or in `return code;`. None if there is more to it than that."""
    tokens = [(m.lastgroup, m[m.lastgroup]) for m in _TOKEN.finditer(code.rstrip()) if m.lastgroup]
    if tokens[:1] == [("name", "return")] and tokens[-1] == ("sign", ";"):
        tokens = tokens[1:-1]
    parser = _Parser(tokens)
    try:
        expression = parser.binary()
        parser.expect("")
    except (SyntaxError, RecursionError):
        return None
    return expression


class _Parser:
    def __init__(self, tokens: list[tuple[str, str]]) -> None:
        self._tokens = [("end", ""), *reversed(tokens)]

    def binary(self, level: int = 0) -> Expression:
        left = self._unary()
        while _PRECEDENCE.get(sign := self._tokens[-1][1], -1) >= level:
            self._tokens.pop()
            left = Expression(sign, parts=(left, self.binary(_PRECEDENCE[sign] + 1)))
        return left

    def expect(self, text: str) -> None:
        if not self._accept(text):
            raise SyntaxError

    def _accept(self, text: str) -> bool:
        return self._tokens[-1][1] == text and bool(self._tokens.pop())

    def _unary(self) -> Expression:
        kind, text = self._tokens.pop()
        if kind == "cast":
            return Expression(kind, text.strip("( )"), (self._unary(),))
        if text in ("!", "~", "-"):
            return Expression(text, parts=(self._unary(),))
        if text == "(":
            inner = self.binary()
            self.expect(")")
            return self._postfix(inner)
        if kind not in ("number", "name"):
            raise SyntaxError
        return self._postfix(Expression(kind, text))

    def _postfix(self, owner: Expression) -> Expression:
        if self._accept("->") or self._accept("."):
            kind, name = self._tokens.pop()
            if kind != "name":
                raise SyntaxError
            return self._postfix(Expression("member", name, (owner,)))
        if not self._accept("("):
            return owner
        parts = [owner]
        while not self._accept(")"):
            if len(parts) > 1:
                self.expect(",")
            parts.append(self.binary())
        return self._postfix(Expression("call", parts=tuple(parts)))
