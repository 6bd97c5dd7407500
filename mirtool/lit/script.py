"""What a test's RUN lines do. Every command of mirtool reads them through `read_script`."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from mirtool.files import plain_text
from mirtool.lazy import regex
from mirtool.lit.commands import Pipeline
from mirtool.lit.directives import RunLine, expand_run_lines, read_directives
from mirtool.lit.file_checks import FileCheckRun
from mirtool.lit.flags import Flag, Role, read_flags, target_options
from mirtool.lit.llc_runs import LlcRun, Part

_PART_START = regex(r"^(?:.|//)--- (.*)\n?", re.MULTILINE)
_SUBSTITUTION = regex(r"%(?:\{[^}]*\}|\w+|.?)")
_ROLES_THAT_NEED_VALUES = (Role.TARGET, Role.PASSES, Role.RESULT)


class Script:
    """The lit directives of one test. `%S` stands for the folder of its absolute `path`."""

    def __init__(self, text: str, path: str | None = None) -> None:
        self.text = plain_text(text)
        self._path = path
        self.directives = list(read_directives(self.text))
        self.run_lines = list(expand_run_lines(self.directives))

    @property
    def _meanings(self) -> dict[str, str]:
        folder = str(Path(self._path).parent) if self._path else None
        return {"%%": "%"} | ({"%S": folder, "%p": folder} if folder else {})

    def _listed(self, keyword: str) -> list[str]:
        values = [each.value.text for each in self.directives if each.keyword == keyword]
        return [item.strip() for value in values for item in value.split(",") if item.strip()]

    @cached_property
    def is_expected_to_fail(self) -> bool:
        """Whether it has an `XFAIL`, for any configuration."""
        return bool(self._listed("XFAIL:"))

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        """The conditions under which lit runs the test at all."""
        unsupported = (f"!({condition})" for condition in self._listed("UNSUPPORTED:"))
        return *self._listed("REQUIRES:"), *unsupported

    def _calls(self, tool: str) -> Iterator[tuple[RunLine, Pipeline, int]]:
        for run_line in self.run_lines:
            for pipeline in run_line.pipelines:
                for index, command in enumerate(pipeline):
                    if tool in command.program and command.tool == tool:
                        yield run_line, pipeline, index

    @cached_property
    def llc_runs(self) -> list[LlcRun]:
        """Every call of llc, in order."""
        return [self._llc_run(*call) for call in self._calls("llc")]

    @property
    def first_run(self) -> LlcRun | None:
        """The first call of llc. It decides the target for commands that can use only one."""
        return self.llc_runs[0] if self.llc_runs else None

    @cached_property
    def file_checks(self) -> list[FileCheckRun]:
        """Every call of FileCheck, in order."""
        return [FileCheckRun(run.line, line, at) for run, line, at in self._calls("FileCheck")]

    @cached_property
    def check_prefixes(self) -> tuple[str, ...]:
        """The prefixes of all calls of FileCheck."""
        return tuple(dict.fromkeys(prefix for run in self.file_checks for prefix in run.prefixes))

    @cached_property
    def target_options(self) -> dict[str, str]:
        """The target options of the first llc, else of the first other tool that has any."""
        if self.first_run:
            return self.first_run.target_options
        commands = (command for run_line in self.run_lines for command in run_line.commands)
        given = (target_options(read_flags(command.words)[0]) for command in commands)
        return next(filter(None, given), {})

    @cached_property
    def parts(self) -> dict[str, Part]:
        """The files that `split-file` makes of the test, by their paths, such as `%t/a.mir`."""
        for _, pipeline, index in self._calls("split-file"):
            names = [word for word in pipeline[index].arguments if not word.startswith("-")]
            if len(names) == 2 and names[0] == "%s":
                return {posixpath.join(names[1], part.name): part for part in _parts(self.text)}
        return {}

    def _llc_run(self, run_line: RunLine, pipeline: Pipeline, index: int) -> LlcRun:
        llc = pipeline[index]
        flags, source = read_flags(llc.words)
        if source in (None, "-"):
            source = llc.standard_input or _piped_file(pipeline[:index])
        part = self._part(source) if source and source != "%s" else None
        if source == "%s" or part:
            obstacle = next(filter(None, map(self._unknown_substitution, flags)), None)
        elif source:
            obstacle = f"llc reads {source}, and not this file"
        elif index:
            obstacle = f"llc reads what {pipeline[index - 1].tool} prints, and not this file"
        else:
            obstacle = "llc is not given this file, %s"
        may_fail = llc.expects_failure or llc.failure_is_ignored or self.is_expected_to_fail
        return LlcRun(
            line=run_line.line,
            flags=tuple(map(self._expanded, flags)),
            reads_test=source == "%s",
            part=part,
            must_succeed=not may_fail,
            conditions=(*self.conditions, *run_line.conditions),
            obstacle=obstacle,
            command=llc,
            pipeline=pipeline,
        )

    def _part(self, path: str) -> Part | None:
        """The part at a path. After `cd %t`, the path is the part's bare name."""
        path = posixpath.normpath(path)
        return next((part for at, part in self.parts.items() if path in (at, part.name)), None)

    def _unknown_substitution(self, flag: Flag) -> str | None:
        if flag.role in _ROLES_THAT_NEED_VALUES:
            for name in _SUBSTITUTION.findall(str(flag)):
                if name not in self._meanings:
                    return f"only lit knows what {name} stands for in '{flag}'"
        return None

    def _expanded(self, flag: Flag) -> Flag:
        if not flag.value or "%" not in flag.value:
            return flag
        value = _SUBSTITUTION.sub(lambda name: self._meanings.get(name[0], name[0]), flag.value)
        return replace(flag, value=value)


def read_script(source: str | Iterable[str], path: str | os.PathLike[str] | None = None) -> Script:
    """Read the RUN lines of a test's text, or of some of its lines, such as its comments.

    `path` gives `%S` its meaning. The result is shared between callers, who must not change it.
    """
    text = source if isinstance(source, str) else "\n".join(source)
    if not path or path == "-":
        return _script(text, None)
    return _script(text, os.path.join(os.getcwd(), path))  # noqa: PTH109, PTH118 - it is quicker.


_script = lru_cache(maxsize=2)(Script)


def _piped_file(before: Pipeline) -> str | None:
    """The file that `cat FILE |` passes on unchanged."""
    if len(before) == 1 and before[0].tool == "cat" and len(before[0].arguments) == 1:
        return before[0].arguments[0]
    return None


def _parts(text: str) -> Iterator[Part]:
    preamble, *names_and_texts = _PART_START.split(text)
    line = preamble.count("\n") + 2
    for name, part in zip(names_and_texts[::2], names_and_texts[1::2], strict=True):
        yield Part(name.strip(), line, part)
        line += part.count("\n") + 1
