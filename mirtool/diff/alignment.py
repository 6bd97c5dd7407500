"""Lining up two lists of lines, and the numbered names in them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import Match, SequenceMatcher
from itertools import count

_WINDOW = 400
_NAME = re.compile(
    r'"[^"]*"|`[^`]*`|%(?:ir|ir-block|subreg)\.[-\w$.]*'
    r"|(?:^(?=bb\.)|%)((?:bb|stack|fixed-stack|const|jump-table)\.\d+|[-\w$]+)"
)


class Alignment(SequenceMatcher[str]):
    """difflib's matching, a window at a time: on a whole function its cost is quadratic."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new, autojunk=False)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        found: list[Match] = []
        a = b = 0
        while a < len(old) and b < len(new):
            size = 0
            while a + size < len(old) and b + size < len(new) and old[a + size] == new[b + size]:
                size += 1
            matches = [Match(a, b, size)] if size else self._window(a, b)
            for match in matches:
                last = found[-1] if found else None
                if last and (last.a + last.size, last.b + last.size) == (match.a, match.b):
                    found[-1] = last._replace(size=last.size + match.size)
                else:
                    found.append(match)
                a, b = match.a + match.size, match.b + match.size
            if not matches:
                # Whichever side has more left is taken to have gained these lines.
                surplus = (len(old) - a) - (len(new) - b)
                a, b = a + _WINDOW // 2 * (surplus >= 0), b + _WINDOW // 2 * (surplus <= 0)
        return [*found, Match(len(old), len(new), 0)]

    def _window(self, a: int, b: int) -> list[Match]:
        """The matches from here on. Those near the window's far end may be chance, and wait."""
        old, new = self._old[a : a + _WINDOW], self._new[b : b + _WINDOW]
        matches = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()[:-1]
        if _WINDOW in (len(old), len(new)):
            matches = [each for each in matches if min(each.a, each.b) < _WINDOW // 2] or matches
        return [Match(a + each.a, b + each.b, each.size) for each in matches]


def _names(line: str) -> list[str]:
    return list(filter(None, _NAME.findall(line)))


def _kind(name: str) -> str:
    """`bb.` or `stack.`, say; empty for a register."""
    return name[: name.find(".") + 1]


def shape(line: str) -> str:
    """The line with `_` for the number or name of each register, block and table entry."""
    return _NAME.sub(lambda found: f"%{_kind(found[1])}_" if found[1] else found[0], line)


def in_names_of(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The `new` lines, with each name replaced by the one that plays its part in the `old`."""
    votes: Counter[tuple[str, str]] = Counter()
    guesses: list[tuple[str, str]] = []
    alignment = Alignment(list(map(shape, old)), list(map(shape, new)))
    for tag, a, a_end, b, b_end in alignment.get_opcodes():
        for ours, theirs in zip(old[a:a_end], new[b:b_end], strict=False):
            pairs = list(zip(_names(theirs), _names(ours), strict=False))
            if tag == "equal":
                votes.update(pairs)
            else:  # A changed line most likely still defines the same thing.
                guesses += (pair for pair in pairs[:1] if _kind(pair[0]) == _kind(pair[1]))
    names: dict[str, str] = {}
    given: set[str] = set()
    for theirs, ours in (*(pair for pair, _ in votes.most_common()), *guesses):
        if theirs not in names and ours not in given:
            names[theirs] = ours
            given.add(ours)

    in_old = {name for line in old for name in _names(line)}
    in_new = dict.fromkeys(name for line in new for name in _names(line))
    numbers: dict[str, count[int]] = {}
    for name in in_new:
        if name in given and name not in names:
            kind = _kind(name)
            fresh = (f"{kind}{number}" for number in numbers.setdefault(kind, count()))
            names[name] = next(each for each in fresh if each not in in_old and each not in in_new)
    return [_renamed(line, names) for line in new]


def _renamed(line: str, names: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        name = found[1]
        return found[0].removesuffix(name) + names.get(name, name) if name else found[0]

    return _NAME.sub(replacement, line)
