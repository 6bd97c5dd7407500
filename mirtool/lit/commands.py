"""The commands of a RUN line, as data. They are never given to a shell."""

import re
from collections.abc import Iterator
from dataclasses import field

from mirtool.lazy import regex
from mirtool.lit.words import LitWord
from mirtool.records import dataclass

_WORD = re.compile(r"""\|\||&&|[|;]|\d?(?:>>?|<)&?|&>|(?:[^\s|;<>"'\\]++|\\.|"[^"]*"|'[^']*')+""")
_QUOTED_OR_PLAIN = regex(r""""([^"]*)"|'([^']*)'|\\(.)|([^"'\\]+)""")
_REDIRECTION = regex(r"\d?(?:>>?|<)&?|&>")
_AROUND_TOOL = re.compile(r"^.*/|^%|(?:-\d+(?:\.\d+)*)?(?:\.exe)?$")
_SEPARATORS = frozenset(("|", "||", "&&", ";"))


@dataclass(frozen=True, slots=True)
class Command:
    """One program of a RUN line, with quotes removed and lit's `%s` and `%t` left as they are."""

    program: str
    arguments: tuple[str, ...]
    redirections: tuple[tuple[str, str], ...] = ()
    """Pairs such as `("<", "%s")` and `("2>&", "1")`."""
    expects_failure: bool = False
    """Whether it stands after `not`, or after `not --crash`."""
    expects_crash: bool = False
    failure_is_ignored: bool = False
    """Whether `||` follows the command's pipeline, as in `llc ... || true`."""
    words: tuple[LitWord, ...] = field(default=(), repr=False, compare=False)
    """The arguments again, with their positions."""

    @property
    def tool(self) -> str:
        """The program without folder or version: "llc" for `/usr/bin/llc-22`."""
        return _AROUND_TOOL.sub("", self.program)

    @property
    def standard_input(self) -> str | None:
        """The file after `<`."""
        return next((name for sign, name in self.redirections if sign in ("<", "0<")), None)

    @property
    def standard_output(self) -> str | None:
        """The file after `>`."""
        signs = (">", ">>", "1>", "&>")
        return next((name for sign, name in self.redirections if sign in signs), None)

    def value_words(self, *options: str) -> Iterator[LitWord]:
        """Every value of the given options, which are named without dashes."""
        words = self.words or tuple(map(LitWord, self.arguments))
        for index, word in enumerate(words):
            name, equals, _ = word.text.partition("=")
            if name.startswith("-") and name.lstrip("-") in options:
                yield from [word[len(name) + 1 :]] if equals else words[index + 1 : index + 2]

    def values(self, option: str) -> list[str]:
        """The text of every value of an option, which is named without dashes."""
        return [word.text for word in self.value_words(option)]

    def value(self, option: str) -> str | None:
        """The last value of an option, which overrides the earlier ones."""
        values = self.values(option)
        return values[-1] if values else None

    def has(self, option: str) -> bool:
        """Whether the option is there, with a value or without."""
        return any(
            argument.startswith("-") and argument.partition("=")[0].lstrip("-") == option
            for argument in self.arguments
        )


Pipeline = tuple[Command, ...]


def read_pipelines(line: LitWord) -> tuple[Pipeline, ...]:
    """Split a command line. `|` joins the commands of a pipeline; `&&`, `||` and `;` end it."""
    pipelines: list[Pipeline] = []
    stages: list[list[LitWord]] = [[]]
    for word in (
        *(line[slice(*found.span())] for found in _WORD.finditer(line.text)),
        LitWord(";"),
    ):
        if word.text not in _SEPARATORS:
            stages[-1].append(word)
        elif word.text == "|":
            stages.append([])
        else:
            commands = (_command(words, word.text == "||") for words in stages)
            pipelines.append(tuple(filter(None, commands)))
            stages = [[]]
    return tuple(filter(None, pipelines))


def _command(words: list[LitWord], failure_is_ignored: bool) -> Command | None:
    plain: list[LitWord] = []
    redirections = []
    rest = iter(words)
    for word in rest:
        if word.text[-1] in "<>&" and _REDIRECTION.fullmatch(word.text):
            redirections.append((word.text, _unquote(next(rest, LitWord(""))).text))
        else:
            plain.append(_unquote(word))

    texts = [word.text for word in plain]
    for index, program in enumerate(texts):
        if program not in ("not", "--crash", "env", "!") and "=" not in program:
            before = texts[:index]
            return Command(
                program,
                tuple(texts[index + 1 :]),
                tuple(redirections),
                expects_failure=(before.count("not") + before.count("!")) % 2 == 1,
                expects_crash="--crash" in before,
                failure_is_ignored=failure_is_ignored,
                words=tuple(plain[index + 1 :]),
            )
    return None


def _unquote(word: LitWord) -> LitWord:
    if '"' in word.text or "'" in word.text or "\\" in word.text:
        pieces = _QUOTED_OR_PLAIN.finditer(word.text)
        return LitWord.join(word[slice(*piece.span(piece.lastindex or 0))] for piece in pieces)
    return word
