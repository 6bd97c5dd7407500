"""The registers that a calling convention has a function preserve.

The tables list them for the C convention. Each other convention's are in a register mask, and
the masks are named alike on all targets. Where a name fits several, such as one for each system,
all of them count.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget

_SAVES_NOTHING = ""
_MASKS = {
    **dict.fromkeys(("ghccc", "cc10", "cc11", "no_callee_saved_registers"), _SAVES_NOTHING),
    "anyregcc": "(?<!rt)_allregs",
    "calls-eh-return": "ehret",
    "cfguard_checkcc": "cfguard_check",
    "coldcc": "coldcc",
    "cxx_fast_tlscc": "cxx_tls|tls_darwin",
    "interrupt": "interrupt|fiq|genericint|_fp$",
    "no_caller_saved_registers": "(?<!rt)_allregs",
    "preserve_allcc": "rt_allregs",
    "preserve_mostcc": "mostregs",
    "win64cc": "csr_win64$|x18|aapcs_win64",
}
"""As `KnownBackend.convention_masks`, for the conventions that several targets have."""


def callee_saved(
    context: FunctionContext, own_masks: Mapping[str, str] | None = None
) -> frozenset[str]:
    """The registers that the function may have to preserve."""
    if context.subtarget is None:
        return frozenset()
    words = [context.ir.calling_convention, *context.ir.attributes] if context.ir else []
    if context.function.calls_eh_return:
        words.append("calls-eh-return")
    masks = {**_MASKS, **(own_masks or {})}
    patterns = [masks[word] for word in words if word in masks]
    if _SAVES_NOTHING in patterns:
        return frozenset()
    if abi := context.selection.flag_value("target-abi"):
        patterns.append(f"_{re.escape(abi)}(_lp64.?)?$")
    return _preserved(context.subtarget, tuple(patterns))


@lru_cache(maxsize=256)
def _preserved(subtarget: Subtarget, patterns: tuple[str, ...]) -> frozenset[str]:
    masks = subtarget.target.register_masks
    names = [name for pattern in patterns for name in masks if re.search(pattern, name)]
    return frozenset(subtarget.callee_saved).union(*(masks[name].preserved for name in names))
