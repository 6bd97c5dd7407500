"""Reading the rows of format 1, which differ from today's for registers and classes."""

from mirtool.target.archive import Json
from mirtool.target.records import Register, RegisterClass
from mirtool.target.rows import Decoder, mask_steps


class Format1Decoder(Decoder):
    """Brings each row into the current format, and then decodes it."""

    def register(self, name: str, position: int, row: Json) -> Register:
        """Format 1 counts a list's first step from register 0, and not from this register."""
        units, indices, *lists = row[:6]
        moved = [[steps[0] - position, *steps[1:]] if steps else [] for steps in lists]
        return super().register(name, position, [units, indices, *moved, *row[6:]])

    def register_class(self, name: str, position: int, row: Json) -> RegisterClass:
        """In format 1, a set of classes is a bit mask, keyed by its subregister index's name."""
        members, size, allocatable, types, subclasses, *middle, superreg_masks = row
        superregs = [
            [self._indices.positions[index], *mask_steps(mask)]
            for index, mask in superreg_masks.items()
        ]
        row = [members, size, allocatable, types, mask_steps(subclasses), *middle, superregs]
        return super().register_class(name, position, row)
