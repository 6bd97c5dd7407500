"""Giving opcodes, classes, registers, intrinsics and passes the names that the goal has."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from mirtool.migrate import renamed
from mirtool.migrate.counterparts import in_tables, in_target, respelt
from mirtool.migrate.migration import Migration
from mirtool.rewrite import names as rewrite
from mirtool.target import load_tables

_INTRINSIC = r"(?<=intrinsic\(@)[\w.]+"


class _Names(NamedTuple):
    """The names of one kind in both versions. Either collection is empty if it is not known."""

    old: Collection[str]
    new: Collection[str]
    listed: Sequence[renamed.Renamed]
    derive: Callable[[str], str | None]
    are_passes: bool = False


def translate_names(test: Migration) -> None:
    """Rename whatever the goal knows by another name."""
    lines = dict.fromkeys((*test.header, *test.code, *test.checks))
    text = "\n".join(test.edits[number] for number in lines)
    words = set(re.findall(r"(?<![\w$%@.])\w+", text))
    if opcodes := _translations(test, words, _of_target(test, "opcodes"), warns=True):
        rewrite.rename_opcodes(test, opcodes)
    used = set(re.findall(r"(?:\S:|class: *)([a-z]\w*)", text))
    if classes := _translations(test, used, _of_target(test, "classes"), warns=True):
        rewrite.rename_classes(test, classes)
    used = set(re.findall(r"\$(\w+)", text))
    if registers := _translations(test, used, _of_target(test, "registers"), warns=True):
        rewrite.rename_registers(test, registers)
    if intrinsics := _translations(test, re.findall(_INTRINSIC, text), _shared(test, "intrinsics")):
        test.substitute(_INTRINSIC, lambda name: intrinsics.get(name[0], name[0]))
    passes = {name.text for _, name in rewrite.passes_named(test)}
    legacy, new_manager = (_shared(test, kind) for kind in ("passes", "pipeline_passes"))
    rewrite.rename_passes(
        test, *(_translations(test, passes, each) for each in (legacy, new_manager))
    )


def _of_target(test: Migration, kind: str) -> _Names:
    old, new = test.old, test.new

    def derive(name: str) -> str | None:
        is_one_release = test.source.dialect.version == test.goal.dialect.version
        return in_target(kind, old, new, is_one_release)(name) if old and new else None

    listed = renamed.OPCODES if kind == "opcodes" else ()
    return _Names(getattr(old, kind, ()), getattr(new, kind, ()), listed, derive)


def _shared(test: Migration, kind: str) -> _Names:
    # These names seldom change, so the nearest tables can stand in for the source's own.
    old, new = test.source.tables or load_tables(test.source.dialect.version), test.goal.tables

    def derive(name: str) -> str | None:
        return in_tables(kind, old, new)(name) if new else None

    listed = renamed.INTRINSICS if kind == "intrinsics" else renamed.PASSES
    return _Names(getattr(old, kind, ()), getattr(new, kind, ()), listed, derive, "passes" in kind)


def _translations(
    test: Migration, used: Iterable[str], names: _Names, warns: bool = False
) -> dict[str, str]:
    """The new name of each that needs one. With `warns`, a derived one is pointed out."""
    listed = _listed(test, names)
    found = {}
    for name in sorted(used):
        if name in names.new:
            continue
        if name in listed and (not names.new or listed[name] in names.new):
            found[name] = listed[name]
        elif names.new and (derived := _derived(name, names)):
            found[name] = derived
            if warns:
                _point_out(test, name, derived)
    return found


def _derived(name: str, names: _Names) -> str | None:
    """Some target files list no passes. Then only a change of case or punctuation can be seen."""
    if names.old:
        return names.derive(name) if name in names.old else None
    return respelt(name, names.new) if names.are_passes else None


def _listed(test: Migration, names: _Names) -> dict[str, str]:
    """The listed renamings between the two versions. Where the goal has tables, they decide."""
    found: dict[str, str] = {}
    for group in names.listed:
        if group.target is not None and group.target != test.target_name:
            continue
        was_new, is_new = test.source.is_since(group.release), test.goal.is_since(group.release)
        for old, new in group.names.items():
            if new in names.new or (not names.new and is_new and not was_new):
                found[old] = new
            elif old in names.new or (not names.new and was_new and not is_new):
                found[new] = old
    return found


def _point_out(test: Migration, old: str, new: str) -> None:
    word = re.compile(rf"\b{old}\b")
    lines = (*test.code, *test.header, *test.checks)
    line = next((number for number in lines if word.search(test.edits[number])), 0)
    message = f"{test.goal} has no '{old}'; going by the tables, it is now '{new}'"
    test.warn("derived-change", line, message)
