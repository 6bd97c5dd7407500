"""A test on its way from one version of LLVM to another."""

from collections.abc import Iterator
from functools import cached_property

from mirtool.migrate.versions import Version
from mirtool.model import Function, Instruction
from mirtool.rewrite.lit_file import LitFile, Path
from mirtool.selection import TargetOptions, select_target
from mirtool.target import Subtarget


class Migration(LitFile):
    """A test that is being migrated from the version `source` to the version `goal`.

    Its `selection` is that of the goal.
    """

    def __init__(
        self, text: str, source: Version, goal: Version, options: TargetOptions, path: Path | None
    ) -> None:
        super().__init__(text, goal.options(options), path)
        self.source, self.goal = source, goal

    @property
    def target_name(self) -> str | None:
        return self.selection.target.name if self.selection.target else None

    @cached_property
    def old(self) -> Subtarget | None:
        """The target in the source's own tables, if it has any."""
        if self.source.tables is None:
            return None
        return select_target(self.module, self.source.options(self.options)).subtarget()

    @cached_property
    def new(self) -> Subtarget | None:
        """The target in the goal's own tables, if it has any."""
        return self.selection.subtarget() if self.goal.tables else None

    def instructions(self, *opcodes: str) -> Iterator[tuple[Function, Instruction]]:
        """The instructions that now have one of some opcodes, each with its function."""
        if any(opcode in self.edits[number] for number in self.code for opcode in opcodes):
            for function in self.module.functions:
                for instruction in function.instructions():
                    if instruction.opcode in opcodes:
                        yield function, instruction

    def warn_of_number(self, line: int, what: str) -> None:
        """Report a number that TableGen assigns anew in each release, and that stays as it is."""
        message = f"{what} is numbered for {self.source}, and may differ in {self.goal}"
        self.warn("stale-number", line, message)

    def rename_key(self, old: str, new: str) -> None:
        """Rename a key of the header, there and in the CHECK lines."""
        for number in (*self.header, *self.checks):
            if old in self.edits[number]:
                self.substitute_in(number, rf"(?<![\w-]){old}(?=\s*:)", new)
