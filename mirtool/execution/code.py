"""Compiled code, and having llc finish a compilation to get it."""

import re
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import Llc, LlcResult
from mirtool.llvm.llc import Language

if TYPE_CHECKING:
    from mirtool.execution.linking import Image

_EDITS = {
    # A private global has no symbol, and so the interpreter could not be told its address.
    re.compile(r"^( *@\S+ = )private ", re.MULTILINE): r"\1internal ",
    # Generic MIR does not record these promises, so random arguments and results would break them.
    re.compile(r" (range\(i\d+ -?\d+, -?\d+\)|nofpclass\([a-z ]+\))"): "",
    re.compile(r"^( *%\S+ = (?:\w+ )?call .*), !range !\d+", re.MULTILINE): r"\1",
}


class CompileError(MirtoolError):
    """llc made no object file. `result` says why."""

    def __init__(self, result: LlcResult) -> None:
        super().__init__(f"llc could not finish the compilation: {result.complaints[0].message}")
        self.result = result


def require_emulator() -> None:
    if not (find_spec("unicorn") and find_spec("elftools")):
        advice = "install it with: pip install 'mirtool[prove]'"
        raise MirtoolError(f"running compiled code needs an emulator; {advice}")


class Code:
    """The functions and the data of one object file, linked and ready to run."""

    def __init__(self, image: "Image") -> None:
        self.image = image

    @classmethod
    def from_object(cls, object_file: bytes) -> Self:
        """Link an ELF object. `compare_code` needs it to have a section for each function."""
        require_emulator()
        from elftools.common.exceptions import ELFError

        from mirtool.execution.linking import Image

        try:
            return cls(Image(object_file))
        except ELFError as error:
            raise MirtoolError(f"this is not an ELF object file: {error}") from None


def finish(llc: Llc, text: str, *flags: str, language: Language = "mir") -> Code:
    """Compile `text` to the end. For MIR, `flags` say where to start, as `-start-after` does."""
    require_emulator()
    for pattern, replacement in _EDITS.items():
        text = pattern.sub(replacement, text)
    wanted = ("-filetype=obj", "-function-sections", "-data-sections")
    given = {flag.lstrip("-").partition("=")[0] for flag in (*llc.flags, *flags)}
    added = [flag for flag in wanted if flag[1:] not in given]
    result = llc.run(text, *flags, *added, language=language)
    if not result.ok:
        raise CompileError(result)
    return Code.from_object(result.output.encode(errors="surrogateescape"))
