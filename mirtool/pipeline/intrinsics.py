"""A hook to legalize intrinsics in Python, just before llc's legalizer does the rest."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from mirtool.edit import Builder, Editor
from mirtool.model import Function, Instruction, Intrinsic
from mirtool.pipeline.contracts import Property
from mirtool.pipeline.python_passes import GiveUp, PassContext, PythonPass, machine_pass

MAX_DEPTH = 64
"""How many times over an intrinsic may be lowered to another."""
MAX_LOWERINGS = 1000
"""How many lowerings one instruction of the input may lead to in all."""


class Legality(Enum):
    """A hook's answer about one intrinsic."""

    ALREADY_LEGAL = auto()
    """It is left to llc. An answer of None means the same."""
    LEGALIZED = auto()
    """The hook has replaced or changed it."""
    UNABLE = auto()
    """The function gets `failedISel`."""


Hook = Callable[[Instruction, Builder], Legality | None]


def intrinsic_legalizer(hook: Hook) -> PythonPass:
    """Make a pass, named after it, of `def hook(instruction, builder)`.

    The hook sees each `G_INTRINSIC`, in all four forms, and then each one that it has emitted.
    The builder emits before the instruction, and `builder.editor.erase` removes it.
    """
    name = hook.__name__.replace("_", "-")
    as_pass = machine_pass(
        name, requires=[Property.IS_SSA], clears=[Property.NO_PHIS], before="legalizer"
    )
    return as_pass(partial(_legalize, hook))


def intrinsic_name(instruction: Instruction) -> str | None:
    """Such as `llvm.riscv.orc.b`; None if the instruction is no generic intrinsic call."""
    if instruction.opcode.startswith("G_INTRINSIC"):
        for operand in instruction.operands:
            if isinstance(operand, Intrinsic):
                return operand.name
    return None


def _legalize(hook: Hook, function: Function, context: PassContext) -> None:
    editor = Editor(function, context.selection.subtarget(function))
    for instruction in list(filter(intrinsic_name, function.instructions())):
        _legalize_tree(hook, editor, instruction)


def _legalize_tree(hook: Hook, editor: Editor, root: Instruction) -> None:
    """Legalize `root`, and in turn every intrinsic that comes of it."""
    waiting: list[tuple[Instruction, tuple[str, ...]]] = [(root, ())]
    lowerings = 0
    while waiting:
        instruction, ancestors = waiting.pop()
        name = intrinsic_name(instruction)
        if name is None or instruction not in editor:
            continue
        if len(ancestors) == MAX_DEPTH or lowerings == MAX_LOWERINGS:
            cycle = " -> ".join((*dict.fromkeys(ancestors), name))
            raise GiveUp(f"lowering {cycle} does not end", instruction)

        builder = Builder(editor, instruction)
        answer = hook(instruction, builder)
        if answer is Legality.UNABLE:
            origin = f", which came of {ancestors[0]}" if ancestors else ""
            raise GiveUp(f"unable to legalize {name}{origin}", instruction)
        if answer is Legality.LEGALIZED:
            lowerings += 1
            renamed = [instruction] if intrinsic_name(instruction) != name else []
            waiting += ((new, (*ancestors, name)) for new in reversed(builder.built + renamed))
        elif answer not in (None, Legality.ALREADY_LEGAL):
            raise TypeError(f"the hook must answer with a Legality, not {answer!r}")
        elif builder.built or instruction not in editor:
            raise ValueError(f"the hook changed {name}, but did not answer Legality.LEGALIZED")
