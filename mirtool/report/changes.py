"""What each pass did to each function, worked out from the texts between the passes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mirtool.diagnostics import unified_diff
from mirtool.diff import compare
from mirtool.llvm.printout import Printout
from mirtool.model import Function, Module
from mirtool.model.fields import Source
from mirtool.selection import TargetOptions
from mirtool.syntax.parse_module import ModuleParser


@dataclass(frozen=True, slots=True)
class FunctionChange:
    """One function after one pass."""

    listing: str
    """The function's text."""
    diff: str = ""
    """Lines that start with `@@`, `+`, `-` or a space; empty if its body is the same, or new."""
    header_diff: str = ""
    """The same for its keys and tables."""
    by_meaning: bool = True
    """False if `diff` compares plain text, since only that differs or since one does not parse."""
    is_new: bool = False
    """Whether it had no body before."""
    since: str = ""
    """The pass after which it was last seen."""

    @property
    def differs(self) -> bool:
        return bool(self.diff or self.header_diff)


@dataclass(frozen=True, slots=True)
class _Version:
    module: Module
    """A module that holds only this function."""
    text: str
    stage: str

    @property
    def function(self) -> Function:
        return self.module.functions[0]


class History:
    """Compares each function with its last state. `step` takes the text after each pass."""

    def __init__(self, target: TargetOptions) -> None:
        self._target = target
        self._latest: dict[str, _Version] = {}

    def step(self, stage: str, text: str) -> dict[str, FunctionChange]:
        """The functions of `text` by name, each against the last text that had it."""
        known = {version.text: version for version in self._latest.values()}
        printout = Printout.of(text)
        ir, functions = printout.ir, printout.functions
        versions = [replace(known[each], stage=stage) for each in functions if each in known]
        if not functions or len(versions) < len(functions):
            versions += _versions(stage, ir + "".join(f for f in functions if f not in known))
        changes = {
            new.function.name: self._change(self._latest.get(new.function.name), new)
            for new in versions
        }
        self._latest |= {new.function.name: new for new in versions}
        return changes

    def _change(self, old: _Version | None, new: _Version) -> FunctionChange:
        if old is None or not old.function.blocks:
            return FunctionChange(new.text, is_new=bool(new.function.blocks))
        if old.text == new.text:
            return FunctionChange(new.text)
        if not (old.function.incomplete or new.function.incomplete):
            hunks = [
                h for each in compare(old.module, new.module, self._target) for h in each.hunks
            ]
            body = "".join(
                "\n".join((f"@@ {each.place} @@", *each.lines, ""))
                for each in hunks
                if each.place != "header"
            )
            header = (
                f"{line}\n" for each in hunks if each.place == "header" for line in each.lines
            )
            if hunks:
                return FunctionChange(new.text, body, "".join(header), since=old.stage)
        before, after = (each.text.partition("\nbody:") for each in (old, new))
        diffs = (_text_diff(before[part], after[part]) for part in (2, 0))
        return FunctionChange(new.text, next(diffs), next(diffs), by_meaning=False, since=old.stage)


def _text_diff(old: str, new: str) -> str:
    return unified_diff(f"{old}\n", f"{new}\n", "", "").split("\n", 2)[-1]


def _versions(stage: str, text: str) -> Iterator[_Version]:
    source = Source(text)
    parser = ModuleParser(source)
    module = parser.parse()
    for function, span in zip(module.functions, parser.spans.functions, strict=True):
        listing = "\n".join(source.lines[span.start - 1 : span.stop - 1]).strip("\n") + "\n"
        yield _Version(module.model_copy(update={"functions": [function]}), listing, stage)
