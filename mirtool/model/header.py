"""The mappings inside a function's header that all targets share."""

from typing import ClassVar, Literal

from mirtool.model.fields import Refers
from mirtool.model.mapping import (
    I32,
    I64,
    U16,
    U32,
    U64,
    Alignment,
    YamlMapping,
    key,
)

JumpTableKind = Literal[
    "block-address",
    "gp-rel64-block-address",
    "gp-rel32-block-address",
    "label-difference32",
    "label-difference64",
    "inline",
    "custom32",
]
FramePointerPolicy = Literal["none", "non-leaf", "all", "reserved", "non-leaf-no-reserve"]


class TableEntry(YamlMapping):
    """An entry that defines something which operands refer to by number."""

    prefix: ClassVar[str]
    """The text before the number in an operand that refers to the entry."""
    id: U32 = key("id", required=True)

    @property
    def reference(self) -> str:
        """How an operand refers to it, such as `%stack.0`."""
        return f"{self.prefix}{self.id}"


class VirtualRegister(TableEntry):
    """An entry of `registers`."""

    flow = True
    prefix = "%"
    register_class: str = key("class", required=True)
    preferred_register: str | None = key("preferred-register", "", refers=Refers.REGISTER)
    flags: list[str] | None = key("flags", [], flow=True)
    anti_hints: list[str] | None = key("anti-hints", [], flow=True, refers=Refers.VIRTUAL)
    split_from: str | None = key("split-from", "", refers=Refers.VIRTUAL)
    assigned_phys: str | None = key("assigned-phys", "", refers=Refers.PHYSICAL)


class LiveIn(YamlMapping):
    """An entry of a function's `liveins`."""

    flow = True
    reg: str = key("reg", required=True, refers=Refers.PHYSICAL)
    virtual_reg: str | None = key("virtual-reg", "", refers=Refers.VIRTUAL)


class SaveRestorePoint(YamlMapping):
    """An entry of `savePoint` or `restorePoint`, which are lists from LLVM 22."""

    point: str = key("point", required=True, refers=Refers.BLOCK)
    registers: list[str] | None = key("registers", [], refers=Refers.PHYSICAL)


class FrameInfo(YamlMapping):
    """`frameInfo`."""

    is_frame_address_taken: bool | None = key("isFrameAddressTaken", False)
    is_return_address_taken: bool | None = key("isReturnAddressTaken", False)
    has_stack_map: bool | None = key("hasStackMap", False)
    has_patch_point: bool | None = key("hasPatchPoint", False)
    stack_size: U64 | None = key("stackSize", 0)
    offset_adjustment: I32 | None = key("offsetAdjustment", 0)
    max_alignment: U32 | None = key("maxAlignment", 0)
    adjusts_stack: bool | None = key("adjustsStack", False)
    has_calls: bool | None = key("hasCalls", False)
    frame_pointer_policy: FramePointerPolicy | None = key("framePointerPolicy")
    stack_protector: str | None = key("stackProtector", "", refers=Refers.STACK)
    function_context: str | None = key("functionContext", "", refers=Refers.STACK)
    max_call_frame_size: U32 | None = key("maxCallFrameSize", 2**32 - 1)
    cv_bytes_of_callee_saved_registers: U32 | None = key("cvBytesOfCalleeSavedRegisters", 0)
    has_opaque_sp_adjustment: bool | None = key("hasOpaqueSPAdjustment", False)
    has_va_start: bool | None = key("hasVAStart", False)
    has_must_tail_in_var_arg_func: bool | None = key("hasMustTailInVarArgFunc", False)
    has_tail_call: bool | None = key("hasTailCall", False)
    is_callee_saved_info_valid: bool | None = key("isCalleeSavedInfoValid", False)
    local_frame_size: U32 | None = key("localFrameSize", 0)
    save_point: str | list[SaveRestorePoint] | None = key("savePoint", "", refers=Refers.BLOCK)
    restore_point: str | list[SaveRestorePoint] | None = key(
        "restorePoint", "", refers=Refers.BLOCK
    )


