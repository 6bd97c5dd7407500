"""Taking the interpreter as the reference for compiled code."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from mirtool.execution.inputs import ENTRY_STACK, STACK, Inputs
from mirtool.execution.processors import RegisterMap
from mirtool.execution.trace import CallRegisters, Observation, Stuck, callee_name
from mirtool.interpreter.domain.evaluator import Bits
from mirtool.interpreter.domain.primitives import Op, ones
from mirtool.interpreter.domain.terms import Term, concat, constant, variable
from mirtool.interpreter.environment import ConcreteEnvironment
from mirtool.interpreter.machine import Cut
from mirtool.interpreter.memory import Memory
from mirtool.interpreter.opcodes import run
from mirtool.interpreter.opcodes.blocks import ROUTINES
from mirtool.interpreter.opcodes.objects import INCOMING_ARGUMENTS
from mirtool.interpreter.program import Program
from mirtool.interpreter.run import Event
from mirtool.interpreter.values import Word
from mirtool.model import GlobalRef
from mirtool.model.names import unescape
from mirtool.semantics.samples import Given, application_name, is_memory
from mirtool.syntax import parse_operand
from mirtool.target import OpcodeFlag

_FUEL = 600
_BUILT_IN = re.compile(
    r"bcmp|memcmp|mempcpy|(a?(sin|cos|tan)h?|atan2|copysign|fabs|fm(in|ax)(imum_num)?|(__)?sqrt|"
    r"floor|ceil|nearbyint|rint|round(even)?|trunc|log2|exp2|exp10|ldexp)[fl]?(_finite)?"
)
"""The C functions that SelectionDAG knows."""
_FRAME = 1 << 62
"""The interpreter's stack objects lie above this, where the emulator has nothing."""


class Reference(ConcreteEnvironment):
    """The interpreter's run in one trial. Values that only the code knows are left undefined."""

    def __init__(self, program: Program, registers: RegisterMap, inputs: Inputs) -> None:
        self._regions: dict[str, int] = {}
        super().__init__(Given(self._regions), _FUEL + program.size, storing_events=set())
        self._program = program
        self._registers = registers
        self._inputs = inputs
        self._unknowns = count()
        self.inputs_read: dict[str, int] = {}
        """The inputs that the function has read."""
        self._run = run(program, self, is_reference=True)

    def input(self, name: str, width: int) -> Term:
        event, dollar, register = name.partition("$")
        if name == INCOMING_ARGUMENTS:
            value = ENTRY_STACK
        elif name.startswith("%") or register == self._registers.subtarget.stack_pointer:
            return self._frame_address(name)
        elif name.startswith("@") and (address := self._address_of(name)):
            value = address
        elif dollar and (place := self._registers.place(dollar + register)):
            whole_width = self._registers.processor.registers[place.root][1]
            value = self._inputs.register(event + place.root, whole_width) >> place.low
        else:
            return self._unknown(width)
        self.inputs_read[name] = value & ones(width)
        return constant(value, width)

    def apply(self, name: str, args: Sequence[Term], width: int) -> Term:
        address = args[0].value if is_memory(name) else None
        if address is None:
            return self._unknown(width)
        if not self._inputs.is_valid(address):
            raise Cut
        self.inputs_read[application_name(name, [address])] = byte = self._inputs.byte(address)
        return constant(byte, 8)

    def decide(self, condition: Term, times: int) -> bool | None:
        value, unknown = self.evaluator.bits(condition)
        return None if unknown else bool(value)

    def may_alias(self, a: Term | None, b: Term | None) -> bool:
        """Each object of the frame has a region to itself, which spares many comparisons."""
        x, y = (self.evaluator.bits(base) if base else Bits(0, 0) for base in (a, b))
        return bool((x.unknown | y.unknown) >> 32) or x.value >> 32 == y.value >> 32

    def _unknown(self, width: int) -> Term:
        return variable(Op.CHOICE, f"unknown.{next(self._unknowns)}", width)

    def _frame_address(self, name: str) -> Term:
        """An aligned address that is far from every other. Its value is not the code's."""
        self._regions.setdefault(name, _FRAME >> 32 | 3 * (len(self._regions) + 1))
        offset, region = variable(Op.CHOICE, name, 26), variable(Op.INPUT, name, 32)
        return concat((constant(0, 4), offset, constant(2, 2), region))

    def _comes_from_frame_address(self, term: Term) -> bool:
        pending, seen = [term], set()
        while pending:
            if (term := pending.pop()).op is Op.INPUT:
                return True
            if term not in seen:
                seen.add(term)
                condition = self.evaluator.bits(term.args[0]) if term.op is Op.ITE else None
                if condition and not condition.unknown:
                    pending.append(term.args[1 if condition.value else 2])
                else:
                    pending += term.args
        return False

    def _address_of(self, name: str) -> int | None:
        operand = parse_operand(name)
        assert isinstance(operand, GlobalRef)
        symbol = self._inputs.image.symbols.get(unescape(str(operand.name)))
        return symbol.address if symbol else None

    def observations(self) -> Iterator[Observation]:
        """The calls and the return, for as long as they are certain."""
        if self._run.why_inexact:
            raise Stuck(self._run.why_inexact)
        if any(self.evaluator.bits(ub.condition).unknown for ub in self._run.ub_conditions):
            return
        stores: dict[int, Bits] = {}
        for number, event in enumerate(self._run.events, 1):
            if event.memory and not self._add_stores(event.memory, stores):
                return
            if event.label in ROUTINES:  # The interpreter and the emulator both carry these out.
                continue
            flags = self._program.flags(event.instruction.opcode)
            if flags & (OpcodeFlag.CALL | OpcodeFlag.RETURN):
                is_call = bool(flags & OpcodeFlag.CALL)
                callee = self._callee(event) if is_call else None
                if is_call and callee is None:
                    return
                site = CallRegisters.of(event.instruction, self._registers.subtarget)._replace(
                    event=number
                )
                values = {name: self._bits(w) for name, w in event.operands if name in site.uses}
                yield Observation(callee, site, values, dict(stores), event.instruction.line)
            elif not event.is_understood:
                raise Stuck(f"'{event.label}' has no meaning yet")

    def _callee(self, event: Event) -> int | None:
        if name := callee_name(event.instruction):
            if _BUILT_IN.fullmatch(name):
                raise Stuck(f"the back end may put its own code in place of the call of '{name}'")
            symbol = self._inputs.image.symbols.get(name)
            return symbol.address if symbol else None
        target = event.instruction.uses[0]
        value, unknown = self._bits(dict(event.operands)[target.name])
        is_plausible = self._inputs.is_valid(value) and not value % 4
        return value if is_plausible and not (unknown or target.implicit) else None

    def _bits(self, word: Word) -> Bits:
        """Poison may be any bits, and so may what is computed from an address in the frame."""
        if self._comes_from_frame_address(word.bits):
            return Bits(0, ones(word.width))
        bits, poison = self.evaluator.bits(word.bits), self.evaluator.bits(word.poison)
        return Bits(bits.value, bits.unknown | poison.value | poison.unknown)

    def _add_stores(self, memory: Memory, stores: dict[int, Bits]) -> bool:
        """Add the memory's stores. Return False if an address is not certain or not valid."""
        for stored in memory.stores():
            address, unknown = self.evaluator.bits(stored.address)
            if address & ~unknown & _FRAME and stored.address.has_choice:
                continue
            if unknown or not self._inputs.is_valid(address, for_store=True):
                return False
            if address not in STACK:
                stores[address] = self._bits(stored.byte)
        return True
