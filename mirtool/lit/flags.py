"""llc's arguments, split into flags, and what each flag is for."""

import re
from collections.abc import Iterable
from dataclasses import field
from enum import Enum
from functools import lru_cache

from mirtool.lazy import regex
from mirtool.lit.words import LitWord
from mirtool.records import dataclass


class Role(Enum):
    """What a flag of llc's is for."""

    TARGET = "names the target, the CPU or the features"
    PASSES = "chooses the passes"
    FILES = "names the output, or the kind of input or output"
    PRINTING = "changes what is printed or reported, but not the code"
    VERIFYING = "runs the machine verifier between passes"
    LOADING = "loads a library"
    RESULT = "may change the code, or whether llc accepts it"


PLACE_FLAGS = ("start-before", "start-after", "stop-before", "stop-after")

_NAMES = {
    Role.TARGET: "mtriple|march|mcpu|mattr",
    Role.PASSES: "|".join(("run-pass", "passes", "enable-new-pm", *PLACE_FLAGS)),
    Role.FILES: "o|x|filetype|split-dwarf-output",
    Role.PRINTING: (
        r"simplify-mir|mir-debug-loc|asm-verbose|asm-show-inst|show-mc-encoding"
        r"|debug|debug-only|debug-pass|debug-pass-manager|stats|stats-json|info-output-file"
        r"|time-(?:passes|trace).*|pass-remarks.*|(?:filter-)?print-.*|view-.*|dot-.*|mcfg-.*"
    ),
    Role.VERIFYING: "verify-machineinstrs|verify-each",
    Role.LOADING: "load|load-pass-plugin",
}
"""Patterns for the flags of each role. Any other flag is assumed to affect the result."""
_ALWAYS_HAS_VALUE = (Role.TARGET, Role.FILES, Role.LOADING)
_UP_TO_VALUE = regex(r"-*(?P<name>O(?=[^=]\Z)|[^=]*)=?")
_INPUT = regex(r"-|%[st].*|.*\.(?:mir|ll|bc)")


@dataclass(frozen=True, slots=True)
class Flag:
    """One flag, however it was spelled: `--run-pass a` is `-run-pass=a`, and `-p` is `-passes`."""

    name: str
    value: str | None = None
    words: tuple[LitWord, ...] = field(default=(LitWord(""),), repr=False, compare=False)
    """The argument that gives the flag, followed by its value if that is a separate argument."""

    def __str__(self) -> str:
        if self.value is None:
            return f"-{self.name}"
        return f"-O{self.value}" if self.name == "O" else f"-{self.name}={self.value}"

    @property
    def name_word(self) -> LitWord:
        """The name as written, without its dashes."""
        return self.words[0][slice(*_spelling(self.words[0].text).span("name"))]

    @property
    def value_word(self) -> LitWord:
        """The value as written, which is empty if there is none."""
        word, *following = self.words
        return following[0] if following else word[_spelling(word.text).end() :]

    @property
    def role(self) -> Role:
        return _role(self.name)

    @property
    def is_on(self) -> bool:
        """Whether a switch is set, and not cleared as by `-global-isel=0`."""
        return self.value not in ("0", "false", "False", "FALSE")


def read_flags(arguments: Iterable[LitWord | str]) -> tuple[tuple[Flag, ...], str | None]:
    """Split llc's arguments into its flags and the input file, if they name one.

    Only llc knows which of its flags take a value. Since it takes only one input, any other bare
    word is the value of the flag before it.
    """
    words = [LitWord(word) if isinstance(word, str) else word for word in arguments]
    flags: list[Flag] = []
    input_file = None
    words.reverse()
    while words:
        word = words.pop()
        if word.text == "-" or not word.text.startswith("-"):
            input_file = word.text
            continue
        flag = _flag(word)
        if flag.value is None and words and _is_value(words[-1].text, flag):
            value = words.pop()
            flag = Flag(flag.name, value.text, (word, value))
        flags.append(flag)
    return tuple(flags), input_file


def target_options(flags: Iterable[Flag]) -> dict[str, str]:
    """The values given for `mtriple`, `march`, `mcpu` and `mattr`. Repeated `mattr` accumulate."""
    options: dict[str, str] = {}
    for flag in flags:
        if flag.role is Role.TARGET and flag.value is not None:
            adds_up = flag.name == "mattr" and flag.name in options
            options[flag.name] = f"{options[flag.name]},{flag.value}" if adds_up else flag.value
    return options


@lru_cache(maxsize=1024)
def _role(name: str) -> Role:
    return next((role for role, names in _NAMES.items() if re.fullmatch(names, name)), Role.RESULT)


def _spelling(argument: str) -> re.Match[str]:
    found = _UP_TO_VALUE.match(argument)
    assert found, "the pattern matches any text"
    return found


def _flag(word: LitWord) -> Flag:
    found = _spelling(word.text)
    name, value = found["name"], word.text[found.end() :]
    has_value = value or found[0].endswith("=")
    return Flag("passes" if name == "p" else name, value if has_value else None, (word,))


def _is_value(following: str, flag: Flag) -> bool:
    if flag.role in _ALWAYS_HAS_VALUE:
        return True
    return not following.startswith("-") and not _INPUT.fullmatch(following)
