"""Lining up two lists of lines, and the numbered names in them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import Match, SequenceMatcher
from itertools import count
from typing import NamedTuple

_MOST_EDITS = 128
"""The most edits that one search tries before it settles for its best path so far."""
_NAME = re.compile(
    r'"[^"]*"|`[^`]*`|%(?:ir|ir-block|subreg)\.[-\w$.]*'
    r"|(?:^(?=bb\.)|%)((?:bb|stack|fixed-stack|const|jump-table)\.\d+|[-\w$]+)"
)


class _Path(NamedTuple):
    """A way through both lists: it ends at `a` and `b` with `size` equal lines."""

    a: int
    b: int
    size: int
    before: "_Path | None"

    def matches(self) -> Iterator[Match]:
        """The runs of equal lines, last first."""
        path: _Path | None = self
        while path:
            if path.size:
                yield Match(path.a - path.size, path.b - path.size, path.size)
            path = path.before


class Alignment(SequenceMatcher[str]):
    """difflib's interface on Myers's algorithm, which finds the fewest changes.

    difflib's own takes quadratic time, and slips by whole periods in repetitive code.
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

    def _search(self, a: int, b: int) -> _Path:
        """The best way to the end, or else the one that gets furthest with `_MOST_EDITS`."""
        goal = len(self._old) - len(self._new)
        paths = {a - b: self._slide(a, b, None)}  # By diagonal.
        for _ in range(_MOST_EDITS):
            if goal in paths and paths[goal].a == len(self._old):
                return paths[goal]
            starts: dict[int, tuple[int, _Path]] = {}
            for diagonal, path in paths.items():  # In rising order, so removals win a tie.
                if path.b < len(self._new) and path.a > starts.get(diagonal - 1, (-1,))[0]:
                    starts[diagonal - 1] = path.a, path
                if path.a < len(self._old):
                    starts[diagonal + 1] = path.a + 1, path
            paths = {k: self._slide(a, a - k, path) for k, (a, path) in starts.items()}
        return max(paths.values(), key=lambda path: (path.a + path.b, -abs(path.a - path.b - goal)))

    def _slide(self, a: int, b: int, before: _Path | None) -> _Path:
        old, new, size = self._old, self._new, 0
        while a + size < len(old) and b + size < len(new) and old[a + size] == new[b + size]:
            size += 1
        return _Path(a + size, b + size, size, before)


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
    renamed = [_renamed(line, names) for line in new]
    # Among lines of one shape the pairing is a guess, and the numbering may never have changed.
    lines = Counter(old)
    return max(renamed, list(new), key=lambda each: (lines & Counter(each)).total())


def _renamed(line: str, names: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        name = found[1]
        return found[0].removesuffix(name) + names.get(name, name) if name else found[0]

    return _NAME.sub(replacement, line)
