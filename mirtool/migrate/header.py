"""Translations of a header. `_up` goes to the newer version, and `_down` to the older."""

import re
from collections.abc import Iterator

from mirtool.dialect.keys import key_paths
from mirtool.migrate.migration import Migration
from mirtool.migrate.yaml_edits import add_first_key, block_entry, drop_lines, remove_key
from mirtool.model import Function
from mirtool.model.mapping import Key, YamlMapping, keys_of
from mirtool.rewrite.lit_file import Replacement, Untranslatable
from mirtool.syntax.documents import indent_of

_STACK_IDS = {"0": "default", "1": "sgpr-spill", "255": "noalloc"}
_LARGEST_LOGARITHM = 15
_BLOCK_ALIGNMENT = r"(\bbb\.\d+\S* \((?:[^()]*, *)?align )(\d{1,20})"
_COMPUTED_KEYS = ("noPhis", "isSSA", "noVRegs", "hasFakeUses", "framePointerPolicy")
_SHRINK_WRAP_KEYS = {"save_point": "savePoint", "restore_point": "restorePoint"}


def stack_ids_up(test: Migration) -> None:
    _translate_stack_ids(test, _STACK_IDS)


def stack_ids_down(test: Migration) -> None:
    _translate_stack_ids(test, {name: number for number, name in _STACK_IDS.items()})


def _translate_stack_ids(test: Migration, table: dict[str, str]) -> None:
    def translated(match: re.Match[str]) -> str:
        if match[2] not in table:
            raise Untranslatable(f"{test.goal} has no stack that '{match[2]}' stands for")
        return match[1] + table[match[2]]

    for number in (*test.header, *test.checks):
        test.substitute_in(number, r"(\bstack-id: *)([\w-]+)", translated)


def alignments_up(test: Migration) -> None:
    def in_bytes(match: re.Match[str]) -> str:
        if (power := int(match[2])) > _LARGEST_LOGARITHM:
            raise Untranslatable(f"{power} is too large for a logarithm; is it in bytes already?")
        return f"{match[1]}{1 << power}"

    _translate_alignments(test, in_bytes)


def alignments_down(test: Migration) -> None:
    _translate_alignments(test, lambda m: f"{m[1]}{max(int(m[2]).bit_length() - 1, 0)}")


def _translate_alignments(test: Migration, replacement: Replacement) -> None:
    """Change those of blocks and functions. All other alignments were always in bytes."""
    test.substitute(_BLOCK_ALIGNMENT, replacement)
    for function in test.module.functions:
        if number := function.lines.get("alignment"):
            test.substitute_in(number, r"(\balignment\s*:\s*)(\d{1,20})", replacement)


def denormals_up(test: Migration) -> None:
    for number in test.header:
        line = test.edits[number]
        for found in re.finditer(r"\b(fp32|fp64-fp16)-denormals(: *\w+)", line):
            inputs, outputs = (f"{found[1]}-{way}put-denormals{found[2]}" for way in ("in", "out"))
            if block_entry(test.edits, number, f"{found[1]}-denormals"):
                test.edits.insert(number + 1, [" " * indent_of(line) + outputs])
            else:
                inputs += f", {outputs}"
            test.edits[number] = test.edits[number].replace(found[0], inputs)


def substitutions_up(test: Migration) -> None:
    for function in test.module.functions:
        for entry in function.debug_value_substitutions or ():
            number = entry.line_of("dstop")
            if entry.subreg is not None:
                continue
            if block_entry(test.edits, number, "dstop"):
                test.edits.insert(number + 1, [" " * indent_of(test.edits[number]) + "subreg: 0"])
            else:
                test.substitute_in(number, r"dstop: *\d+", r"\g<0>, subreg: 0")


def adjusts_stack_up(test: Migration) -> None:
    """Set `adjustsStack` in a function that has a call frame. Frame lowering used to compute it."""
    for function in test.module.functions:
        info = function.frame_info
        opcodes = (instruction.opcode for instruction in function.instructions())
        if not any(opcode.startswith("ADJCALLSTACK") for opcode in opcodes):
            continue
        if info and info.adjusts_stack is not None:
            test.substitute_in(info.line_of("adjustsStack"), r"(adjustsStack: *)\w+", r"\1true")
        elif "frameInfo" in function.lines:
            add_first_key(test.edits, function.lines["frameInfo"], "adjustsStack: true")
        else:
            add_function_key(test, function, "frameInfo:", "  adjustsStack: true")


