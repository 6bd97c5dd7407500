"""What changed in MIR that two sets of tables do not show. Renamed names are in `renamed.py`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from mirtool.migrate import body, header, inline_asm, sigils, x86
from mirtool.migrate.migration import Migration
from mirtool.migrate.typed_registers import typed_registers_down, typed_registers_up
from mirtool.migrate.versions import Version
from mirtool.rewrite.names import rename_opcodes

Step = Callable[[Migration], None]
Test = Callable[[Version], bool]


class Event(NamedTuple):
    """One change in LLVM's history."""

    is_in: Test
    """Whether a version has the change."""
    up: Step | None
    down: Step | None = None
    """Either step is None where the other version reads the text as it is, or only a key goes."""
    target: str | None = None


def _has(feature: str) -> Test:
    return lambda version: version.dialect.has(feature)


def _lacks(feature: str) -> Test:
    return lambda version: not version.dialect.has(feature)


def _has_key(path: str, target: str | None = None) -> Test:
    return lambda version: version.dialect.has_key(path, target)


def _since(release: int) -> Test:
    return lambda version: version.is_since(release)


def _renamed_key(old: str, path: str, target: str | None = None) -> Event:
    new = path.rpartition(".")[2]
    up, down = (partial(Migration.rename_key, old=a, new=b) for a, b in ((old, new), (new, old)))
    return Event(_has_key(path, target), up, down)


def _opcodes(names: dict[str, str]) -> tuple[Step, Step]:
    back = {new: old for old, new in names.items()}
    return partial(rename_opcodes, names=names), partial(rename_opcodes, names=back)


HISTORY = (
    Event(_since(7), sigils.sigils_up),
    Event(_lacks("a stack's number"), header.stack_ids_up, header.stack_ids_down),
    Event(_since(9), x86.conditions_up, x86.conditions_down, "X86"),
    Event(_since(9), *_opcodes(x86.SCALAR_LOADS), "X86"),
    Event(_lacks("an alignment as a logarithm"), header.alignments_up, header.alignments_down),
    Event(_since(11), header.denormals_up),
    Event(_since(11), None, body.operand_comments_down),
    Event(_has("basealign"), body.base_alignment_up, body.base_alignment_down),
    Event(_has("a type as a memory operand's size"), body.memory_types_up, body.memory_types_down),
    Event(_has_key("debugValueSubstitutions.subreg"), header.substitutions_up),
    Event(_lacks("address-taken"), body.address_taken_up, body.address_taken_down),
    Event(
        _has("debug-instr-ref"), body.instruction_references_up, body.instruction_references_down
    ),
    Event(_since(18), body.convergent_intrinsics_up, body.convergent_intrinsics_down),
    Event(_since(18), body.plt_flag_up),
    Event(_since(19), header.adjusts_stack_up),
    Event(_has("a pointer that is poison"), None, body.poison_down),
    Event(_has("a space between a comment and '::'"), None, body.comment_spacing_down),
    _renamed_key("hasEHCatchret", "hasEHContTarget"),
    Event(_has("a list of save or restore points"), header.save_points_up, header.save_points_down),
    _renamed_key("stackSizeSVE", "machineFunctionInfo.stackSizeZPR", "AArch64"),
    Event(
        _has("SUBREG_TO_REG without an immediate"), body.subreg_to_reg_up, body.subreg_to_reg_down
    ),
    Event(_has("asm-group"), inline_asm.words_up, inline_asm.words_down),
    Event(_has("a float written as f0x bits"), None, body.floats_down),
    Event(_has("a type with i, f or bf"), None, typed_registers_down),
    Event(_has("a type with i, f or bf"), typed_registers_up, None, "AArch64"),
)
"""The oldest comes first, so that each step finds the text as the release before it wrote it."""


def replay_history(test: Migration) -> None:
    """Undo the changes that only the source has, and make those that only the goal has."""
    events = [event for event in HISTORY if event.is_in(test.source) != event.is_in(test.goal)]
    undone = [(event, event.down) for event in reversed(events) if event.is_in(test.source)]
    made = [(event, event.up) for event in events if event.is_in(test.goal)]
    for event, step in (*undone, *made):
        if step and (event.target is None or event.target == test.target_name):
            step(test)
