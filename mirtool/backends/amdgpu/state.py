"""The registers that AMDGPU's `machineFunctionInfo` names."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from mirtool.model import MachineFunctionInfo
from mirtool.model.mapping import keys_of
from mirtool.model.references import HeaderReference
from mirtool.model.target_info import Argument, ArgumentInfo

FRAME_CLASSES = {
    "scratch_rsrc_reg": "sgpr_128",
    "frame_offset_reg": "sgpr_32",
    "stack_ptr_offset_reg": "sgpr_32",
}
"""The fields that name the registers of the frame, each with the class that llc asks for."""
_ARGUMENT_CLASSES = {
    "private_segment_buffer": "sgpr_128",
    **dict.fromkeys(("dispatch_ptr", "queue_ptr", "kernarg_segment_ptr", "dispatch_id"), "sreg_64"),
    **dict.fromkeys(("flat_scratch_init", "implicit_arg_ptr", "implicit_buffer_ptr"), "sreg_64"),
    **dict.fromkeys(("work_item_id_x", "work_item_id_y", "work_item_id_z"), "vgpr_32"),
}
"""The other hidden arguments are in `sgpr_32`."""


def arguments(info: MachineFunctionInfo) -> Iterator[tuple[str, Argument]]:
    """Each hidden argument that is given, after the name of its field."""
    for field in keys_of(ArgumentInfo) if info.argument_info else ():
        if argument := getattr(info.argument_info, field):
            yield field, argument


def reserving(registers: Collection[str]) -> MachineFunctionInfo | None:
    """The state that gives some of these registers their usual roles in a frame, if any has one."""
    quads = (name for name in sorted(registers) if re.fullmatch(r"sgpr\d+(_sgpr\d+){3}", name))
    usual = dict(zip(FRAME_CLASSES, (next(quads, ""), "sgpr33", "sgpr32"), strict=True))
    fields: dict[str, Any] = {key: f"${name}" for key, name in usual.items() if name in registers}
    return MachineFunctionInfo(**fields) if fields else None


def class_of(info: MachineFunctionInfo, reference: HeaderReference) -> str | None:
    """The class that llc asks a named register to be in, if any."""
    for field, argument in arguments(info):
        if argument is reference.mapping:
            return _ARGUMENT_CLASSES.get(field, "sgpr_32")
    return FRAME_CLASSES.get(reference.field)