def add_function_key(test: Migration, function: Function, *lines: str) -> None:
    """Add lines at the end of a function's header."""
    body = function.line_of("body")
    test.edits.insert(body, [" " * indent_of(test.edits[body]) + line for line in lines])


def save_points_up(test: Migration) -> None:
    for number, key, value in _save_points(test):
        if not isinstance(value, str):
            continue
        entry = f"point: '{value}'"
        if not value:
            listed = " []"
        elif block_entry(test.edits, number, key):
            listed = ""
            test.edits.insert(number + 1, [f"{' ' * indent_of(test.edits[number])}  - {entry}"])
        else:
            listed = f" [ {{ {entry} }} ]"
        test.substitute_in(number, rf"""({key}\s*:)(?:\s*(?:'[^']*'|"[^"]*"))?""", rf"\1{listed}")
    for number in test.checks:
        test.substitute_in(number, r"((?:save|restore)Point: *)''", r"\1[]")


def save_points_down(test: Migration) -> None:
    for number, key, value in _save_points(test):
        if isinstance(value, str):
            continue
        if len(value) > 1:
            test.give_up(number, f"{test.goal} takes one {key}, and here are {len(value)}")
            continue
        if lines := block_entry(test.edits, number, key):
            drop_lines(test.edits, lines[1:])
        point = f"'{value[0] if value else ''}'"
        listed = r"(?:\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\]?)?"
        test.substitute_in(number, rf"({key}\s*:){listed}", rf"\1 {point}")
    for number in test.checks:
        test.substitute_in(number, r"((?:save|restore)Point: *)\[\]", r"\1''")


def _save_points(test: Migration) -> Iterator[tuple[int, str, str | list[str]]]:
    """Each `savePoint` and `restorePoint`: its line, its key, and its block or blocks."""
    for function in test.module.functions:
        if info := function.frame_info:
            for field, key in _SHRINK_WRAP_KEYS.items():
                if key in info.lines:
                    value = getattr(info, field)
                    blocks = value if isinstance(value, str) else [e.point for e in value or ()]
                    yield info.lines[key], key, blocks


def remove_foreign_keys(test: Migration) -> None:
    """Remove the keys that the goal's llc would refuse. One that matters becomes a comment."""
    for function in test.module.functions:
        for mapping, key, value in _foreign_keys(test, function):
            number = mapping.lines[key.name]
            missing = f"{test.goal} has no key '{key.name}'"
            if _says_nothing(key, value) and remove_key(test.edits, number, key.name):
                continue
            if lines := block_entry(test.edits, number, key.name):
                depth = indent_of(test.edits[number])
                for at in lines:
                    test.edits[at] = f"{' ' * depth}# {test.edits[at][depth:]}".rstrip()
                test.warn("dropped-key", number, f"{missing}; now a comment")
            else:
                test.give_up(number, missing)


def _foreign_keys(
    test: Migration, mapping: YamlMapping
) -> Iterator[tuple[YamlMapping, Key, object]]:
    for field, key in keys_of(type(mapping)).items():
        if key.name not in mapping.lines or key.name == "body":
            continue
        value = getattr(mapping, field)
        path, target = key_paths(type(mapping))[field], test.target_name
        # A key that the source lacked too is a mistake, and perhaps what the test is about.
        if test.source.dialect.has_key(path, target) > test.goal.dialect.has_key(path, target):
            yield mapping, key, value
            continue
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, YamlMapping):
                yield from _foreign_keys(test, inner)


def _says_nothing(key: Key, value: object) -> bool:
    """Whether a key can go without loss: it has its default value, or llc computes it."""
    if isinstance(value, YamlMapping):
        keys = keys_of(type(value)).items()
        return all(_says_nothing(inner, getattr(value, field)) for field, inner in keys)
    return (
        key.name in _COMPUTED_KEYS
        or value is None
        or value == key.default
        or not (key.default or value)
    )
