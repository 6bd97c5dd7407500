"""The changes to MIR that two sets of tables do not show. Plain renamings are in `renamed.py`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mirtool.backends.history import Respelled, Substitution, history_of
from mirtool.migrate import body, header, inline_asm, sigils
from mirtool.migrate.migration import Migration
from mirtool.migrate.typed_registers import typed_registers_down, typed_registers_up
from mirtool.migrate.versions import Version
from mirtool.rewrite.names import rename_opcodes

Translation = Callable[[Migration], None]
VersionTest = Callable[[Version], bool]


class Revision(NamedTuple):
    """One change to MIR, and how to translate a test across it in each direction."""

    is_in: VersionTest
    """Whether a version has the change."""
    up: Translation | None
    down: Translation | None = None
    """`up` or `down` is None if the other version reads the text as it is, or only a key goes."""
    target: str | None = None


def _has(feature: str) -> VersionTest:
    return lambda version: version.dialect.has(feature)


def _lacks(feature: str) -> VersionTest:
    return lambda version: not version.dialect.has(feature)


def _has_key(path: str, target: str | None = None) -> VersionTest:
    return lambda version: version.dialect.has_key(path, target)


def _since(release: int) -> VersionTest:
    return lambda version: version.is_since(release)


def _renamed_key(old: str, path: str, target: str | None = None) -> Revision:
    new = path.rpartition(".")[2]
    up, down = (partial(Migration.rename_key, old=a, new=b) for a, b in ((old, new), (new, old)))
    return Revision(_has_key(path, target), up, down)


HISTORY = (
    Revision(_since(7), sigils.sigils_up),
    Revision(_lacks("a stack's number"), header.stack_ids_up, header.stack_ids_down),
    Revision(_lacks("an alignment as a logarithm"), header.alignments_up, header.alignments_down),
    Revision(_since(11), header.denormals_up),
    Revision(_since(11), None, body.operand_comments_down),
    Revision(_has("basealign"), body.base_alignment_up, body.base_alignment_down),
    Revision(
        _has("a type as a memory operand's size"), body.memory_types_up, body.memory_types_down
    ),
    Revision(_has_key("debugValueSubstitutions.subreg"), header.substitutions_up),
    Revision(_lacks("address-taken"), body.address_taken_up, body.address_taken_down),
    Revision(
        _has("debug-instr-ref"), body.instruction_references_up, body.instruction_references_down
    ),
    Revision(_since(18), body.convergent_intrinsics_up, body.convergent_intrinsics_down),
    Revision(_since(18), body.plt_flag_up),
    Revision(_since(19), header.adjusts_stack_up),
    Revision(_has("a pointer that is poison"), None, body.poison_down),
    Revision(_has("a space between a comment and '::'"), None, body.comment_spacing_down),
    _renamed_key("hasEHCatchret", "hasEHContTarget"),
    Revision(
        _has("a list of save or restore points"), header.save_points_up, header.save_points_down
    ),
    _renamed_key("stackSizeSVE", "machineFunctionInfo.stackSizeZPR", "AArch64"),
    Revision(
        _has("SUBREG_TO_REG without an immediate"), body.subreg_to_reg_up, body.subreg_to_reg_down
    ),
    Revision(_has("asm-group"), inline_asm.words_up, inline_asm.words_down),
    Revision(_has("a float written as f0x bits"), None, body.floats_down),
    Revision(_has("a type with i, f or bf"), None, typed_registers_down),
    Revision(_has("a type with i, f or bf"), typed_registers_up, None, "AArch64"),
)
"""The oldest comes first, so each translation finds the text as the release before it wrote it."""


def replay_history(test: Migration) -> None:
    """Undo the changes that only the source has, and make those that only the goal has."""
    history = (*HISTORY, *_changes_of_target(test.target_name))
    changes = [each for each in history if each.is_in(test.source) != each.is_in(test.goal)]
    undone = [(each, each.down) for each in reversed(changes) if each.is_in(test.source)]
    made = [(each, each.up) for each in changes if each.is_in(test.goal)]
    for change, translate in (*undone, *made):
        if translate and change.target in (None, test.target_name):
            translate(test)


def _changes_of_target(target: str | None) -> Iterator[Revision]:
    """A back end's own changes, except for the plain renamings, which `names.py` makes."""
    for each in history_of(target):
        if isinstance(each, Respelled):
            up, down = partial(_substitute, each.up), partial(_substitute, each.down)
            yield Revision(_since(each.release), up, down)
        elif each.reuses_old_names:
            back = {new: old for old, new in each.names.items()}
            up, down = (partial(rename_opcodes, names=names) for names in (each.names, back))
            yield Revision(_since(each.release), up, down)


def _substitute(substitutions: Sequence[Substitution], test: Migration) -> None:
    for pattern, replacement in substitutions:
        test.substitute(pattern, replacement)
