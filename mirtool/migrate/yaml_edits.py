"""Adding and removing keys in the text of a header, in whichever style it is written."""

import re

from mirtool.lit.line_edits import LineEdits
from mirtool.syntax.documents import indent_of

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_FLOW_VALUE = r"""(?:'[^']*'|"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\}|[^\s,{}\[\]]+)"""


def block_entry(edits: LineEdits, number: int, key: str) -> range | None:
    """The lines of a key and its value in block style, or None if the key stands between braces."""
    line = edits[number]
    code = _COMMENT.sub("", line).rstrip()
    unopened = code.count("}") > code.count("{")
    in_braces = unopened or (code.endswith(",") and "[" not in code and "{" not in code)
    if in_braces or not re.match(rf"\s*{re.escape(key)}\s*:", line):
        return None
    end = number + 1
    for following in range(number + 1, len(edits.lines) + 1):
        text = edits[following].strip()
        if text[:1] in ("", "#"):
            continue
        depth = indent_of(edits[following]) - indent_of(line)
        if depth < 0 or (depth == 0 and not text.startswith(("- ", "]", "}"))):
            break
        end = following + 1
    return range(number, end)


def drop_lines(edits: LineEdits, numbers: range) -> None:
    """Remove lines of YAML, but keep their comments."""
    for number in numbers:
        line = edits[number]
        comment = _COMMENT.search(line)
        edits[number] = " " * indent_of(line) + comment[0] if comment else ""
        if not comment:
            edits.remove([number])


def remove_key(edits: LineEdits, number: int, key: str) -> bool:
    """Remove a key with its value, and say whether that could be done."""
    if lines := block_entry(edits, number, key):
        drop_lines(edits, lines)
        return True
    entry = rf"(?<![\w-]){re.escape(key)}\s*:\s*{_FLOW_VALUE}"
    line, count = re.subn(rf",\s*{entry}|{entry}(?:,\s*)?", "", edits[number], count=1)
    edits[number] = line
    if not line.strip():
        edits.remove([number])
    return count > 0


def add_first_key(edits: LineEdits, number: int, entry: str) -> None:
    """Put `entry`, such as "a: 1", first in the mapping that the key on line `number` has."""
    line = edits[number]
    if brace := re.match(r"([^#]*?:\s*\{)\s*(\}?)", line):
        edits[number] = f"{brace[1]} {entry}{' }' if brace[2] else ', '}{line[brace.end() :]}"
        return
    below = (edits[at] for at in range(number + 1, len(edits.lines) + 1))
    child = next((text for text in below if text.strip()[:1] not in ("", "#")), "")
    depth = indent_of(child) if indent_of(child) > indent_of(line) else indent_of(line) + 2
    edits.insert(number + 1, [" " * depth + entry])
