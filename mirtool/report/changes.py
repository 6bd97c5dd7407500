"""What each pass did to each function, worked out from the texts between the passes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mirtool.diagnostics import unified_diff
from mirtool.diff import compare
from mirtool.model import Function, Module
from mirtool.model.fields import Source
from mirtool.selection import TargetOptions
from mirtool.syntax.parse_module import ModuleParser


@dataclass(frozen=True, slots=True)
class Change:
    """One function after one pass."""

    listing: str
    """Its text."""
    diff: str = ""
    """Lines that start with `@@`, `+`, `-` or a space; empty if its text is the same, or new."""
    by_meaning: bool = True
    """False if `diff` compares plain text, since only that differs or since one does not parse."""
    is_new: bool = False
    """Whether it had no body before."""
    since: str = ""
    """The pass after which it was last seen."""


@dataclass(frozen=True, slots=True)
class _Version:
    module: Module
    """With this function alone."""
    text: str
    stage: str

    @property
    def function(self) -> Function:
        return self.module.functions[0]


class History:
    """Is given the text after each pass, in order."""

    def __init__(self, target: TargetOptions) -> None:
        self._target = target
        self._text: str | None = None
        self._names: list[str] = []
        """The functions of `_text`."""
        self._latest: dict[str, _Version] = {}

    def step(self, stage: str, text: str) -> dict[str, Change]:
        """The functions of `text` by name, each against the last text that had it."""
        if text == self._text:  # Most passes change nothing.
            versions = [replace(self._latest[name], stage=stage) for name in self._names]
        else:
            versions = list(_versions(stage, text))
        changes = {
            new.function.name: self._change(self._latest.get(new.function.name), new)
            for new in versions
        }
        self._latest |= {new.function.name: new for new in versions}
        self._text, self._names = text, list(changes)
        return changes

    def _change(self, old: _Version | None, new: _Version) -> Change:
        if old is None or not old.function.blocks:
            return Change(new.text, is_new=bool(new.function.blocks))
        if old.text == new.text:
            return Change(new.text)
        if not (old.function.incomplete or new.function.incomplete):
            differences = compare(old.module, new.module, self._target)
            if diff := "".join(map(str, differences)):
                return Change(new.text, diff, since=old.stage)
        diff = unified_diff(old.text, new.text, "", "").split("\n", 2)[2]
        return Change(new.text, diff, by_meaning=False, since=old.stage)


def _versions(stage: str, text: str) -> Iterator[_Version]:
    source = Source(text)
    parser = ModuleParser(source)
    module = parser.parse()
    for function, span in zip(module.functions, parser.spans.functions, strict=True):
        listing = "\n".join(source.lines[span.start - 1 : span.stop - 1]).strip("\n") + "\n"
        yield _Version(module.model_copy(update={"functions": [function]}), listing, stage)
