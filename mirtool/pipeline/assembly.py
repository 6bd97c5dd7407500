"""Comparing two assembly listings: do they differ, and in what?"""

import re
from collections import Counter
from difflib import unified_diff
from itertools import islice

from mirtool.pipeline.sweep_results import Verdict

# The spellings of assembler-local labels on ELF and COFF, Mach-O, MIPS, XCOFF and PTX.
_LOCAL_LABEL = re.compile(
    r"(?<![\w.])(?:\.L[\w.$]+|(?:[Ll$]|L\.\.|\$L__)(?:BB|tmp|CPI|JTI|func_|loh)[\w.$]*)"
)
_SECTION = re.compile(r"\.(?:section|text|data|bss|csect)\b")
_DEBUG_SECTION = re.compile(r'[\s,"](?:\.debug[_$]|__DWARF)')
_DEBUG_DIRECTIVE = re.compile(r"\.(?:loc|loc_label|file|cv_\w+)\s")


def compare(expected: str, actual: str) -> tuple[Verdict, str]:
    """How two listings, written without comments, differ, and the first lines that show it."""
    if expected == actual:
        return Verdict.STABLE, ""
    lines = _lines(expected), _lines(actual)
    unnamed = _without_label_names(lines[0]), _without_label_names(lines[1])
    if unnamed[0] == unnamed[1]:
        return Verdict.LABELS_ONLY, _first_differences(*lines)
    code = [_without_label_names(_without_debug_info(each)) for each in lines]
    if code[0] == code[1]:
        return Verdict.DEBUG_INFO_ONLY, _first_differences(*unnamed)
    return Verdict.DIFFERENT_CODE, _first_differences(code[0], code[1])


def _lines(assembly: str) -> list[str]:
    return [line for line in map(str.strip, assembly.split("\n")) if line]


def _without_label_names(lines: list[str]) -> list[str]:
    """`lines` without the local labels that nothing uses, the others numbered in order."""
    mentions = Counter(label for line in lines for label in _LOCAL_LABEL.findall(line))
    numbers: dict[str, int] = {}
    return [
        _LOCAL_LABEL.sub(lambda label: f".L{numbers.setdefault(label[0], len(numbers))}", line)
        for line in lines
        if not (line.endswith(":") and mentions[line[:-1]] == 1)
    ]


def _without_debug_info(lines: list[str]) -> list[str]:
    """`lines` without debug sections and line directives. Unwind directives are code."""
    kept, in_debug_section = [], False
    for line in lines:
        if _SECTION.match(line):
            in_debug_section = bool(_DEBUG_SECTION.search(line))
        if not (in_debug_section or _DEBUG_DIRECTIVE.match(line)):
            kept.append(line)
    return kept


def _first_differences(expected: list[str], actual: list[str], limit: int = 12) -> str:
    """The start of a unified diff."""
    # difflib is quadratic, so it sees only a window that opens at the first difference.
    pairs = enumerate(zip(expected, actual, strict=False))
    first = next((n for n, (a, b) in pairs if a != b), min(len(expected), len(actual)))
    window = slice(max(first - 2, 0), first + 10 * limit)
    diff = unified_diff(expected[window], actual[window], n=2, lineterm="")
    return "\n".join(islice(diff, 3, 3 + limit))
