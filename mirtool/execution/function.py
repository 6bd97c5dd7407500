"""A compiled function, with what its MIR says about how it is called and what it calls."""

import struct
from collections.abc import Iterator

from mirtool.execution import library
from mirtool.execution.code import Code
from mirtool.execution.inputs import RETURN_ADDRESS, Inputs
from mirtool.execution.processors import register_map
from mirtool.execution.trace import CallRegisters, callee_name
from mirtool.interpreter.opcodes.blocks import routine_called_by
from mirtool.interpreter.values import Unsupported
from mirtool.model import Function
from mirtool.selection import Selection
from mirtool.semantics.programs import load_program
from mirtool.semantics.samples import Hints
from mirtool.target import OpcodeFlag

_FUEL = 50_000
"""How many blocks the code may run. That is far more than the run that it is compared with."""


class CompiledFunction:
    """A function of an object file, loaded into the emulator."""

    def __init__(self, function: Function, selection: Selection, code: Code) -> None:
        from mirtool.execution.emulator import Emulator

        self.program = program = load_program(function, selection)
        self.image = image = code.image
        self.registers = register_map(subtarget := program.subtarget)
        processor = self.registers.processor
        for feature in filter(subtarget.has, processor.misread_features):
            raise Unsupported(f"the emulator cannot run code for the feature '{feature}'")
        symbol = image.symbols.get(function.name)
        if symbol is None or not symbol.size:
            raise Unsupported("the object file has no code for the function")
        span = range(symbol.address, symbol.address + symbol.size)
        for place, number in image.unknown_relocations.items():
            if place in span:
                raise Unsupported(f"the code has a relocation of type {number}, which is not known")
        for mask, bits in processor.misread_words:
            words = struct.iter_unpack("<I", image.read(span.start, len(span) & -4))
            if any(word & mask == bits for (word,) in words):
                raise Unsupported("the code has an instruction that the emulator gets wrong")
        calls = (i for i in function.instructions() if program.flags(i.opcode) & OpcodeFlag.CALL)
        self._callees = {callee_name(call) for call in calls if not routine_called_by(call)}
        self._names = {
            each.address: name for name, each in image.symbols.items() if name[0] not in ".$"
        }
        self.emulator = Emulator(self.registers, span, function.name in self._callees)
        live = (each.register for block in function.blocks[:1] for each in block.liveins)
        hints = Hints.of(program)
        self.entry = CallRegisters(frozenset(), frozenset((*live, *hints.shapes)))
        places = ((self.registers.place(name), shape) for name, shape in hints.shapes.items())
        self._hints = hints._replace(shapes={place.root: shape for place, shape in places if place})
        declared = selection.ir.function_for(function.name)
        is_ordinary = declared is None or (
            declared.calling_convention in ("ccc", "fastcc") and "swifterror" not in declared.text
        )
        self._callee_saved = [f"${name}" for name in subtarget.callee_saved if is_ordinary]

    def inputs(self, seed: int, number: int) -> Inputs:
        """Draw the inputs of a trial."""
        return Inputs(self.image, self._hints, seed, number)

    def start(self, inputs: Inputs, variation: int = 0, fuel: int = _FUEL) -> None:
        """Begin a trial. Each `variation` has another stack, and other junk in unused registers."""
        self.emulator.start(inputs, self.entry, fuel, variation)

    def resume(self, expected: int | None = None) -> int | None:
        """Run to the next call that the MIR has, and return its target, or None for the return."""
        while (target := self.emulator.resume()) != RETURN_ADDRESS:
            name = self._names.get(target)
            if target == expected or name is None or name in self._callees:
                return target
            library.perform(name, self.emulator, self.program.subtarget)
        return None

    def describe(self, callee: int | None) -> str:
        if callee is None:
            return "the return"
        return f"the call of {self._names.get(callee, hex(callee))}"

    def clobbered_callee_saved(self) -> Iterator[tuple[str, int, int]]:
        """At the return, each callee-saved register that changed, with its old and new value."""
        emulator = self.emulator
        if self._callee_saved and emulator.stack_pointer != emulator.entry_stack:
            yield "the stack pointer", emulator.entry_stack, emulator.stack_pointer
        yield from emulator.changed(self._callee_saved)
