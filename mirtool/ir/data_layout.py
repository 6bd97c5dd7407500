"""What MIR needs of a data layout: byte order, the width of pointers, and address spaces."""

from mirtool.lazy import regex

_POINTER = regex(r"p[a-z]*(\d{0,9})(?:\(\w+\))?:(\d{1,9})(?::\d+){0,2}(?::(\d{1,9}))?")


class DataLayout:
    """A layout string such as `e-m:e-p270:32:32-i64:64`. Sizes are in bits."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.is_big_endian = "E" in text.split("-")
        self._sizes = {0: (64, 64)}
        numbers: dict[str, int] = {}
        for part in text.split("-"):
            if pointer := _POINTER.fullmatch(part):
                space, size, index = pointer.groups()
                self._sizes[int(space or 0)] = int(size), int(index or size)
            elif part[1:].isdecimal():
                numbers[part[0]] = int(part[1:9])
        self.stack_space = numbers.get("A", 0)
        """The address space of the stack."""
        self.program_space = numbers.get("P", 0)
        """The address space of functions."""
        self.stack_alignment = numbers.get("S")

    def pointer_size(self, address_space: int = 0) -> int:
        """The size of a pointer. An address space that the layout omits is like space 0."""
        return self._sizes.get(address_space, self._sizes[0])[0]

    def index_size(self, address_space: int = 0) -> int:
        """The size of an offset from a pointer."""
        return self._sizes.get(address_space, self._sizes[0])[1]
