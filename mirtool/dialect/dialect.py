"""What one LLVM reads and checks."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from mirtool.dialect.answers import RELEASES, Answers, release_answers
from mirtool.dialect.feature import MAIN, NEVER
from mirtool.dialect.keys import (
    TARGET_STATE,
    answer_about,
    has_key_by_number,
    key_paths,
    mapping_groups,
    prefixes,
)
from mirtool.dialect.table import FEATURES
from mirtool.model import Function
from mirtool.model.mapping import YamlMapping

OLDEST = 7
"""The oldest release whose files the parser reads."""
NEWEST = RELEASES[-1]


class Dialect:
    """The features and keys of one LLVM.

    They come from `answers` if its llc has been asked. Otherwise they follow from the version
    number. For an `unreleased` version, they are certain only where the releases before and after
    it agree.
    """

    def __init__(
        self, version: int, answers: Answers | None = None, *, unreleased: bool = False
    ) -> None:
        self.version = version
        self.answers = answers
        self.is_newer = version > NEWEST
        """Whether this LLVM is newer than every release that mirtool knows."""
        self.is_release = not (self.is_newer or unreleased)
        self.name = "LLVM's main branch" if version == MAIN else f"LLVM {version}"
        if unreleased:
            self.name += ".0.0git"
        self._like = MAIN if self.is_newer else version
        self._previous = self._like if self.is_release else min(version - 1, NEWEST)
        self.has = cache(self._has)
        """Whether this LLVM has a feature of the dialect table."""
        self.has_key = cache(self._has_key)
        """Whether this LLVM has the key with a path, such as `frameInfo.hasCalls`, on a target."""
        self._lacking_fields = cache(self._find_lacking_fields)

    def __repr__(self) -> str:
        return f"<Dialect of {self.name}>"

    def _has(self, feature: str) -> bool:
        own = self._own_answer(feature)
        return _has_by_number(self._like, feature) if own is None else own

    def _own_answer(self, feature: str) -> bool | None:
        return self.answers["features"].get(feature) if self.answers else None

    def is_certain(self, feature: str) -> bool:
        """Whether `has` is known for this very LLVM, and not assumed from a version near it."""
        if self._own_answer(feature) is not None:
            return True
        if self.is_newer and FEATURES[feature].since == NEVER:
            return False  # The main branch may have added it since.
        return self.has(feature) == _has_by_number(self._previous, feature)

    def _has_key(self, path: str, target: str | None) -> bool:
        if target is None and path.startswith(TARGET_STATE):
            return True  # An unknown target may have any key there.
        if self.answers and (own := answer_about(self.answers, path, target)) is not None:
            return own
        return any(has_key_by_number(each, path, target) for each in {self._like, self._previous})

    def refused_keys(
        self, function: Function, target: str | None
    ) -> Iterator[tuple[YamlMapping, str]]:
        """Each key in a function's header that this LLVM lacks: its mapping, and its path."""
        for mappings in mapping_groups(function):
            model = type(mappings[0])
            lacking = self._lacking_fields(model, target)
            for mapping in mappings:
                state = vars(mapping)
                for field, path in lacking:
                    if state[field] is not None:
                        yield mapping, path
                for name in state["unknown"]:
                    if not self.has_key(path := prefixes()[model] + name, target):
                        yield mapping, path

    def _find_lacking_fields(
        self, model: type[YamlMapping], target: str | None
    ) -> list[tuple[str, str]]:
        return [pair for pair in key_paths(model).items() if not self.has_key(pair[1], target)]

    def is_certain_of_keys(self, target: str | None) -> bool:
        """Whether llc is sure to refuse a key that `has_key` denies."""
        answers = self.answers
        if answers is None and self.is_release:
            answers = release_answers(max(self.version, RELEASES[0]))
        return answers is not None and (target is None or target in answers["target_keys"])

    def why_not(self, has: Callable[["Dialect"], bool]) -> str | None:
        """The end of a message that says which versions pass `has`; None if no version does."""
        having = [each for each in (*range(OLDEST, NEWEST + 1), MAIN) if has(dialect_of(each))]
        if not having:
            return None
        if later := [each for each in having if each > self.version]:
            option = "main" if later[0] == MAIN else later[0]
            return f"needs {dialect_of(later[0]).name} (--llvm {option}), and this is {self.name}"
        if having[-1] >= self.version:
            return f"is not in this build of {self.name}"
        return f"was last read by LLVM {having[-1]}, and this is {self.name}; try 'mirtool migrate'"


def _has_by_number(version: int, feature: str) -> bool:
    row = FEATURES[feature]
    if version in RELEASES:
        return release_answers(version)["features"].get(feature, row.is_in(version))
    if version == MAIN and row.is_in(MAIN) == row.is_in(NEWEST):
        return _has_by_number(NEWEST, feature)
    return row.is_in(version)


def parse_version(text: str) -> int | None:
    """The version that a user means by `22` or `main`; None if it is neither."""
    if text == "main":
        return MAIN
    return int(text) if re.fullmatch(r"[1-9][0-9]?", text) else None


@cache
def dialect_of(version: int, unreleased: bool = False) -> Dialect:
    """The dialect of a release, of `MAIN`, or of the branch that was to become a release."""
    return Dialect(version, unreleased=unreleased)
