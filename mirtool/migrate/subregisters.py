"""Subregister indices that are written as numbers, which TableGen assigns anew in each release."""

from mirtool.migrate.migration import Migration
from mirtool.model import Immediate
from mirtool.syntax.parse_instructions import locate

_INDEX_OPERANDS = {
    "EXTRACT_SUBREG": slice(2, 3),
    "INSERT_SUBREG": slice(3, 4),
    "REG_SEQUENCE": slice(2, None, 2),
    "SUBREG_TO_REG": slice(-1, None),
}


def name_subregister_indices(test: Migration) -> None:
    """Give each such index its name, which every version reads."""
    for _, instruction in list(test.instructions(*_INDEX_OPERANDS)):
        explicit = [each for each in instruction.operands if not getattr(each, "implicit", False)]
        for index, operand in list(enumerate(explicit))[_INDEX_OPERANDS[instruction.opcode]]:
            if not isinstance(operand, Immediate):
                continue
            known = test.old.subreg_indices.values() if test.old else ()
            name = next((each.name for each in known if each.number == operand.value), None)
            if name and (token := locate(test.edits[instruction.line], index)):
                test.splice(instruction.line, token.start, token.end, f"%subreg.{name}")
            else:
                test.warn_of_number(instruction.line, f"the subregister index {operand.value}")
