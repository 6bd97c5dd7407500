"""The dialect of LLVM 5 and 6, where `%eax` was a register and `$memcpy` a symbol."""

import re

from mirtool.diagnostics import MirtoolError
from mirtool.edit.renaming import NUMBERED_KINDS
from mirtool.lit.regexes import PATTERN
from mirtool.migrate.migration import Migration

# There were no named virtual registers yet. So a name after `%` is a register's, unless it is the
# start of a reference such as `%bb.1` or `%stack.0`.
_REGISTER = rf"%(?!(?:{NUMBERED_KINDS}|ir|ir-block|subreg)\b)(?=[A-Za-z_])"
_REGISTER_IN_PATTERN = re.compile(rf"{_REGISTER}|%(?=\[[a-z]|\([a-z])")
_NEW_DIALECT = re.compile(r"[^;\"]*(?:(?:liveins:|implicit|killed) +\$\w|\$\w+ += )")


def sigils_up(test: Migration) -> None:
    for number in test.code:
        if _NEW_DIALECT.match(test.edits[number]):
            raise MirtoolError(
                f"line {number} has '$' before a register, so this is not from {test.source}"
            )
    test.substitute(r'(?<![\w.$@-])\$(?=[\w".])', "&")
    test.substitute(_REGISTER, "$")
    for number in test.header:
        test.substitute_in(number, rf"""(['"]){_REGISTER}(\w+)\1""", r"\1$\2\1")
    for number in test.checks:
        test.substitute_in(
            number, PATTERN, lambda found: _REGISTER_IN_PATTERN.sub(r"\\$", found[0])
        )
    for part in ("variable", "expression", "location"):
        test.rename_key(f"di-{part}", f"debug-info-{part}")
