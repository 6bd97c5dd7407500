"""Finding the first instruction of the function after that goes wrong in a counterexample."""

from mirtool.interpreter.domain.evaluator import Evaluator
from mirtool.interpreter.run import Run
from mirtool.interpreter.values import Value, Word
from mirtool.model import Instruction
from mirtool.semantics.proof.refinement import Comparison, Output
from mirtool.semantics.proof.results import FirstDifference
from mirtool.semantics.showing import show_value
from mirtool.syntax import format_instruction


def first_difference(
    comparison: Comparison, evaluator: Evaluator, last: Instruction | None, about_poison: bool
) -> FirstDifference | None:
    """Find the first register that feeds `last` and is wrong.

    It is wrong if it differs from the register of the same name in the function before, or if it
    is new and poison.
    """
    sources = _sources(comparison.after, last)
    namesakes: dict[str, list[Value]] = {}
    for _, results in reversed(comparison.before.steps):
        for name, value in results.items():
            namesakes.setdefault(name, []).append(value)
    poisoned: dict[str, bool] = {}
    for instruction, results in comparison.after.steps:
        passes_poison_on = any(poisoned.get(register.name) for register in instruction.uses)
        for name, new in results.items():
            old = namesakes[name].pop() if namesakes.get(name) else None
            if old and (len(old), old[0].width) != (len(new), new[0].width):
                old = None
            is_poison = evaluator.is_certain(Word.join(new).is_poison)
            poisoned[name] = is_poison
            if old:
                both = Output(name, Word.join(old), Word.join(new), None, None)
                is_first = evaluator.is_certain(both.is_wrong | both.is_more_poison)
            else:
                is_first = about_poison and is_poison and not passes_poison_on
            if is_first and name in sources:
                return FirstDifference(
                    name,
                    instruction.opcode,
                    instruction.flags,
                    format_instruction(instruction),
                    instruction.line,
                    show_value(old, evaluator) if old else None,
                    show_value(new, evaluator),
                )
    return None


def _sources(run: Run, last: Instruction | None) -> set[str]:
    """The virtual registers whose values flow into an instruction."""
    end = max((at for at, (each, _) in enumerate(run.steps) if each is last), default=0)
    wanted = {register.name for register in last.uses} if last else set()
    found = set()
    for instruction, results in reversed(run.steps[:end]):
        if defined := wanted & results.keys():
            found |= defined
            wanted = wanted - defined | {register.name for register in instruction.uses}
    return {name for name in found if name.startswith("%")}
