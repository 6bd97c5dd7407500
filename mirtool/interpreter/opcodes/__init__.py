"""The meaning of each generic opcode, by family.

A meaning is a function over terms. With numbers for inputs it interprets the instruction, and with
variables it describes the instruction to the solver.
"""

from importlib import import_module
from pkgutil import iter_modules

from mirtool.interpreter.environment import Environment
from mirtool.interpreter.machine import Machine
from mirtool.interpreter.opcodes import blocks, opaque
from mirtool.interpreter.program import Program
from mirtool.interpreter.run import Run
from mirtool.interpreter.step import MEANINGS, Step

# Importing a family enters its meanings in the table.
for _family in iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")

OPCODES = frozenset((*MEANINGS[None], "G_PHI", "PHI"))
"""The opcodes of all targets that have a meaning."""


def run(program: Program, environment: Environment, *, is_reference: bool) -> Run:
    """Run a program along the path that the environment chooses."""
    return Machine(program, environment, is_reference).execute(perform)


def perform(machine: Machine) -> None:
    """Carry out the machine's current instruction."""
    step = Step(machine)
    meaning = MEANINGS[None].get(step.opcode) or MEANINGS[machine.program.target].get(step.opcode)
    try:
        if meaning:
            meaning(step)
        elif not blocks.library_call(step):
            opaque.perform(step)
    except opaque.Opaque:
        opaque.perform(step)
