"""How ordinary code for BPF is written."""

from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode


class BPFIdioms(Idioms):
    call = "JAL"
    returns = "RET"

    def branches(self, *, conditional: bool) -> list[Opcode]:
        """BPF's `analyzeBranch` understands only jumps."""
        if not conditional:
            return super().branches(conditional=False)
        return [self.subtarget.opcodes[name] for name in ("JEQ_rr", "JSGT_rr", "JULT_rr")]
