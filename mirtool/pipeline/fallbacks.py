"""Asking llc why GlobalISel gave up, and on an instruction from which line of the input.

llc renumbers registers and may have expanded the instruction, so its text cannot be looked for in
the input. But a debug location survives all that: llc runs once more, on a copy in which each
instruction's location is its line.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from mirtool.ir import index_of
from mirtool.llvm import Llc, trusted
from mirtool.llvm.complaints import complaint_from_message
from mirtool.model import DILocation, Module
from mirtool.model.names import escape, quote
from mirtool.pipeline.isolation import Batch
from mirtool.pipeline.results import Fallback
from mirtool.syntax import dumps

_FILE = "mirtool-input"
_LOCATION = re.compile(r",? +debug-location .*| \(in function: .*\)$")


def explain_fallbacks(
    llc: Llc, batch: Batch, flags: Sequence[str], stage: str, names: Sequence[str]
) -> Iterator[Fallback]:
    """A record for each of the functions `names`, which `flags` make GlobalISel give up on."""
    with TemporaryDirectory() as folder:
        file = Path(folder) / "remarks.yaml"
        text = dumps(_located(batch.module), "canonical") if batch.module.functions else batch.text
        llc.run(text, *flags, "-global-isel-abort=0", *trusted([f"-pass-remarks-output={file}"]))
        written = file.read_text(errors="replace") if file.exists() else ""
    failures = {
        remark["Function"]: remark
        for remark in YAML(typ="base").load_all(written)
        if remark["Name"].startswith("GISelFailure")
    }
    for name in names:
        remark = failures.get(name, {})
        words = (next(iter(argument.values())) for argument in remark.get("Args", ()))
        reason, instruction = _split(" ".join("".join(words).split()))
        place = remark.get("DebugLoc", {})
        line = int(place["Line"]) if place.get("File") == _FILE else 0
        yield Fallback(name, stage, reason or "llc does not say why", instruction, line)


def _split(message: str) -> tuple[str, str | None]:
    """A remark as its reason and its instruction, which the translator gives as quoted IR."""
    message = _LOCATION.sub("", message)
    if quoted := re.fullmatch(r"(.*?): ' ?(.*)'", message):
        return quoted[1], quoted[2]
    instruction = complaint_from_message(message).instruction
    return message.removesuffix(f": {instruction}"), instruction


def _located(module: Module) -> Module:
    copy = module.model_copy(deep=True)
    ir = copy.ir or "".join(
        f"define void @{quote(escape(function.name))}() {{\nentry:\n  unreachable\n}}\n"
        for function in copy.functions
    )
    # Far above the ids of both the IR and the functions' own metadata nodes.
    scope = 10**6 + max((id for id in index_of(ir).metadata if isinstance(id, int)), default=0)
    file = f'!DIFile(filename: "{_FILE}", directory: "")'
    fields = f'name: "", file: {file}, type: !DISubroutineType(types: null)'
    copy.ir = f"{ir}!{scope} = distinct !DISubprogram({fields})\n"
    for function in copy.functions:
        for instruction in function.instructions():
            if instruction.line and not instruction.is_debug:
                instruction.debug_location = DILocation(line=instruction.line, scope=scope)
    return copy
