"""Warnings about CHECK lines that FileCheck never applies, so that a test passes vacuously."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from mirtool.checking.run_lints import warning_at
from mirtool.diagnostics import Diagnostic, Fix, Severity, closest, did_you_mean
from mirtool.lit import CheckLine, LitWord, Script, read_check_lines
from mirtool.lit.file_checks import SUFFIXES
from mirtool.records import dataclass

_COMMENT = re.compile(r"^[ \t]*[;#]+[ \t]*(?P<word>[A-Za-z][\w-]*)(?P<rest>.*)", re.MULTILINE)
_SUFFIX = re.compile(rf"-(?:{'|'.join(SUFFIXES)})(?:-\d+)?$")
_PREFIX_OPTION = re.compile(r"check-prefix(?:es)?[= ]['\"]?([\w,-]+)")
_NO_CHECK = re.compile(
    r"(?i)TODO|FIXME|DISABLE|^X+-?CHECK|^NO-?CHECK"
    r"|^(?:COM|NOTE|RUN|(?:RE)?DEFINE|XFAIL|REQUIRES|UNSUPPORTED)\b"
)
"""First words of comments that FileCheck is meant to ignore."""
_PROSE = re.compile(r"[^\s;]|\s*(?:[A-Za-z][a-z]*[,.]?(?: |$)|$)")
"""Text after a prefix that shows the comment to be prose, as in `GFX9 has no such hazard`."""
_PATTERN = re.compile(r"^\s+\w+ .*%bb\.\d|^:?\s+(?:\w+ )?[$%]\S+ = \w|\[\[\w+[]:]|\{\{")
"""Signs that a comment holds a FileCheck pattern: a branch, a def, a variable or a regex."""
_LABEL = re.compile(r"name: +['\"]?([\w.$-]+)['\"]?")
_FUNCTION_NAME = re.compile(r"^ *(?:name *: *['\"]?|define [^@\n]*@\"?)([\w.$-]+)", re.MULTILINE)
_MADE_BY_PASSES = ("OUTLINED_FUNCTION", "__llvm_")
_MOST_HINTS = 20
"""Suggestions are limited, since each one searches the names of all functions."""


@dataclass
class CheckLints:
    """The warnings about one test's CHECK lines."""

    script: Script

    def __iter__(self) -> Iterator[Diagnostic]:
        script = self.script
        arguments = (word for run in script.file_checks for word in run.command.arguments)
        has_unknown_prefixes = any(line.obstacle for line in script.run_lines) or any(
            "%" in word and word != "%s" and not re.search(r"%[tS]|^--?(D|implicit)", word)
            for word in arguments
        )
        if script.run_lines and not has_unknown_prefixes:
            yield from self._unused_prefixes()
            yield from self._ignored_comments()
            yield from self._unknown_labels()

    @cached_property
    def _checks(self) -> list[CheckLine]:
        return list(read_check_lines(self.script.text, self.script.check_prefixes))

    @cached_property
    def _comments(self) -> list[tuple[LitWord, str]]:
        """The first word and the rest of each comment line that FileCheck does not read."""
        text, read = self.script.text, {check.line for check in self._checks}
        comments, line, counted = [], 1, 0
        for found in _COMMENT.finditer(text):
            line += text.count("\n", counted, found.start())
            counted = found.start()
            if line not in read:
                word = LitWord.at(found["word"], line, found.start("word") - counted + 1)
                comments.append((word, found["rest"]))
        return comments

    def _unused_prefixes(self) -> Iterator[Diagnostic]:
        present = {check.prefix for check in self._checks}
        for run in self.script.file_checks:
            if not run.reads_test or run.allows_unused_prefixes:
                continue
            default = [] if run.command.has("implicit-check-not") else [LitWord("CHECK")]
            for word in run.prefix_words or default:
                if word.text not in present:
                    others = {_SUFFIX.sub("", each.text) for each, _ in self._comments}
                    message = f"no line has the prefix {word.text}"
                    hint = did_you_mean(word.text, filter(str.isupper, others - {word.text}))
                    yield warning_at(word, "unused-prefix", message + hint, run.line)

    def _ignored_comments(self) -> Iterator[Diagnostic]:
        """Warn of comments meant as directives: misspelt ones, and those with an unused prefix."""
        given = set(self.script.check_prefixes)
        # A prefix that a commented-out RUN line names is not reported.
        mentioned = {*given, *",".join(_PREFIX_OPTION.findall(self.script.text)).split(",")}
        live = given | ({"CHECK"} - mentioned)
        accounted = live | mentioned
        orphans: dict[str, list[tuple[LitWord, str]]] = {}
        for word, rest in self._comments:
            prefix = _SUFFIX.sub("", word.text)
            if _NO_CHECK.search(word.text):
                continue
            if not rest.startswith((":", "{")):
                is_prose = _PROSE.match(rest) and not _PATTERN.search(rest)
                if prefix in live and (prefix != word.text or not is_prose):
                    yield _misspelt(word, "lacks its colon", None)
            elif prefix not in accounted and (meant := _meant_directive(word.text, live)):
                yield _misspelt(word, f"is no directive; did you mean '{meant}'?", meant)
            elif prefix not in mentioned and prefix.isupper():
                orphans.setdefault(prefix, []).append((word, rest))
        for prefix, lines in orphans.items():
            if prefix.startswith("CHECK") or any(
                word.text != prefix or _PATTERN.search(rest) for word, rest in lines
            ):
                count = f"{len(lines)} lines check" if len(lines) > 1 else "this line checks"
                message = f"no RUN line gives FileCheck the prefix {prefix}, so {count} nothing"
                yield warning_at(lines[0][0], "unchecked-prefix", message)

    def _unknown_labels(self) -> Iterator[Diagnostic]:
        labels = [check for check in self._checks if check.suffix == "LABEL"]
        names = set(_FUNCTION_NAME.findall(self.script.text)) if labels else set()
        if any(run.obstacle for run in self.script.llc_runs):
            return
        hints = _MOST_HINTS
        for check in labels:
            found = _LABEL.fullmatch(check.pattern)
            if found and (name := found[1]) not in names and not name.startswith(_MADE_BY_PASSES):
                word = LitWord.at(name, check.line, check.pattern_column + found.start(1))
                hint, hints = did_you_mean(name, names) if hints > 0 else "", hints - 1
                yield warning_at(word, "unknown-label", f"there is no function '{name}'{hint}")


def _meant_directive(word: str, prefixes: Collection[str]) -> str | None:
    """The directive of which a word such as `CHECK-NXT`, `CHECK_NEXT` or `CHEKC` is a typo."""
    for prefix in sorted(prefixes, key=len, reverse=True):
        if word.startswith((f"{prefix}-", f"{prefix}_")):
            tail = word[len(prefix) + 1 :].strip("-")
            if suffix := closest(tail, SUFFIXES[:-1]):
                return f"{prefix}-{suffix}"
    stem = _SUFFIX.sub("", word)
    if "CHECK" in prefixes and stem.isupper() and len(stem) < 7 and closest(stem, ["CHECK"]):
        return "CHECK" + word[len(stem) :]
    return None


def _misspelt(word: LitWord, problem: str, meant: str | None) -> Diagnostic:
    line, column = word.start or (0, 1)
    fix = Fix(f"Write {meant}", line, column, len(word.text), meant) if meant else None
    message = f"FileCheck ignores this line: '{word.text}' {problem}"
    return Diagnostic(
        Severity.WARNING, "misspelt-directive", message, line, column, None, len(word.text), fix
    )
