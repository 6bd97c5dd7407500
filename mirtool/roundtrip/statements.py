"""A body as lists of tokens, less what canonical printing is entitled to change.

That is: spacing; the spelling of numbers, quoted names and `_`; a zero offset; a last comma; the
order of flags and of named options; whether a definition stands before `=`; and the lines over
which a block's lists and a bundle's braces are spread.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from mirtool.model.body import ATTACHMENTS, INSTRUCTION_FLAGS
from mirtool.model.names import unquote
from mirtool.syntax.keywords import REGISTER_FLAGS
from mirtool.syntax.tokens import is_comment, is_decimal, tokenize

_MEMORY_FLAGS = ("volatile", "non-temporal", "dereferenceable", "invariant")
_FLAGS = frozenset((*INSTRUCTION_FLAGS, *REGISTER_FLAGS, *_MEMORY_FLAGS, "def", "implicit"))
_LISTS = ("successors", "liveins")
_RESPELT = {"_": ("$noreg",), "implicit-def": ("implicit", "def")}
_NUMBERED = re.compile(r"([%@!spif]|bf|%?[-a-z]+\.)0*([0-9]+(?:\..+)?)\.?")
_QUOTED = re.compile(r'".*"')
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]+")

Tokens = list[str]


class Statement(NamedTuple):
    """A label, one of a block's lists, an instruction or a brace."""

    tokens: tuple[str, ...]
    line: int
    is_merged: bool = False
    """Whether it is a list that was written over several lines."""

    def matches(self, printed: "Statement") -> bool:
        """Merged successors print with the weights that llc makes of the separate lines."""
        if self.is_merged and self.tokens[0] == "successors":
            return _blocks(self.tokens) == _blocks(printed.tokens)
        return self.tokens == printed.tokens


def _blocks(tokens: tuple[str, ...]) -> Tokens:
    return [token for token in tokens if token.startswith("%")]


def read_statements(lines: list[str], first_line: int) -> tuple[list[Statement], list[str]]:
    """The statements of a body, and its comments."""
    statements: list[Statement] = []
    comments: list[str] = []
    lists: dict[str, Statement] = {}
    for number, line in enumerate(lines, first_line):
        texts = [token.text for token in tokenize(line)]
        comments += (text[2:-2] if text[0] == "/" else text for text in texts if is_comment(text))
        for tokens in _split(_respell([text for text in texts if not is_comment(text)])):
            if tokens[0] in _LISTS:
                earlier = lists.get(tokens[0], Statement((tokens[0],), number))
                items = (token for token in tokens[2:] if token != ",")
                lists[tokens[0]] = Statement(
                    (*earlier.tokens, *items), earlier.line, tokens[0] in lists
                )
                continue
            statements += _take_lists(lists)
            in_order = _label(tokens) if tokens[0].startswith("bb.") else _instruction(tokens)
            statements.append(Statement(tuple(in_order), number))
    return statements + _take_lists(lists), comments


def _take_lists(lists: dict[str, Statement]) -> list[Statement]:
    """An empty `liveins` says nothing; an empty `successors` says that there are none."""
    taken = [lists.pop(keyword) for keyword in _LISTS if keyword in lists]
    return [statement for statement in taken if statement.tokens != ("liveins",)]


def _respell(tokens: Tokens) -> Tokens:
    result: Tokens = []
    for token in tokens:
        before = result[-1] if result else ""
        if is_decimal(token) or _HEXADECIMAL.fullmatch(token):
            value = int(token, 10 if is_decimal(token) else 16)
            if before in ("+", "-"):
                value *= -1 if result.pop() == "-" else 1
                result += [f"{value:+}"] if value else []
            else:
                result.append(f"{result.pop() if before == '!' else ''}{value}")
        elif (before, token) == (",", ")"):
            result[-1] = token
        elif before == ".":
            result[-1] += token
        elif token in _RESPELT and before != ":":
            result += _RESPELT[token]
        else:
            result.append(_name(token))
    return result


def _name(token: str) -> str:
    """`@"0"` is a name and `@0` a slot, so quotes around digits are kept."""
    if '"' in token and token[0] != "`":
        return _QUOTED.sub(lambda quoted: _unquoted(token, quoted), token).removesuffix(".")
    return "".join(match.groups()) if (match := _NUMBERED.fullmatch(token)) else token


def _unquoted(token: str, quoted: re.Match[str]) -> str:
    name = unquote(quoted[0])
    may_be_slot = name.isdigit() and token.startswith(("@", "%ir"))
    return f'"{name}"' if may_be_slot or token[0] == '"' else name


def _split(tokens: Tokens) -> Iterator[Tokens]:
    """The statements of one line."""
    if tokens and tokens[0].startswith("bb.") and ":" in tokens:
        end = tokens.index(":") + 1
        yield tokens[:end]
        tokens = tokens[end:]
    for is_brace, group in groupby(tokens, lambda token: token in ("{", "}")):
        run = list(group)
        yield from ([brace] for brace in run) if is_brace else [run]


def _items(tokens: Tokens) -> list[Tokens]:
    """The parts between commas that are outside parentheses, less the empty ones."""
    items: list[Tokens] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return [item for item in items if item]


def _joined(items: list[Tokens]) -> Tokens:
    return [token for item in items for token in item]


def _options(items: list[Tokens]) -> list[Tokens]:
    """Named options in a fixed order. Of two with one name, llc takes the last."""
    return sorted({re.sub(r"^%ir-block\..*", "%", item[0]): item for item in items}.values())


def _label(tokens: Tokens) -> Tokens:
    return [tokens[0], *_joined(_options(_items(tokens[2:-2])))]


def _instruction(tokens: Tokens) -> Tokens:
    end = tokens.index("::") if "::" in tokens else len(tokens)
    rest, memory = tokens[:end], tokens[end + 1 :]
    definitions: list[Tokens] = []
    if "=" in rest:
        equals = rest.index("=")
        definitions, rest = [["def", *item] for item in _items(rest[:equals])], rest[equals + 1 :]
    opcode = next((at for at, token in enumerate(rest) if token not in INSTRUCTION_FLAGS), 0) + 1
    start = next((at for at, token in enumerate(rest) if token in ATTACHMENTS), len(rest))
    parts = [
        rest[:opcode],
        *definitions,
        *_items(rest[opcode:start]),
        _joined([_location(item) for item in _items(rest[start:])]),
        *map(_memory_operand, _items(memory)),
    ]
    return [token for part in parts for token in (*_sort_flags(part), ",")]


def _sort_flags(tokens: Tokens) -> Iterator[str]:
    """A string among flags is a target's memory flag."""
    for are_flags, group in groupby(tokens, lambda token: token in _FLAGS or token[0] == '"'):
        run = list(group)
        yield from sorted(set(run)) if are_flags else run


def _location(tokens: Tokens) -> Tokens:
    if "!DILocation" not in tokens:
        return tokens
    start = tokens.index("!DILocation") + 2
    fields = _options([_location(field) for field in _items(tokens[start:-1])])
    return [*tokens[:start], *_joined(fields), ")"]


def _memory_operand(tokens: Tokens) -> Tokens:
    access, *options = _items(tokens[1:-1])
    names = [option[0] for option in options]
    last_align = max((at for at, name in enumerate(names) if name == "align"), default=0)
    # To llc `align` and `basealign` set one number.
    kept = [each for at, each in enumerate(options) if names[at] != "basealign" or at >= last_align]
    return [*access, *_joined(_options(kept))]