class FixedStackObject(TableEntry):
    """An entry of `fixedStack`."""

    flow = True
    prefix = "%fixed-stack."
    type: Literal["default", "spill-slot"] | None = key("type", "default")
    offset: I64 | None = key("offset", 0)
    size: U64 | None = key("size", 0)
    alignment: Alignment | None = key("alignment", 0)
    stack_id: str | None = key("stack-id", "default", bare=True)
    is_immutable: bool | None = key("isImmutable", False)
    is_aliased: bool | None = key("isAliased", False)
    callee_saved_register: str | None = key("callee-saved-register", "", refers=Refers.PHYSICAL)
    callee_saved_restored: bool | None = key("callee-saved-restored", True)
    debug_info_variable: str | None = key("debug-info-variable", "", refers=Refers.METADATA)
    debug_info_expression: str | None = key("debug-info-expression", "", refers=Refers.METADATA)
    debug_info_location: str | None = key("debug-info-location", "", refers=Refers.METADATA)


class StackObject(TableEntry):
    """An entry of `stack`."""

    flow = True
    prefix = "%stack."
    name: str | None = key("name", "", refers=Refers.IR_VALUE)
    type: Literal["default", "spill-slot", "variable-sized"] | None = key("type", "default")
    offset: I64 | None = key("offset", 0)
    size: U64 | None = key("size")
    alignment: Alignment | None = key("alignment", 0)
    stack_id: str | None = key("stack-id", "default", bare=True)
    callee_saved_register: str | None = key("callee-saved-register", "", refers=Refers.PHYSICAL)
    callee_saved_restored: bool | None = key("callee-saved-restored", True)
    local_offset: I64 | None = key("local-offset")
    debug_info_variable: str | None = key("debug-info-variable", "", refers=Refers.METADATA)
    debug_info_expression: str | None = key("debug-info-expression", "", refers=Refers.METADATA)
    debug_info_location: str | None = key("debug-info-location", "", refers=Refers.METADATA)


class EntryValue(YamlMapping):
    """An entry of `entry_values`."""

    flow = True
    entry_value_register: str = key("entry-value-register", required=True, refers=Refers.PHYSICAL)
    debug_info_variable: str = key("debug-info-variable", required=True, refers=Refers.METADATA)
    debug_info_expression: str = key("debug-info-expression", required=True, refers=Refers.METADATA)
    debug_info_location: str = key("debug-info-location", required=True, refers=Refers.METADATA)


class ForwardedArgument(YamlMapping):
    """An entry of a call site's `fwdArgRegs`."""

    flow = True
    arg: U16 = key("arg", required=True)
    reg: str = key("reg", required=True, refers=Refers.PHYSICAL)


class CallSite(YamlMapping):
    """An entry of `callSites`. `bb` and `offset` count blocks and instructions from 0."""

    flow = True
    bb: U32 = key("bb", required=True)
    offset: U32 = key("offset", required=True)
    fwd_arg_regs: list[ForwardedArgument] | None = key("fwdArgRegs", [])
    callee_type_ids: list[U64] | None = key("calleeTypeIds", [], flow=True)


class DebugValueSubstitution(YamlMapping):
    """An entry of `debugValueSubstitutions`."""

    flow = True
    src_inst: U32 = key("srcinst", required=True)
    src_op: U32 = key("srcop", required=True)
    dst_inst: U32 = key("dstinst", required=True)
    dst_op: U32 = key("dstop", required=True)
    subreg: U32 | None = key("subreg")


class Constant(TableEntry):
    """An entry of `constants`. The value is LLVM IR."""

    prefix = "%const."
    value: str | None = key("value", "", refers=Refers.IR)
    alignment: Alignment | None = key("alignment", 0)
    is_target_specific: bool | None = key("isTargetSpecific", False)


class JumpTableEntry(TableEntry):
    """One jump table."""

    prefix = "%jump-table."
    blocks: list[str] | None = key("blocks", [], flow=True, refers=Refers.BLOCK)


class JumpTable(YamlMapping):
    """`jumpTable`: all of a function's jump tables."""

    kind: JumpTableKind = key("kind", required=True)
    entries: list[JumpTableEntry] | None = key("entries", [])


class CalledGlobal(YamlMapping):
    """An entry of `calledGlobals`. `bb` and `offset` count as they do in a call site."""

    bb: U32 = key("bb", required=True)
    offset: U32 = key("offset", required=True)
    callee: str = key("callee", required=True, refers=Refers.GLOBAL)
    flags: U32 = key("flags", required=True)
