"""The top-level functions that draw on several packages."""

from typing import Literal, get_args

from mirtool import syntax
from mirtool.diagnostics import MirtoolError
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target
from mirtool.verifier import verify

__all__ = ["dumps", "verify"]

Style = Literal["preserve", "canonical", "simple"]


def dumps(module: Module, style: Style = "preserve", options: TargetOptions | None = None) -> str:
    """A module's text.

    `preserve` keeps the bytes of all that was not edited. `canonical` prints as llc does, with the
    comments. `simple` also leaves out what llc would infer, for the target that `options` select.
    """
    if style not in get_args(Style):
        raise MirtoolError(f"there is no style '{style}'; choose from {', '.join(get_args(Style))}")
    if style == "simple":
        return syntax.dumps(simplified(module, options), "canonical")
    return syntax.dumps(module, style)


def simplified(module: Module, options: TargetOptions | None = None) -> Module:
    """A copy of the module without what llc would infer."""
    from mirtool.edit import drop_inferred

    selection = select_target(module, options)
    copy = module.model_copy(deep=True)
    for function in copy.functions:
        drop_inferred(function, selection.subtarget(function))
    return copy


def reformat(module: Module, simplify: bool = False, options: TargetOptions | None = None) -> str:
    """The canonical or simple text, with the line ends of the source. It is sure to read back."""
    wanted = simplified(module, options) if simplify else module
    text = syntax.dumps(wanted, "canonical")
    again, mistakes = syntax.parse(text)
    if mistakes or again != wanted:
        reason = mistakes[0].message if mistakes else "it differs; 'mirtool roundtrip' shows where"
        raise MirtoolError(f"left as it is, since the new text would not read back: {reason}")
    source = module.source
    return source.mark + text.replace("\n", source.newline) if source else text
