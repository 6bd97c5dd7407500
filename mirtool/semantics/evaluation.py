"""The interpreter: a generic function run on given inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.interpreter.domain.evaluator import Evaluator
from mirtool.interpreter.domain.primitives import Op, ones
from mirtool.interpreter.domain.terms import FALSE, Term, variable
from mirtool.interpreter.environment import ConcreteEnvironment
from mirtool.interpreter.memory import Memory
from mirtool.interpreter.opcodes import run
from mirtool.interpreter.opcodes.opaque import BREAKS_FLAG
from mirtool.interpreter.program import Program
from mirtool.interpreter.run import Event
from mirtool.interpreter.values import Unsupported
from mirtool.model import Function, Instruction
from mirtool.selection import Selection
from mirtool.semantics.programs import load_program
from mirtool.semantics.samples import Given, Recorded, application_name, is_memory
from mirtool.semantics.showing import byte_runs, show_value, show_word

DEFAULT_FUEL = 100_000


@dataclass(frozen=True, slots=True)
class Effect:
    """What an instruction did. Values are in hexadecimal, with `?` for undefined digits."""

    instruction: Instruction
    values: dict[str, str]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """What a function did on one input."""

    inputs: dict[str, int]
    """The inputs that it read, whether they were given or not."""
    unread: list[str]
    """The inputs that were given, and that it did not read."""
    opaque: list[str]
    """The operations that have no meaning, and whose results are therefore unknown."""
    registers: dict[str, str]
    """The physical registers that it wrote."""
    stores: dict[int, str]
    """The bytes that it stored, by the address of each run of them."""
    events: list[Effect]
    """Its calls, its return and its other events, with their operands."""
    steps: list[Effect]
    """Every instruction that ran, with its results."""
    undefined: tuple[Instruction, str] | None
    """The instruction at which its behaviour became undefined, and why."""
    is_complete: bool
    """False if it ran out of fuel."""


class _UsersEnvironment(ConcreteEnvironment):
    """The inputs that a user gives. An opaque operation that they leave out has unknown results."""

    def __init__(self, given: Mapping[str, int], fuel: int) -> None:
        self.read = Recorded(Given(given))
        # A call leaves memory as it was, unless the inputs say what it holds afterwards.
        busy = {name.partition(".")[0] for name in given if ".memory" in name or ".result" in name}
        super().__init__(self.read, fuel, busy)
        self._given = given
        self._unknowns = count()
        self.opaque: dict[str, None] = {}

    def apply(self, name: str, args: Sequence[Term], width: int) -> Term:
        if BREAKS_FLAG in name:
            return FALSE
        key = application_name(name, [self.evaluator.bits(arg).value for arg in args])
        if is_memory(name) or (key if args else name) in self._given:
            return super().apply(name, args, width)
        self.opaque[name.partition(": result")[0]] = None
        return variable(Op.CHOICE, f"unknown.{next(self._unknowns)}", width)

    def decide(self, condition: Term, times: int) -> bool | None:
        if self.opaque and self.evaluator.bits(condition).unknown:
            raise Unsupported(f"it branches after '{[*self.opaque][-1]}', which has no meaning yet")
        return super().decide(condition, times)


def evaluate(
    function: Function,
    selection: Selection,
    inputs: Mapping[str, int],
    *,
    fuel: int = DEFAULT_FUEL,
) -> Evaluation:
    """Run a generic function for at most `fuel` instructions. An input that is left out is zero."""
    try:
        program = load_program(function, selection)
        given = _by_whole_register(program, inputs)
        environment = _UsersEnvironment(given, fuel)
        done = run(program, environment, is_reference=True)
    except Unsupported as reason:
        raise MirtoolError(f"cannot run '{function.name}': {reason}") from None
    evaluator = environment.evaluator
    ub = next((each for each in done.ub_conditions if any(evaluator.bits(each.condition))), None)
    memories = [*(event.memory for event in done.events if event.memory), done.memory]
    registers = {name: done.registers.read(name) for name in done.registers.written}
    return Evaluation(
        registers={name: show_word(word, evaluator) for name, word in registers.items()},
        stores=_stores(memories, evaluator),
        events=[_event(event, evaluator) for event in done.events],
        steps=[
            Effect(instruction, {name: show_value(v, evaluator) for name, v in results.items()})
            for instruction, results in done.steps
        ],
        undefined=(ub.instruction, ub.reason) if ub else None,
        is_complete=done.is_complete,
        inputs=environment.read.values,
        unread=[name for name in given if name not in environment.read.values],
        opaque=list(environment.opaque),
    )


def _by_whole_register(program: Program, inputs: Mapping[str, int]) -> dict[str, int]:
    """The inputs, with a value for `$w0` moved to `$x0` if the function names that too."""
    named = {
        name: name[name.index("$") :]
        for name in inputs
        if name.startswith(("$", "event")) and "$" in name
    }
    for name in inputs.keys() & {*program.definitions, *program.redefined}:
        raise MirtoolError(
            f"{name} is a virtual register; give the physical one that it comes from"
        )
    known = program.subtarget.registers
    for register in named.values():
        if register[1:] not in known:
            hint = did_you_mean(register, (f"${name}" for name in known))
            raise MirtoolError(f"{program.target} has no register '{register}'{hint}")
    program.mention(named.values())
    values = {name: value for name, value in inputs.items() if name not in named}
    for name, register in named.items():
        root, low, width = program.registers.place(register)
        if not -(1 << width - 1) <= inputs[name] <= ones(width):
            raise MirtoolError(f"{inputs[name]:#x} does not fit in the {width} bits of {register}")
        whole = name.removesuffix(register) + root
        values[whole] = (
            values.get(whole, 0) & ~(ones(width) << low) | (inputs[name] & ones(width)) << low
        )
    return values


def _event(event: Event, evaluator: Evaluator) -> Effect:
    return Effect(event.instruction, {name: show_word(w, evaluator) for name, w in event.operands})


def _stores(memories: list[Memory], evaluator: Evaluator) -> dict[int, str]:
    contents = {}
    for stored in (stored for memory in memories for stored in memory.stores()):
        shown = show_word(stored.byte, evaluator).removeprefix("0x").zfill(2)
        contents[evaluator.bits(stored.address).value] = "poison" if "poison" in shown else shown
    return dict(byte_runs(contents))
