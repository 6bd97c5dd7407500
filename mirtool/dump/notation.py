"""Rewriting one line of a dump as MIR. The two notations differ in a few places only.

Register masks and the operands of inline assembly need the target's tables. Until those are chosen
they become operands whose comments hold what the dump said.
"""

import re

from mirtool.dump.losses import Loss

_STRING = r'"[^"]*"|`[^`]*`'
_METADATA = r"(?:![\w.-]+\([^()]*\)|!\{[^{}]*\}|!\d+|<0x[0-9a-fA-F]+>|<badref>)"
_SLOT_INDEX = re.compile(r"\d+[Berd]\s+")
_CODE = re.compile(rf'(?:{_STRING}|[^;"`])*')
_DEBUG_INSTRUCTION = re.compile(r"(?:[a-z-]+ )*DBG_\w+")
_UNPRINTABLE_CFI = "<unserializable cfi directive>"
_LABEL = re.compile(r"bb\.(\d+)(?:\.(.*?))?(?: \((.*)\))?:")
_PLAIN_NAME = re.compile(r"[-\w.$]+", re.ASCII)
_DIFFERENCES = re.compile(
    rf"""
      (?P<string>{_STRING})
    | (?P<debug>,?\ debug-instr-number\ \d+ | ,?\ debug-location\ .*?(?=\ ::\ |$))
    | (?P<metadata>(?:,?\ (?:heap-alloc-marker|pcsections|mmra)|,\ ![a-z][a-z._]*)\ {_METADATA})
    | (?P<flags>target-flags\([^)<]*<unknown[^)]*\)\ )
    | (?P<custom>\ (?:from|into|on)\ (?:custom\ "[^"]*"|%ir\.<badref>)(?:\ [+-]\ \d+)?)
    | <regmask(?P<mask>(?:\ \$\w+)*)(?:\ and\ (?P<more>\d+)\ more\.\.\.|\ \.\.\.)?>
    | (?P<asm_flags>(?:\ \[[a-z]+\])+)
    | \$\d+:\[(?P<asm_group>[^]]*)\]
    | (?P<tie>\(tied-def\ \d+\))\((?:[^()]*)\)
    | (?P<stack>%stack\.\d+)\.(?P<stack_name>[^\s,)]+)
    | (?P<node><0x[0-9a-fA-F]+>|!\{{[^{{}}]*\}})
    | (?<!,)(?P<attachment>(?<=>)\ (?:post-instr-symbol|cfi-type))
    """,
    re.VERBOSE,
)


def without_slot_index(line: str) -> str:
    """A line without the `16B` that stands before it once slot indexes exist."""
    index = _SLOT_INDEX.match(line)
    return line[index.end() :] if index else line


def is_label(line: str) -> bool:
    return _LABEL.fullmatch(line) is not None


def translate_line(line: str, losses: set[Loss]) -> str:
    """The line as MIR, or nothing if MIR has no way to say it. `losses` gains what is dropped."""
    if label := _LABEL.fullmatch(line):
        number, name, attributes = label.groups()
        name = f".{name}" if name and _PLAIN_NAME.fullmatch(name) else ""
        attributes = re.sub(r"^%ir-block\.(?:\d+|<ir-block badref>)(?:, )?", "", attributes or "")
        return f"bb.{number}{name}{f' ({attributes})' if attributes else ''}:"

    opens_bundle = line.endswith(" {") and not line.startswith(";")
    code = _CODE.match(line.removesuffix(" {"))
    assert code is not None
    if _DEBUG_INSTRUCTION.match(line) and not opens_bundle:
        losses.add(Loss.DEBUG_INFO)
        return ""
    if _UNPRINTABLE_CFI in line:
        losses.add(Loss.CFI)
        return ""
    text = code[0] if line[code.end() :][:1] not in ('"', "`") else line
    return _DIFFERENCES.sub(lambda found: _translate(found, losses), text) + " {" * opens_bundle


def _translate(found: re.Match[str], losses: set[Loss]) -> str:
    match found.lastgroup:
        case "debug":
            losses.add(Loss.DEBUG_INFO)
            return ""
        case "metadata":
            losses.add(Loss.METADATA)
            return ""
        case "flags":
            losses.add(Loss.TARGET_FLAGS)
            return ""
        case "custom":
            losses.add(Loss.POINTERS)
            return ""
        case "mask" | "more":
            registers = ",".join(name for name in found["mask"].split() if name != "$noreg")
            return f"CustomRegMask({registers}) /* {found['more'] or 0} */"
        case "asm_flags":
            return f", 0 /* {' '.join(re.findall('[a-z]+', found[0]))} */"
        case "asm_group":
            return f"0 /* {found['asm_group']} */"
        case "tie":
            return found["tie"]
        case "stack_name":
            return found[0] if _PLAIN_NAME.fullmatch(found["stack_name"]) else found["stack"]
        case "node":
            return "!0"
        case "attachment":
            return f",{found[0]}"
    return found[0]
