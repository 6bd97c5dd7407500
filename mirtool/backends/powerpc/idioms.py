"""How ordinary code for PowerPC is written."""

from mirtool.backends.idioms import Idioms
from mirtool.target import Subtarget


class PowerPCIdioms(Idioms):
    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        self.call, self.returns = ("BL8", "BLR8") if self.word == 64 else ("BL", "BLR")
