"""How ordinary code for NVPTX is written."""

from mirtool.backends.idioms import Idioms
from mirtool.target import Subtarget


class NVPTXIdioms(Idioms):
    returns = "Return"

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        self.call = "CALL_UNI" if "CALL_UNI" in subtarget.opcodes else "CALL"
