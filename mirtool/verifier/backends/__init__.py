"""What LLVM's verifier asks a target's C++ code, and the tables cannot say."""

from functools import cache
from importlib import import_module

from mirtool.verifier.backends.base import Backend

__all__ = ["Backend", "backend_for"]

_MODULES = {
    **{name: name.lower() for name in ("AArch64", "AMDGPU", "ARM", "Hexagon", "Mips", "X86")},
    **dict.fromkeys(("AVR", "BPF", "Lanai", "LoongArch", "M68k", "MSP430", "NVPTX"), "others"),
    **dict.fromkeys(("PowerPC", "RISCV", "Sparc", "SystemZ", "VE", "WebAssembly"), "others"),
}


@cache
def backend_for(target: str | None) -> Backend:
    """The class that is named after the target, else the one that assumes nothing."""
    if target is None or target not in _MODULES:
        return Backend()
    backend: Backend = getattr(import_module(f"{__name__}.{_MODULES[target]}"), target)()
    return backend
