"""Changes to a function's YAML. A name ends in `_up` or `_down` for the way that it goes."""

import re
from collections.abc import Iterator

from mirtool.lit.line_edits import warning
from mirtool.migrate.draft import Draft, Untranslatable
from mirtool.migrate.yaml_edits import add_first_key, block_entry, drop_lines, remove_key
from mirtool.model import Function
from mirtool.model.mapping import Key, YamlMapping, keys_of
from mirtool.syntax.documents import indent_of

_STACK_IDS = {"0": "default", "1": "sgpr-spill", "255": "noalloc"}
_LARGEST_LOGARITHM = 15
_BLOCK_ALIGNMENT = r"(\bbb\.\d+\S* \((?:[^()]*, *)?align )(\d{1,20})"
_SHRINK_WRAP_KEYS = {"save_point": "savePoint", "restore_point": "restorePoint"}


def stack_ids_up(draft: Draft) -> None:
    _translate_stack_ids(draft, _STACK_IDS)


def stack_ids_down(draft: Draft) -> None:
    _translate_stack_ids(draft, {name: number for number, name in _STACK_IDS.items()})


def _translate_stack_ids(draft: Draft, table: dict[str, str]) -> None:
    def translated(match: re.Match[str]) -> str:
        if match[2] not in table:
            raise Untranslatable(f"LLVM {draft.goal} has no stack that '{match[2]}' stands for")
        return match[1] + table[match[2]]

    for number in (*draft.header, *draft.checks):
        draft.rewrite_line(number, r"(\bstack-id: *)([\w-]+)", translated)


def alignments_up(draft: Draft) -> None:
    def in_bytes(match: re.Match[str]) -> str:
        if int(match[2]) > _LARGEST_LOGARITHM:
            raise Untranslatable(
                f"{match[2]} is too large for a logarithm; is it in bytes already?"
            )
        return f"{match[1]}{1 << int(match[2])}"

    draft.rewrite(_BLOCK_ALIGNMENT, in_bytes)
    for number in _alignment_lines(draft):
        draft.rewrite_line(number, r"(\balignment\s*:\s*)(\d{1,20})", in_bytes)


def alignments_down(draft: Draft) -> None:
    def logarithm(match: re.Match[str]) -> str:
        return f"{match[1]}{max(int(match[2]).bit_length() - 1, 0)}"

    draft.rewrite(_BLOCK_ALIGNMENT, logarithm)
    for number in _alignment_lines(draft):
        draft.rewrite_line(number, r"(\balignment\s*:\s*)(\d{1,20})", logarithm)


def _alignment_lines(draft: Draft) -> list[int]:
    """A function's own: stack objects and constants have always counted bytes."""
    return [f.lines["alignment"] for f in draft.module.functions if "alignment" in f.lines]


def denormals_up(draft: Draft) -> None:
    for number in draft.header:
        line = draft.edits[number]
        for found in re.finditer(r"\b(fp32|fp64-fp16)-denormals(: *\w+)", line):
            inputs, outputs = (f"{found[1]}-{way}put-denormals{found[2]}" for way in ("in", "out"))
            if block_entry(draft.edits, number, f"{found[1]}-denormals"):
                draft.edits.insert(number + 1, [" " * indent_of(line) + outputs])
            else:
                inputs += f", {outputs}"
            draft.edits[number] = draft.edits[number].replace(found[0], inputs)


def substitutions_up(draft: Draft) -> None:
    for function in draft.module.functions:
        for entry in function.debug_value_substitutions or ():
            number = entry.line_of("dstop")
            if entry.subreg is not None:
                continue
            if block_entry(draft.edits, number, "dstop"):
                draft.edits.insert(number + 1, [" " * indent_of(draft.edits[number]) + "subreg: 0"])
            else:
                draft.rewrite_line(number, r"dstop: *\d+", r"\g<0>, subreg: 0")


