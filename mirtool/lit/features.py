"""Evaluating the conditions of `REQUIRES`, `UNSUPPORTED` and `%if` when few features are known."""

from collections.abc import Mapping

from mirtool.lazy import regex

_TOKEN = regex(r"&&|\|\||[()!,]|(?:\{\{.*?\}\}|[^\s()!&|,])+")
_MAX_TOKENS = 200


def holds(condition: str, features: Mapping[str, bool]) -> bool | None:
    """Whether a condition is true; None if that depends on a feature that is not given."""
    tokens = _TOKEN.findall(condition)
    if len(tokens) > _MAX_TOKENS:
        return None
    return _Evaluator(tokens, {"true": True, "false": False, **features}).either()


class _Evaluator:
    """Three-valued logic, by recursive descent."""

    def __init__(self, tokens: list[str], features: Mapping[str, bool]) -> None:
        self.tokens = tokens[::-1]
        self.features = features

    def take(self, token: str) -> bool:
        found = self.tokens[-1:] == [token]
        if found:
            self.tokens.pop()
        return found

    def either(self) -> bool | None:
        values = {self.both()}
        while self.take("||"):
            values.add(self.both())
        return True if True in values else None if None in values else False

    def both(self) -> bool | None:
        values = {self.operand()}
        while self.take("&&"):
            values.add(self.operand())
        return False if False in values else None if None in values else True

    def operand(self) -> bool | None:
        if self.take("!"):
            value = self.operand()
            return None if value is None else not value
        if self.take("("):
            value = self.either()
            self.take(")")
            return value
        return self.features.get(self.tokens.pop()) if self.tokens else None
