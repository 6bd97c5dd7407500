"""The dialect of LLVM 5 and 6, where `%eax` was a register and `$memcpy` a symbol."""

import re

from mirtool.diagnostics import MirtoolError
from mirtool.migrate.draft import PATTERN, Draft

# There were no named virtual registers yet. So a name after `%` is a register's, unless it is the
# start of a reference such as `%bb.1` or `%stack.0`.
_REGISTER = r"%(?!(?:bb|stack|fixed-stack|const|jump-table|ir|ir-block|subreg)\b)(?=[A-Za-z_])"
_REGISTER_IN_PATTERN = re.compile(rf"{_REGISTER}|%(?=\[[a-z]|\([a-z])")
_NEW_DIALECT = re.compile(r"[^;\"]*(?:(?:liveins:|implicit|killed) +\$\w|\$\w+ += )")


def sigils_up(draft: Draft) -> None:
    for number in draft.code:
        if _NEW_DIALECT.match(draft.edits[number]):
            raise MirtoolError(
                f"line {number} has '$' before a register, so this is not from LLVM {draft.source}"
            )
    draft.rewrite(r'(?<![\w.$@-])\$(?=[\w".])', "&")
    draft.rewrite(_REGISTER, "$")
    for number in draft.header:
        draft.rewrite_line(number, rf"""(['"]){_REGISTER}(\w+)\1""", r"\1$\2\1")
    for number in draft.checks:
        draft.rewrite_line(
            number, PATTERN, lambda found: _REGISTER_IN_PATTERN.sub(r"\\$", found[0])
        )
    for part in ("variable", "expression", "location"):
        draft.rename_key(f"di-{part}", f"debug-info-{part}")
