"""Aligning two lists of lines, and matching the registers and blocks of one to the other's."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import Match, SequenceMatcher
from itertools import count
from typing import NamedTuple

from mirtool.edit.renaming import NUMBERED_KINDS

_MOST_EDITS = 128
"""The most edits that one search tries before it settles for its best path so far."""
_NAME = re.compile(
    r'"[^"]*"|`[^`]*`|%(?:ir|ir-block|subreg)\.[-\w$.]*'
    rf"|(?:^(?=bb\.)|%)((?:{NUMBERED_KINDS})\.\d+|[-\w$]+)"
)


class _EditPath(NamedTuple):
    """A path in Myers's edit graph. It ends at the lines `a` and `b`, after `size` equal lines."""

    a: int
    b: int
    size: int
    before: "_EditPath | None"

    def matches(self) -> Iterator[Match]:
        """The runs of equal lines, last first."""
        path: _EditPath | None = self
        while path:
            if path.size:
                yield Match(path.a - path.size, path.b - path.size, path.size)
            path = path.before


class Alignment(SequenceMatcher[str]):
    """A `SequenceMatcher` that uses Myers's algorithm, which finds the fewest changes.

    difflib's own algorithm takes quadratic time, and in repetitive code it pairs the wrong
    repetitions.
    """

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, (), autojunk=False)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        end = Match(len(self._old), len(self._new), 0)
        found: list[Match] = []
        a = b = 0
        while a < end.a and b < end.b:
            reached = self._search(a, b)
            a, b = reached.a, reached.b
            found += reversed(list(reached.matches()))
        return [*found, end]

    def _search(self, a: int, b: int) -> _EditPath:
        """The shortest path to the end, or else the one that gets furthest with `_MOST_EDITS`."""
        goal = len(self._old) - len(self._new)
        paths = {a - b: self._slide(a, b, None)}  # By diagonal.
        for _ in range(_MOST_EDITS):
            if goal in paths and paths[goal].a == len(self._old):
                return paths[goal]
            starts: dict[int, tuple[int, _EditPath]] = {}
            for diagonal, path in paths.items():  # In rising order, so removals win a tie.
                if path.b < len(self._new) and path.a > starts.get(diagonal - 1, (-1,))[0]:
                    starts[diagonal - 1] = path.a, path
                if path.a < len(self._old):
                    starts[diagonal + 1] = path.a + 1, path
            paths = {k: self._slide(a, a - k, path) for k, (a, path) in starts.items()}
        return max(paths.values(), key=lambda path: (path.a + path.b, -abs(path.a - path.b - goal)))

    def _slide(self, a: int, b: int, before: _EditPath | None) -> _EditPath:
        old, new, size = self._old, self._new, 0
        while a + size < len(old) and b + size < len(new) and old[a + size] == new[b + size]:
            size += 1
        return _EditPath(a + size, b + size, size, before)


def _names(line: str) -> list[str]:
    return list(filter(None, _NAME.findall(line)))


def _kind(name: str) -> str:
    """A name's prefix, such as `bb.` or `stack.`. That of a register is empty."""
    return name[: name.find(".") + 1]


def without_names(line: str) -> str:
    """The line with `_` for the number or name of each register, block and table entry."""
    return _NAME.sub(lambda found: f"%{_kind(found[1])}_" if found[1] else found[0], line)


def in_names_of(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The `new` lines, renamed to the registers, blocks and table entries of the `old` ones.

    Lines that are equal but for their names vote for pairs of names. A name that gets no partner
    keeps its spelling, or gets a fresh number if that spelling has gone to another.
    """
    votes: Counter[tuple[str, str]] = Counter()
    guesses: list[tuple[str, str]] = []
    alignment = Alignment(list(map(without_names, old)), list(map(without_names, new)))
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
    renamed = [_renamed(line, names) for line in new]
    # Among lines of one shape the pairing is a guess, and the numbering may never have changed.
    lines = Counter(old)
    return max(renamed, list(new), key=lambda each: (lines & Counter(each)).total())


def _renamed(line: str, names: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        name = found[1]
        return found[0].removesuffix(name) + names.get(name, name) if name else found[0]

    return _NAME.sub(replacement, line)
