"""A compiled function, with what its MIR says about how it is called and what it calls."""

import struct
from collections.abc import Iterator

from mirtool.execution import library
from mirtool.execution.architectures import architecture_of
from mirtool.execution.code import Code
from mirtool.execution.surroundings import RETURN_ADDRESS, Surroundings, registers_of
from mirtool.execution.trace import Site, callee_name
from mirtool.model import Function
from mirtool.selection import Selection
from mirtool.semantics.machine.program import Program
from mirtool.semantics.machine.values import Unsupported
from mirtool.semantics.opcodes.blocks import routine_called_by
from mirtool.semantics.samples import Hints
from mirtool.target import OpcodeFlag

_FUEL = 50_000
"""The blocks that code may run, which are far more than the run that it is compared with."""


class Subject:
    """A function of an object file in the emulator."""

    def __init__(self, function: Function, selection: Selection, code: Code) -> None:
        from mirtool.execution.emulator import Emulator

        self.program = program = Program(function, selection)
        self.image = image = code.image
        architecture, subtarget = architecture_of(selection), program.subtarget
        if architecture is None:
            raise Unsupported(f"code for {selection.triple} cannot be run")
        for feature in filter(subtarget.has, architecture.misread_features):
            raise Unsupported(f"the emulator cannot run code for the feature '{feature}'")
        symbol = image.symbols.get(function.name)
        if symbol is None or not symbol.size:
            raise Unsupported("the object file has no code for the function")
        span = range(symbol.address, symbol.address + symbol.size)
        for place, number in image.unknown_relocations.items():
            if place in span:
                raise Unsupported(f"the code has a relocation of type {number}, which is not known")
        for mask, bits in architecture.misread_words:
            words = struct.iter_unpack("<I", image.read(span.start, len(span) & -4))
            if any(word & mask == bits for (word,) in words):
                raise Unsupported("the code has an instruction that the emulator gets wrong")
        self.registers = registers_of(subtarget)
        calls = (i for i in function.instructions() if program.flags(i.opcode) & OpcodeFlag.CALL)
        self._callees = {callee_name(call) for call in calls if not routine_called_by(call)}
        self._names = {
            each.address: name for name, each in image.symbols.items() if name[0] not in ".$"
        }
        self.emulator = Emulator(self.registers, span, function.name in self._callees)
        live = (each.register for block in function.blocks[:1] for each in block.liveins)
        hints = Hints.of(program)
        self.entry = Site(frozenset(), frozenset((*live, *hints.shapes)))
        places = ((self.registers.place(name), shape) for name, shape in hints.shapes.items())
        self._hints = hints._replace(shapes={place.root: shape for place, shape in places if place})
        declared = selection.ir.function_for(function.name)
        is_ordinary = declared is None or (
            declared.calling_convention in ("ccc", "fastcc") and "swifterror" not in declared.text
        )
        self._callee_saved = [f"${name}" for name in subtarget.callee_saved if is_ordinary]

    def surroundings(self, seed: int, number: int) -> Surroundings:
        """The inputs of a trial."""
        return Surroundings(self.image, self._hints, seed, number)

    def start(self, surroundings: Surroundings, variation: int = 0, fuel: int = _FUEL) -> None:
        """Begin a trial. A `variation` changes all that a right function does not depend on."""
        self.emulator.start(surroundings, self.entry, fuel, variation)

    def proceed(self, expected: int | None = None) -> int | None:
        """Run to the next call that the MIR has, and return its target, or None for the return."""
        while (target := self.emulator.proceed()) != RETURN_ADDRESS:
            name = self._names.get(target)
            if target == expected or name is None or name in self._callees:
                return target
            library.perform(name, self.emulator, self.registers.architecture)
        return None

    def describe(self, callee: int | None) -> str:
        if callee is None:
            return "the return"
        return f"the call of {self._names.get(callee, hex(callee))}"

    def broken_promises(self) -> Iterator[tuple[str, int, int]]:
        """At the return, each register that should be as it was, with that value and its own."""
        emulator = self.emulator
        if self._callee_saved and emulator.stack_pointer != emulator.entry_stack:
            yield "the stack pointer", emulator.entry_stack, emulator.stack_pointer
        yield from emulator.changed(self._callee_saved)
