"""The registers that AMDGPU's `machineFunctionInfo` names."""

from collections.abc import Iterator

from mirtool.backends.base import StateRegister
from mirtool.model import MachineFunctionInfo
from mirtool.model.mapping import keys_of
from mirtool.model.target_info import Argument, ArgumentInfo

_CLASSES = {
    "scratch_rsrc_reg": "sgpr_128",
    "frame_offset_reg": "sgpr_32",
    "stack_ptr_offset_reg": "sgpr_32",
    **dict.fromkeys(("spill_phys_vgprs", "wwm_reserved_regs", "vgpr_for_agpr_copy"), None),
    **dict.fromkeys(("sgpr_for_exec_copy", "long_branch_reserved_reg"), None),
}
"""The fields that name registers, each with the class that llc asks for."""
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


def state_registers(info: MachineFunctionInfo) -> Iterator[StateRegister]:
    """Each register that is named, other than the stand-ins that are the keys' defaults."""
    for field, class_name in _CLASSES.items():
        key, value = keys_of(MachineFunctionInfo)[field], getattr(info, field)
        if value is not None and value != key.default:
            for register in value if isinstance(value, list) else [value]:
                yield StateRegister(info, key.name, register, class_name)
    for field, argument in arguments(info):
        if argument.reg is not None:
            class_name = _ARGUMENT_CLASSES.get(field, "sgpr_32")
            yield StateRegister(argument, "reg", argument.reg, class_name)
