"""The processors that code can be run on, and where MIR's registers lie in them."""

from functools import cache, lru_cache

from mirtool.backends import backend_module, backend_names
from mirtool.backends.emulation import Processor
from mirtool.interpreter.registers import Place, RegisterLayout
from mirtool.interpreter.values import Unsupported
from mirtool.selection import Selection
from mirtool.target import Subtarget


@cache
def processors() -> list[Processor]:
    modules = (backend_module(name, "emulation") for name in backend_names())
    return [module.PROCESSOR for module in modules if module]


def can_execute(selection: Selection) -> bool:
    """Whether the target is little-endian AArch64, X86-64 or 64-bit RISC-V, with ELF objects."""
    subtarget = selection.subtarget()
    return subtarget is not None and _processor_of(subtarget) is not None


def _processor_of(subtarget: Subtarget) -> Processor | None:
    triple = subtarget.triple
    is_elf = triple.os not in ("darwin", "windows", "uefi") and triple.object_format != "macho"
    if not is_elf or subtarget.pointer_size != 64:
        return None
    return next((each for each in processors() if each.arch == triple.arch), None)


class RegisterMap:
    """Where the registers that MIR names lie in the whole registers of the processor."""

    def __init__(self, subtarget: Subtarget) -> None:
        processor = _processor_of(subtarget)
        if processor is None:
            raise Unsupported(f"code for {subtarget.triple.text} cannot be run")
        self.processor = processor
        self.subtarget = subtarget
        self._layout = RegisterLayout(processor.registers, subtarget)
        self.place = cache(self._place)
        self.clobbered = cache(self._clobbered)

    def _place(self, name: str) -> Place | None:
        """Where a register lies, or None if it holds no data, as the stack pointer does not."""
        try:
            place = self._layout.place(name)
        except Unsupported:
            return None
        return place if place.root in self.processor.registers else None

    def _clobbered(self, preserved: frozenset[str]) -> list[str]:
        """The whole registers of which a call keeps no part."""
        known = self.subtarget.registers
        return [
            name
            for name in self.processor.registers
            if name[1:] not in self.subtarget.maybe_reserved
            and not any(part in preserved for part in (name[1:], *known[name[1:]].subregs))
        ]


register_map = lru_cache(maxsize=16)(RegisterMap)
