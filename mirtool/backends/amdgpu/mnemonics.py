"""The immediates that AMDGPU writes in words: ALU delays, and the counters of the waits."""

import re
from collections.abc import Mapping

from mirtool.backends.amdgpu.isa import generation
from mirtool.diagnostics import did_you_mean
from mirtool.target import Subtarget

_DELAY = r"(?:NONE|(?:VALU_DEP|TRANS32_DEP|SALU_CYCLE)_\d+)"
_DELAYS = rf"id0_{_DELAY}(?:_skip_(?:SAME|NEXT|SKIP_\d+)?_id1_{_DELAY}.*)?"
_DEPENDENCIES = {"VaVdst": 15, "VaSdst": 7, "VaSsrc": 1, "VmVsrc": 7, "VaVcc": 1, "SaSdst": 1}


def delay_fault(words: str) -> str | None:
    """Why S_DELAY_ALU does not take these words; None if it does."""
    example = ".id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_1"
    return None if re.fullmatch(_DELAYS, words) else f"a delay is written like {example}"


def counters_of(opcode: str, subtarget: Subtarget) -> dict[str, int]:
    """The counters that an opcode can wait for, each with the value that means no wait."""
    if opcode in ("S_WAITCNT", "S_WAITCNT_soft"):
        family = generation(subtarget)
        return {
            "Vmcnt": 63 if family >= 9 else 15,
            "Expcnt": 7,
            "Lgkmcnt": 63 if family >= 10 else 15,
        }
    if opcode == "S_WAITCNT_DEPCTR":
        return {**_DEPENDENCIES, "HoldCnt": 1}
    return {"Loadcnt": 63, "Dscnt": 63} if opcode == "S_WAIT_LOADCNT_DSCNT" else {}


def wait_fault(opcode: str, counters: Mapping[str, int], words: str) -> str | None:
    """Why a wait with these counters does not take these words; None if it does."""
    if words != "AllOff" and not re.fullmatch(r"(?:[A-Za-z]+_\d{1,9}_?)+", words):
        return f"the counters of {opcode} are written like .{next(iter(counters))}_0, or .AllOff"
    for name, count in re.findall(r"([A-Za-z]+)_(\d+)", words):
        if name not in counters:
            hint = did_you_mean(name, counters) or f"; it has {', '.join(counters)}"
            return f"{opcode} has no counter '{name}'{hint}"
        if int(count) >= counters[name]:
            return f"{name} must be below {counters[name]}; leave it out to not wait for it"
    return None
