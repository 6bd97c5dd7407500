"""Rules about instructions that the subtarget lacks. They need tables imported from TableGen."""

from collections.abc import Iterator

from mirtool.diagnostics import Severity
from mirtool.model import Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import function_rule
from mirtool.target import Subtarget
from mirtool.target.predicates import TargetPredicate, predicates_of, why_false


@function_rule(needs_whole_body=False)
def unmet_predicate(context: FunctionContext) -> Iterator[Finding]:
    """An instruction's `Requires<>` or `let Predicates` must hold for the function's subtarget.

    Code that builds instructions after selection can miss this, and LLVM's verifier does not look.
    The rule needs tables from `mirtool init` on a build tree, or from `mirtool target import
    --tablegen`. Where a predicate only keeps selection off a legal instruction, give
    `--ignore-predicate NAME`.

    Bad (-target=toy.target -mcpu=t0):
        $r0 = MUL $r0, $r1

    Good (-target=toy.target -mcpu=t1):
        $r0 = MUL $r0, $r1
    """
    reasons: dict[str, str] = {}
    for instruction, name, predicate, subtarget in _requirements(context, having=False):
        if name not in reasons:
            is_given = name in dict(context.selection.options.predicates)
            reasons[name] = (
                "is given as false" if is_given else why_false(predicate.allows, subtarget)
            )
        yield Finding(f"{instruction.opcode} requires {name}, which {reasons[name]}", instruction)


@function_rule(severity=Severity.NOTE, needs_whole_body=False)
def unchecked_predicate(context: FunctionContext) -> Iterator[Finding]:
    """An instruction requires a predicate that features alone do not decide.

    `--predicate NAME=true` or `=false` gives its value, and `--ignore-predicate NAME` drops it.

    Bad (-target=toy.target):
        early-clobber $r0 = SWAP $r1

    Good:
        $r0 = SUB $r0, $r1
    """
    noted = set()
    for instruction, name, predicate, _ in _requirements(context, having=None):
        if name not in noted:
            noted.add(name)
            yield Finding(
                f"{instruction.opcode} requires {name}, which is not checked: features do not "
                f"decide '{predicate.code}'; give --predicate {name}=true or =false",
                instruction,
            )


def _requirements(
    context: FunctionContext, having: bool | None
) -> Iterator[tuple[Instruction, str, TargetPredicate, Subtarget]]:
    """Each instruction with each of its predicates whose value is `having` (None: undecided)."""
    predicates = predicates_of(context.family.target) if context.family else None
    if predicates is None or (subtarget := context.subtarget) is None:
        return
    options = context.selection.options
    given = dict(options.predicates)
    found = {
        opcode: [
            name
            for name in predicates.required.get(opcode, ())
            if name not in options.ignored_predicates
            and given.get(name, predicates.by_name[name].allows.value(subtarget.features)) is having
        ]
        for opcode in context.survey.opcodes
    }
    for instruction in context.function.instructions() if any(found.values()) else ():
        for name in found[instruction.opcode]:
            yield instruction, name, predicates.by_name[name], subtarget
