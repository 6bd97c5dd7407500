"""The registers that a calling convention has a function preserve.

The tables list them for the C convention. Each other convention's are in a register mask, and
the masks are named alike on all targets. Where a name fits several, such as one for each system,
all of them count.
"""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from mirtool.target import Subtarget

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext

_SAVES_NOTHING = re.compile(
    r"ghccc|cc10|cc11|no_callee_saved_registers|amdgpu_(kernel|[a-z]s|cs_chain)|spir_kernel"
)
_MASKS = {
    "aarch64_sve_vector_pcs": "sve_aapcs$",
    "aarch64_vector_pcs": "aavpcs$",
    "amdgpu_cs_chain_preserve": "chainpreserve",
    "amdgpu_gfx": "si_gfx",
    "amdgpu_gfx_whole_wave": "si_gfx",
    "anyregcc": "(?<!rt)_allregs",
    "avr_intrcc": "interrupts",
    "avr_signalcc": "interrupts",
    "calls-eh-return": "ehret",
    "cfguard_checkcc": "cfguard_check",
    "coldcc": "coldcc|csr_64_mostregs",
    "cxx_fast_tlscc": "cxx_tls|tls_darwin",
    "intel_ocl_bicc": "intel_ocl_bi",
    "interrupt": "interrupt|fiq|genericint|_fp$",
    "no_caller_saved_registers": "(?<!rt)_allregs",
    "preserve_allcc": "rt_allregs",
    "preserve_mostcc": "mostregs",
    "riscv_vector_cc": "lp64._v$|lp64_v$",
    "signal": "interrupts",
    "win64cc": "csr_win64$|x18|aapcs_win64",
    "x86_64_sysvcc": "csr_64$",
    "x86_intrcc": "(?<!rt)_allregs",
    "x86_regcallcc": "regcall",
}
"""By convention or attribute: what the masks are called that it adds to the C convention."""


def callee_saved(context: "FunctionContext") -> frozenset[str]:
    """The registers that the function may have to preserve."""
    if context.subtarget is None:
        return frozenset()
    words = [context.ir.calling_convention, *context.ir.attributes] if context.ir else []
    if any(map(_SAVES_NOTHING.fullmatch, words)):
        return frozenset()
    if context.function.calls_eh_return:
        words.append("calls-eh-return")
    return _preserved(context.subtarget, tuple(_MASKS[word] for word in words if word in _MASKS))


@lru_cache(maxsize=256)
def _preserved(subtarget: Subtarget, patterns: tuple[str, ...]) -> frozenset[str]:
    masks = subtarget.target.register_masks
    names = [name for pattern in patterns for name in masks if re.search(pattern, name)]
    return frozenset(subtarget.callee_saved).union(*(masks[name].preserved for name in names))
