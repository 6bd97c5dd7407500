"""Names as LLVM quotes and escapes them."""

import re

from mirtool.lazy import regex

_ESCAPE = regex(rb"\\(\\|[0-9a-fA-F]{2})")
_NEEDS_ESCAPE = regex(rb'[^ -~]|["\\]')
_PLAIN = regex(r"[-a-zA-Z._][-a-zA-Z._0-9]*")
_PLAIN_SYMBOL = regex(r"[-a-zA-Z._$0-9]*")


def _to_bytes(escaped: str) -> bytes:
    def byte(match: re.Match[bytes]) -> bytes:
        return b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)])

    return _ESCAPE.sub(byte, escaped.encode())


def _from_bytes(data: bytes) -> str:
    def escaped(match: re.Match[bytes]) -> bytes:
        return b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0]

    return _NEEDS_ESCAPE.sub(escaped, data).decode()


def escape(text: str) -> str:
    """Escape a plain name, such as a function's, into the form in which operands hold it."""
    return text if text.isidentifier() and text.isascii() else _from_bytes(text.encode())


def unescape(name: str) -> str:
    """The plain text of a name that an operand holds."""
    return _to_bytes(name).decode(errors="replace")


def unquote(spelling: str) -> str:
    """The name that a spelling, quoted or not, stands for."""
    return _from_bytes(_to_bytes(spelling[1:-1])) if spelling.startswith('"') else spelling


def quote(name: str | int) -> str:
    """A name as it follows `@`, `&` or `%ir.`: quoted unless it is a plain word or a slot."""
    return str(name) if isinstance(name, int) or _PLAIN.fullmatch(name) else f'"{name}"'


def quote_symbol(name: str) -> str:
    """A symbol's or a block's name, quoted if need be. It can start with a digit or hold `$`."""
    return name if _PLAIN_SYMBOL.fullmatch(name) else f'"{name}"'
