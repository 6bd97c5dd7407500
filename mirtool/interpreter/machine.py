"""The state of a running function, and the loop that drives it from block to block."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from mirtool.analysis.def_use import phi_inputs, phis
from mirtool.interpreter.domain.primitives import Op
from mirtool.interpreter.domain.terms import Term, variable
from mirtool.interpreter.environment import Environment
from mirtool.interpreter.memory import Memory
from mirtool.interpreter.program import Program
from mirtool.interpreter.registers import RegisterState
from mirtool.interpreter.run import Event, Run, UBCondition, UndefinedBits
from mirtool.interpreter.values import Shape, Unsupported, Value, Word
from mirtool.model import Block, Instruction, Operand, Register
from mirtool.target import OpcodeFlag


class Halt(Exception):
    """The run ends here."""


class Cut(Halt):
    """The run is given up here, although the function would go on."""


class Machine:
    """One run of a program.

    The reference is the function before a change, and gets every freedom that LLVM gives it: it
    may choose its undefined bits, and poison fills a whole lane. In the function after, undefined
    bits are inputs, and poison stays in the bits that have it.
    """

    def __init__(self, program: Program, environment: Environment, is_reference: bool) -> None:
        self.program = program
        self.environment = environment
        self.is_reference = is_reference
        self.run = self.new_run()
        self.private_memory: dict[Operand, Memory] = {}
        """The objects whose address does not escape. Nothing else can reach their bytes."""
        self.objects: dict[str, tuple[Term, int]] = {}
        """The address and the size of each global or escaped object that the run has used."""
        self.block = 0
        self.instruction = Instruction("")
        self.next_block: int | None = None
        """The number of the block to which a branch has just jumped."""
        self._values: dict[str, Value] = {}
        self._written: dict[str, Value] = {}
        self._counts: Counter[object] = Counter()

    def new_run(self) -> Run:
        registers = RegisterState(self.program.registers, self.environment.input)
        return Run(
            registers, Memory(partial(self.initial_byte, "memory"), self.environment.may_alias)
        )

    def execute(self, perform: Callable[["Machine"], None]) -> Run:
        """Run to the end. `perform` carries out the machine's current instruction."""
        cfg = self.program.cfg
        position, previous = 0, None
        try:
            while position < len(cfg.blocks):
                block, self.next_block = cfg.blocks[position], None
                self.run_block(block, previous, perform)
                previous = block.number
                if self.next_block is not None:
                    position = cfg.position[self.next_block]
                elif position + 1 in cfg.successors[position]:
                    position += 1
                else:
                    break
        except Halt as halt:
            self.run.is_complete = not isinstance(halt, Cut)
        return self.run

    def run_block(
        self, block: Block, previous: int | None, perform: Callable[["Machine"], None]
    ) -> None:
        self.block = block.number
        # All PHIs read their operands before any of them writes its result.
        incoming = {id(phi): self.incoming(phi, previous) for phi in phis(block)}
        for instruction in block.instructions:
            if instruction.is_debug:
                continue
            if len(self.run.steps) >= self.environment.fuel:
                raise Cut
            self.instruction, self._written = instruction, {}
            self.run.steps.append((instruction, self._written))
            if instruction.is_phi:
                self.write(instruction.defs[0], incoming[id(instruction)])
                continue
            perform(self)
            if self.next_block is not None:
                return

    def incoming(self, phi: Instruction, previous: int | None) -> Value:
        """The value that a PHI takes when its block is entered from block number `previous`."""
        self.instruction = phi
        for source, block in phi_inputs(phi):
            if block.number == previous:
                return self.read(source)
        raise Unsupported("a PHI has no value for one of its block's predecessors")

    def shape(self, register: Register) -> Shape:
        if not register.is_virtual:
            return Shape(1, self.program.registers.place(register.name).width)
        if register.subreg:
            return Shape(1, self._subregister(register)[1])
        return self.program.shape(register.name)

    def _subregister(self, register: Register) -> tuple[int, int]:
        index = self.program.subtarget.subreg_indices.get(register.subreg or "")
        if index is None or index.offset is None or index.size is None:
            raise Unsupported(f"the bits of {register.name}.{register.subreg} are not known")
        return index.offset, index.size

    def read(self, register: Register) -> Value:
        name = register.name
        if register.undef or (register.is_virtual and name not in self._values):
            if not register.undef and name in self.program.definitions:
                raise Unsupported(f"{name} is read before it is defined")
            return self.undefined(self.shape(register))
        if not register.is_virtual:
            return [self.run.registers.read(name)]
        value = self._values[name]
        if self.is_reference and self.program.is_undefined(name) and self._count(("use", name)):
            # Each further use of an undefined register may see other bits.
            choose = partial(self.choose, owner=f"{name}.use")
            value = [Word.of(choose(lane.width, guess=lane.bits)) for lane in value]
        return [Word.join(value).slice(*self._subregister(register))] if register.subreg else value

    def write(self, register: Register, value: Value) -> None:
        if register.subreg:
            raise Unsupported(f"a definition of part of {register.name} has no meaning yet")
        if register.is_virtual:
            if self.is_reference:
                value = [
                    lane if lane.poison.value == 0 else Word.of(lane.bits, lane.is_poison)
                    for lane in value
                ]
            self._values[register.name] = value
        elif register.is_physical:
            is_result = not (register.implicit or register.dead)
            writer = self.instruction if is_result else None
            self.run.registers.write(register.name, Word.join(value), writer)
        self._written[register.name] = value

    def choose(
        self,
        width: int,
        *,
        origin: Term | None = None,
        guess: Term | None = None,
        owner: str | None = None,
    ) -> Term:
        """Bits that the current instruction may pick freely.

        They are numbered in the order of the calls, so a meaning must make the same calls whatever
        its operands hold. `UndefinedBits` explains `origin` and `guess`.
        """
        owner = owner or next((each.name for each in self.instruction.defs), "value")
        name = f"undefined.{owner}.{self._count(owner)}"
        is_free = self.is_reference
        bits = variable(Op.CHOICE, name, width) if is_free else self.environment.input(name, width)
        self.run.choices.append(UndefinedBits(name, bits, origin, guess))
        return bits

    def undefined(self, shape: Shape) -> Value:
        return [Word.of(self.choose(shape.width)) for _ in range(shape.lanes)]

    def undefined_if(self, condition: Term, reason: str) -> None:
        """Note that the current instruction has undefined behaviour under the condition."""
        if condition.value != 0:
            self.run.ub_conditions.append(UBCondition(condition, self.instruction, reason))
            if condition.value:
                raise Halt

    def branch(self, condition: Term, block: int) -> None:
        """Jump to the block of that number if the condition holds."""
        taken: bool | None = bool(condition.value)
        if condition.value is None:
            taken = self.environment.decide(condition, self._count((id(self.instruction), block)))
            if taken is None:
                raise Cut
            self.run.path.append(condition if taken else ~condition)
        if taken:
            self.next_block = block

    def emit(
        self,
        label: str,
        operands: Sequence[tuple[str, Word]],
        *,
        sees_memory: bool,
        is_understood: bool = False,
    ) -> str:
        """Record an event. Return its name, such as `event1`, which prefixes what it returns."""
        run = self.run
        seen = run.memory if sees_memory else None
        flags = self.program.flags(self.instruction.opcode)
        is_return = flags & (OpcodeFlag.RETURN | OpcodeFlag.CALL) == OpcodeFlag.RETURN
        event = Event(label, self.instruction, list(operands), seen, is_understood, is_return)
        run.events.append(event)
        name = f"event{len(run.events)}"
        if sees_memory:
            changed = partial(self.initial_byte, f"{name}.memory")
            earlier = changed if self.environment.changes_memory(name) else run.memory.read
            run.memory = Memory(earlier, self.environment.may_alias)
        return name

    def initial_byte(self, contents: str, address: Term) -> Word:
        is_ordinary = address.width == self.program.layout.pointer_size()
        name = contents if is_ordinary else f"{contents}{address.width}"
        return Word.of(self.environment.apply(name, [address], 8))

    def _count(self, what: object) -> int:
        """Count one more occurrence of `what`, and return how many there were before."""
        self._counts[what] += 1
        return self._counts[what] - 1
