"""What changed in MIR, release by release."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from mirtool.migrate import body, header, sigils, x86
from mirtool.migrate.draft import Draft
from mirtool.model.mapping import NEXT_LLVM

Step = Callable[[Draft], None]


@dataclass(frozen=True, slots=True)
class Change:
    """One difference between a release and the one before it."""

    version: int
    up: Step | None
    down: Step | None = None
    """Either is None where the other version reads the text as it is, or only a key goes."""
    target: str | None = None


def _renamed(
    version: int,
    rename: Callable[[Mapping[str, str], Draft], None],
    names: Mapping[str, str],
    target: str | None = None,
) -> Change:
    back = {new: old for old, new in names.items()}
    return Change(version, partial(rename, names), partial(rename, back), target)


def _words(names: Mapping[str, str], draft: Draft) -> None:
    """Rename opcodes or target flags."""
    draft.rewrite(rf"(?<![\w.%$@&-])(?:{'|'.join(names)})\b", lambda match: names[match[0]])


def _keys(names: Mapping[str, str], draft: Draft) -> None:
    for old, new in names.items():
        draft.rename_key(old, new)


def _passes(names: Mapping[str, str], draft: Draft) -> None:
    pattern = re.compile(rf"(?<=[=, ])(?:{'|'.join(names)})(?![\w-])")
    for number, line in enumerate(draft.edits.lines, 1):
        if "RUN:" in line:
            draft.edits[number] = pattern.sub(lambda match: names[match[0]], line)


HISTORY = (
    Change(7, sigils.sigils_up),
    Change(9, header.stack_ids_up, header.stack_ids_down),
    Change(9, x86.conditions_up, x86.conditions_down, "X86"),
    _renamed(9, _words, x86.SCALAR_LOADS, "X86"),
    _renamed(9, _passes, {"expand-isel-pseudos": "finalize-isel"}),
    Change(10, header.alignments_up, header.alignments_down),
    _renamed(10, _words, {"G_GEP": "G_PTR_ADD"}),
    Change(10, body.exception_flags_up, body.exception_flags_down),
    Change(11, header.denormals_up),
    Change(11, None, body.operand_comments_down),
    Change(12, body.base_alignment_up, body.base_alignment_down),
    Change(13, body.memory_types_up, body.memory_types_down),
    Change(13, header.substitutions_up),
    _renamed(14, _words, x86.RETURNS, "X86"),
    Change(16, body.address_taken_up, body.address_taken_down),
    Change(16, body.instruction_references_up, body.instruction_references_down),
    _renamed(17, _passes, {"simple-register-coalescing": "register-coalescer"}),
    Change(18, body.convergent_intrinsics_up, body.convergent_intrinsics_down),
    Change(18, partial(_words, {"riscv-plt": "riscv-call"})),
    Change(19, header.adjusts_stack_up),
    Change(20, None, body.poison_down),
    Change(20, None, body.comment_spacing_down),
    _renamed(21, _keys, {"hasEHCatchret": "hasEHContTarget"}),
    Change(22, header.save_points_up, header.save_points_down),
    _renamed(22, _keys, {"stackSizeSVE": "stackSizeZPR"}),
    Change(NEXT_LLVM, body.subreg_to_reg_up, body.subreg_to_reg_down),
    Change(NEXT_LLVM, None, body.typed_registers_down),
)
"""In order of version, so that each step finds the text as the release before it wrote it."""
