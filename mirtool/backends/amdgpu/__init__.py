"""AMDGPU's reserved registers and branches."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import chain, dropwhile
from typing import ClassVar

from mirtool.backends import exits
from mirtool.backends.amdgpu import isa, mnemonics, state
from mirtool.backends.amdgpu.budget import ENTRY_POINTS, Budget, budget_of
from mirtool.backends.amdgpu.features import FEATURES
from mirtool.backends.amdgpu.isa import File, files_of
from mirtool.backends.base import KnownBackend, family_of, subtarget_of
from mirtool.backends.frame import Frame
from mirtool.model import Block, MachineFunctionInfo
from mirtool.model.mapping import keys_of
from mirtool.model.memory import Pointer
from mirtool.model.references import HeaderReference
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget, Target

_STAND_INS = tuple(str(keys_of(MachineFunctionInfo)[name].default) for name in state.FRAME_CLASSES)
_NO_BUDGET, _WHOLE_FILES = Budget(0, 0, 0), Budget(1024, 1024, 1024)


class AMDGPU(KnownBackend):
    features = FEATURES
    has_custom_memory = True
    implicit_renamings: ClassVar[Mapping[str, str]] = {"$vcc": "$vcc_lo"}
    convention_masks: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys((*ENTRY_POINTS, "amdgpu_cs_chain"), ""),
        "amdgpu_cs_chain_preserve": "chainpreserve",
        "amdgpu_gfx": "si_gfx",
        "amdgpu_gfx_whole_wave": "si_gfx",
    }

    def reserved(self, context: FunctionContext) -> frozenset[str]:
        budget, named = context.once(_budget_and_named)
        return _reserved(family_of(context).target, budget or _WHOLE_FILES, named)

    def maybe_reserved(self, context: FunctionContext) -> frozenset[str]:
        budget, named = context.once(_budget_and_named)
        return _reserved(family_of(context).target, budget or _NO_BUDGET, named)

    def renamed_implicit_registers(self, subtarget: Subtarget) -> dict[str, str]:
        return dict(self.implicit_renamings) if subtarget.wave_size == 32 else {}

    def state_class(self, info: MachineFunctionInfo, reference: HeaderReference) -> str | None:
        return state.class_of(info, reference)

    def state_reserving(self, registers: Collection[str]) -> MachineFunctionInfo | None:
        return state.reserving(registers)

    def address_space_of(self, pointer: Pointer) -> int:
        return isa.address_space_of(pointer)

    def mnemonic_fault(self, subtarget: Subtarget, opcode: str, words: str) -> str | None:
        if opcode == "S_DELAY_ALU":
            return mnemonics.delay_fault(words)
        if counters := mnemonics.counters_of(opcode, subtarget):
            return mnemonics.wait_fault(opcode, counters, words)
        return super().mnemonic_fault(subtarget, opcode, words)

    def analyze_branch(self, context: FunctionContext, block: Block) -> exits.Exit | None:
        branches = self.terminators(context, block)
        # The opcodes that end in `_term` change EXEC, and are terminators only to stay in place.
        rest = dropwhile(lambda branch: branch[0].opcode.endswith("_term"), branches)
        return exits.read_forwards(list(rest))


def _budget_and_named(context: FunctionContext) -> tuple[Budget | None, tuple[str, ...]]:
    """A function's budget, if it can be told, and the registers that it reserves within that."""
    subtarget, frame = subtarget_of(context), Frame(context, AMDGPU().alignment(context))
    named = _named_registers(frame)
    if subtarget.wave_size == 32 and context.dialect.has("wave32 reserves $vcc_hi"):
        named += ("$vcc_hi",)
    features = f"{frame.attributes.get('target-features')},{context.selection.features}"
    budget = budget_of(
        subtarget,
        context.dialect,
        frame.convention,
        tuple(each for each in frame.attributes.items() if each[0].startswith("amdgpu-")),
        may_use_agprs=subtarget.has("gfx90a-insts") and _uses_agprs(context, frame),
        forbids_xnack="-xnack" in features,
    )
    if budget and subtarget.has("mai-insts") and not subtarget.has("gfx90a-insts"):
        # Here a copy between AGPRs has to go through a VGPR.
        info = frame.function.machine_function_info
        named += ((info and info.vgpr_for_agpr_copy) or f"$vgpr{budget.vgpr - 1}",)
    return budget, named


def _named_registers(frame: Frame) -> tuple[str, ...]:
    """The registers that `machineFunctionInfo` reserves. If absent, it has its defaults."""
    info = frame.function.machine_function_info
    named = _STAND_INS
    if info:
        given = (getattr(info, name) for name in state.FRAME_CLASSES)
        others = info.long_branch_reserved_reg, info.sgpr_for_exec_copy
        named = (
            *(register or default for register, default in zip(given, _STAND_INS, strict=True)),
            *filter(None, others),
            *(info.wwm_reserved_regs or ()),
        )
    is_bottom = (info and info.is_entry_function) or "_cs_chain" in frame.convention
    needs_base = frame.function.fixed_stack or frame.dialect.has(
        "AMDGPU realigns by a base pointer"
    )
    if needs_base and not is_bottom and frame.wants_realignment:
        named += ("$sgpr34",)
    return named


def _uses_agprs(context: FunctionContext, frame: Frame) -> bool:
    """Whether llc finds a use of AGPRs, in the versions in which it looks for one."""
    if context.dialect.has("an attribute divides VGPRs from AGPRs"):
        return False
    if frame.convention not in ENTRY_POINTS:
        return True
    if "amdgpu-no-agpr" in frame.attributes:
        return False
    classes = (vreg.register_class for vreg in context.vregs.values())
    instructions = context.function.instructions()
    return (
        bool(frame.info.has_calls)
        or any(each and files_of(each) == File.AGPR for each in classes)
        or any(r.name.startswith("$agpr") for i in instructions for r in (*i.defs, *i.uses))
    )


@lru_cache(maxsize=256)
def _reserved(target: Target, limits: Budget, named: tuple[str, ...]) -> frozenset[str]:
    registers = [name[1:] for name in named if name[1:] in target.registers]
    return _beyond(target, limits).union(registers, *map(target.aliases, registers))


@lru_cache(maxsize=64)
def _beyond(target: Target, limits: Budget) -> frozenset[str]:
    """The special registers, and those that reach past the budget."""
    special, ends = _register_files(target)
    ends_beyond = (ends[file][limit:] for file, limit in limits._asdict().items())
    return special.union(*chain.from_iterable(ends_beyond))


@lru_cache(maxsize=8)
def _register_files(target: Target) -> tuple[frozenset[str], dict[str, list[list[str]]]]:
    """The special registers that are reserved, and the others by file and by their last index."""
    names = "\n".join(target.registers)
    found = re.findall(r"^(\w*([sva]gpr)(\d+)(?:_lo16|_hi16)?)$", names, re.MULTILINE)
    ends: dict[str, list[list[str]]] = {
        file: [[] for _ in range(size)] for file, size in _WHOLE_FILES._asdict().items()
    }
    for name, file, last in found:
        ends[file][int(last)].append(name)
    reserved = target.subtarget().reserved_in("plain")
    return reserved.difference(name for name, _, _ in found), ends
