"""R600's address spaces."""

from mirtool.backends.amdgpu.isa import address_space_of
from mirtool.backends.base import Backend
from mirtool.model.memory import Pointer


class R600(Backend):
    def address_space_of(self, pointer: Pointer) -> int:
        return address_space_of(pointer)
