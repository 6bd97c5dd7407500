"""The `RUN:` lines of a lit test, as data. They are never given to a shell."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_DIRECTIVE = re.compile(r"RUN:(.*)")
_WORD = re.compile(r"""\|\||&&|[|;]|\d?(?:>>?|<)&?|&>|(?:[^\s|;<>"'\\]|\\.|"[^"]*"|'[^']*')+""")
_QUOTING = re.compile(r""""([^"]*)"|'([^']*)'|\\(.)""")
_REDIRECTION = re.compile(r"\d?(?:>>?|<)&?|&>")
_CONDITION = re.compile(r"%if\s.*?%\{|%else\s*%\{.*?%\}|%\}")
_SHELL_SYNTAX = re.compile(r"""["'\\;&<>]|\S\||\|\S""")
_AROUND_TOOL = re.compile(r"^.*/|^%|(?:-\d+(?:\.\d+)*)?(?:\.exe)?$")
_SEPARATORS = frozenset(("|", "||", "&&", ";"))
_TARGET_OPTIONS = ("mtriple", "march", "mcpu", "mattr")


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

    @property
    def tool(self) -> str:
        """The program without folder or version: "llc" for `/usr/bin/llc-22`."""
        return _AROUND_TOOL.sub("", self.program)

    def values(self, option: str) -> list[str]:
        """Every value of an option that takes one, named without dashes."""
        found: list[str] = []
        for index, argument in enumerate(self.arguments):
            name, equals, value = argument.partition("=")
            if name.startswith("-") and name.lstrip("-") == option:
                found += [value] if equals else self.arguments[index + 1 : index + 2]
        return found

    def value(self, option: str) -> str | None:
        """The last value of an option that takes one, which is the one that counts."""
        values = self.values(option)
        return values[-1] if values else None

    def has(self, option: str) -> bool:
        """Whether the option is there, with a value or without."""
        return any(
            argument.startswith("-") and argument.partition("=")[0].lstrip("-") == option
            for argument in self.arguments
        )

    def target_options(self) -> dict[str, str]:
        """Those of `mtriple`, `march`, `mcpu` and `mattr` that it gives."""
        options: dict[str, str] = {}
        for index, argument in enumerate(self.arguments):
            name, equals, value = argument.lstrip("-").partition("=")
            if name in _TARGET_OPTIONS and argument.startswith("-"):
                if not equals:
                    value = "".join(self.arguments[index + 1 : index + 2])
                if name == "mattr" and name in options:  # llc adds these up
                    value = f"{options[name]},{value}"
                options[name] = value
        return options


@dataclass(frozen=True, slots=True)
class RunLine:
    """One RUN line, with its continuations joined."""

    line: int
    text: str

    @property
    def pipelines(self) -> list[list[Command]]:
        """Its commands. `|` joins those of a pipeline; `&&`, `||` and `;` start a new one.

        Of `%if feature %{ a %} %else %{ b %}`, it is `a` that is taken.
        """
        text = _CONDITION.sub(" ", self.text) if "%if" in self.text else self.text
        pipelines: list[list[Command]] = [[]]
        words: list[str] = []
        for word in (*(_WORD.findall(text) if _SHELL_SYNTAX.search(text) else text.split()), ";"):
            if word not in _SEPARATORS:
                words.append(word)
                continue
            if command := _command(words):
                pipelines[-1].append(command)
            if word != "|":
                pipelines.append([])
            words = []
        return [pipeline for pipeline in pipelines if pipeline]

    @property
    def commands(self) -> list[Command]:
        """The commands of all its pipelines."""
        return [command for pipeline in self.pipelines for command in pipeline]


def run_lines(source: str | Iterable[str]) -> Iterator[RunLine]:
    """The RUN lines of a file's text, or of some of its lines, such as its comments."""
    text = source if isinstance(source, str) else "\n".join(source)
    line, counted = 1, 0
    parts: list[str] = []
    for match in _DIRECTIVE.finditer(text):
        if not parts:
            line += text.count("\n", counted, match.start())
            counted = match.start()
        part = match[1].strip()
        parts.append(part.removesuffix("\\").strip())
        if not part.endswith("\\"):
            yield RunLine(line, " ".join(parts))
            parts = []
    if parts:
        yield RunLine(line, " ".join(parts))


def first_llc_command(source: str | Iterable[str]) -> Command | None:
    """The first call of llc in the RUN lines. The rest of the file is not looked at."""
    for run_line in run_lines(source):
        if "llc" in run_line.text:
            for command in run_line.commands:
                if command.tool == "llc":
                    return command
    return None


def target_options(source: str | Iterable[str]) -> dict[str, str]:
    """The `mtriple`, `march`, `mcpu` and `mattr` that the first llc command gives.

    Where llc is not called, they come from the first other tool, such as llvm-reduce, to give any.
    """
    from_another_tool: dict[str, str] = {}
    for run_line in run_lines(source):
        for command in run_line.commands:
            if command.tool == "llc":
                return command.target_options()
            from_another_tool = from_another_tool or command.target_options()
    return from_another_tool


def _command(words: list[str]) -> Command | None:
    plain: list[str] = []
    redirections = []
    rest = iter(words)
    for word in rest:
        if word[-1] in "<>&" and _REDIRECTION.fullmatch(word):
            redirections.append((word, _unquote(next(rest, ""))))
        else:
            plain.append(_unquote(word))

    prefix = 0
    while prefix < len(plain) and (
        plain[prefix] in ("not", "--crash", "env") or "=" in plain[prefix]
    ):
        prefix += 1
    if prefix == len(plain):
        return None
    return Command(
        plain[prefix],
        tuple(plain[prefix + 1 :]),
        tuple(redirections),
        expects_failure=plain[:prefix].count("not") % 2 == 1,
        expects_crash="--crash" in plain[:prefix],
    )


def _unquote(word: str) -> str:
    if '"' in word or "'" in word or "\\" in word:
        return _QUOTING.sub(lambda quoted: quoted[quoted.lastindex or 0], word)
    return word