def adjusts_stack_up(draft: Draft) -> None:
    """Frame lowering used to work this out; now it takes the word of instruction selection."""
    for function in draft.module.functions:
        info = function.frame_info
        opcodes = (instruction.opcode for instruction in function.instructions())
        if not any(opcode.startswith("ADJCALLSTACK") for opcode in opcodes):
            continue
        if info and info.adjusts_stack is not None:
            draft.rewrite_line(info.line_of("adjustsStack"), r"(adjustsStack: *)\w+", r"\1true")
        elif "frameInfo" in function.lines:
            add_first_key(draft.edits, function.lines["frameInfo"], "adjustsStack: true")
        else:
            add_function_key(draft, function, "frameInfo:", "  adjustsStack: true")


def add_function_key(draft: Draft, function: Function, *lines: str) -> None:
    body = function.line_of("body")
    draft.edits.insert(body, [" " * indent_of(draft.edits[body]) + line for line in lines])


def save_points_up(draft: Draft) -> None:
    for number, key, value in _save_points(draft):
        if not isinstance(value, str):
            continue
        entry = f"point: '{value}'"
        if not value:
            listed = " []"
        elif block_entry(draft.edits, number, key):
            listed = ""
            draft.edits.insert(number + 1, [f"{' ' * indent_of(draft.edits[number])}  - {entry}"])
        else:
            listed = f" [ {{ {entry} }} ]"
        draft.rewrite_line(number, rf"""({key}\s*:)(?:\s*(?:'[^']*'|"[^"]*"))?""", rf"\1{listed}")


def save_points_down(draft: Draft) -> None:
    for number, key, value in _save_points(draft):
        if isinstance(value, str):
            continue
        if len(value) > 1:
            draft.give_up(number, f"LLVM {draft.goal} takes one {key}, and here are {len(value)}")
            continue
        if lines := block_entry(draft.edits, number, key):
            drop_lines(draft.edits, lines[1:])
        point = f"'{value[0] if value else ''}'"
        listed = r"(?:\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\]?)?"
        draft.rewrite_line(number, rf"({key}\s*:){listed}", rf"\1 {point}")


def _save_points(draft: Draft) -> Iterator[tuple[int, str, str | list[str]]]:
    """Each `savePoint` and `restorePoint`: its line, its key, and its block or blocks."""
    for function in draft.module.functions:
        if info := function.frame_info:
            for field, key in _SHRINK_WRAP_KEYS.items():
                if key in info.lines:
                    value = getattr(info, field)
                    blocks = value if isinstance(value, str) else [e.point for e in value or ()]
                    yield info.lines[key], key, blocks


def remove_foreign_keys(draft: Draft) -> None:
    """Take out the keys that the goal's llc would refuse. What they said stays, as a comment."""
    for function in draft.module.functions:
        for mapping, key, value in _foreign_keys(function, draft.goal):
            number = mapping.lines[key.name]
            missing = f"LLVM {draft.goal} has no key '{key.name}'"
            if _says_nothing(key, value) and remove_key(draft.edits, number, key.name):
                continue
            if lines := block_entry(draft.edits, number, key.name):
                depth = indent_of(draft.edits[number])
                for at in lines:
                    draft.edits[at] = f"{' ' * depth}# {draft.edits[at][depth:]}".rstrip()
                draft.diagnostics.append(
                    warning("dropped-key", f"{missing}; now a comment", number)
                )
            else:
                draft.give_up(number, missing)


def _foreign_keys(mapping: YamlMapping, version: int) -> Iterator[tuple[YamlMapping, Key, object]]:
    for field, key in keys_of(type(mapping)).items():
        if key.name not in mapping.lines or key.name == "body":
            continue
        value = getattr(mapping, field)
        if not key.since <= version <= key.until:
            yield mapping, key, value
            continue
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, YamlMapping):
                yield from _foreign_keys(inner, version)


def _says_nothing(key: Key, value: object) -> bool:
    """Whether it has its default value, or is one that llc works out where it is absent."""
    if isinstance(value, YamlMapping):
        keys = keys_of(type(value)).items()
        return all(_says_nothing(inner, getattr(value, field)) for field, inner in keys)
    is_computed = key.name in ("noPhis", "isSSA", "noVRegs", "hasFakeUses")
    return is_computed or value is None or value == key.default or not (key.default or value)
