"""One object file whose functions come from two configurations of llc.

The module is compiled in two parts, which a relocatable link joins. The second part also holds the
module's variables.
"""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.ir import EntityKind, IREntity, index_of, stubs
from mirtool.ir.text import references, rewrite
from mirtool.ir.tokens import NAME
from mirtool.llvm import ToolNotFoundError, find_tool, run_process
from mirtool.model.names import escape
from mirtool.pipeline.isolation import Batch

_LOCAL_LINKAGE = re.compile(rf"^(\s*(?:define|@{NAME}\s*=))\s*(?:internal|private)\s+")


def split(batch: Batch, chosen: Collection[str]) -> tuple[Batch, Batch]:
    """The module with only the chosen functions, and the module with everything else."""
    return _part(batch, chosen, True).only(chosen), _part(batch, chosen, False).without(chosen)


def _part(batch: Batch, chosen: Collection[str], is_chosen: bool) -> Batch:
    functions = {("@", escape(name)) for name in chosen}

    def placed(entity: IREntity, text: str) -> str | None:
        if entity.name == "asm" and entity.kind is EntityKind.SETTING:
            return None if is_chosen else text
        if not isinstance(entity.name, str):
            return text  # Each part has its own copy of a constant without a name.
        # Each part must be able to refer to what is local to the other.
        text = _LOCAL_LINKAGE.sub(r"\1 hidden ", text)
        if entity.kind is not EntityKind.VARIABLE or re.search(r"=\s*extern", text):
            return text
        if entity.name.startswith("llvm."):
            return None if is_chosen else text
        # An alias of a function, or a table of its blocks, must stay beside it.
        is_tied = re.search(r"\b(?:alias|blockaddress)\b", text)
        goes_with_chosen = bool(is_tied and functions.intersection(references(text)))
        return text if goes_with_chosen == is_chosen else stubs.available_externally(text)

    module = batch.module.model_copy()
    rewrite(module, index_of(module.ir), placed)
    return Batch(module, batch.names)


def link(objects: Collection[Path], output: Path) -> None:
    """Join object files into one."""
    try:
        linker = find_tool("ld.lld")
    except ToolNotFoundError:
        linker = Path(shutil.which("ld") or "ld.lld")
    linked = run_process([linker, "-r", *objects, "-o", output])
    if not linked.ok:
        raise MirtoolError(f"{linker} cannot join good and bad code: {linked.stderr.strip()}")
