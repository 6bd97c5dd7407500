"""Giving opcodes, classes, registers, intrinsics and passes the names that the goal has."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from mirtool.backends.history import Renamed, history_of
from mirtool.migrate import renamed
from mirtool.migrate.counterparts import in_tables, in_target, respelt
from mirtool.migrate.migration import Migration
from mirtool.rewrite import names as rewrite
from mirtool.target import load_tables

_INTRINSIC = r"(?<=intrinsic\(@)[\w.]+"


class _Namespace(NamedTuple):
    """The names of one kind in both versions. `old` or `new` is empty if it has no tables."""

    old: Collection[str]
    new: Collection[str]
    listed: Sequence[Renamed]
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


def _of_target(test: Migration, kind: str) -> _Namespace:
    old, new = test.old, test.new

    def derive(name: str) -> str | None:
        is_one_release = test.source.dialect.version == test.goal.dialect.version
        return in_target(kind, old, new, is_one_release)(name) if old and new else None

    own = (each for each in history_of(test.target_name) if isinstance(each, Renamed))
    opcodes = (*renamed.OPCODES, *(each for each in own if not each.reuses_old_names))
    listed = opcodes if kind == "opcodes" else ()
    return _Namespace(getattr(old, kind, ()), getattr(new, kind, ()), listed, derive)


def _shared(test: Migration, kind: str) -> _Namespace:
    # These names seldom change, so the nearest tables can stand in for the source's own.
    old, new = test.source.tables or load_tables(test.source.dialect.version), test.goal.tables

    def derive(name: str) -> str | None:
        return in_tables(kind, old, new)(name) if new else None

    listed = renamed.INTRINSICS if kind == "intrinsics" else renamed.PASSES
    return _Namespace(
        getattr(old, kind, ()), getattr(new, kind, ()), listed, derive, "passes" in kind
    )


def _translations(
    test: Migration, used: Iterable[str], names: _Namespace, warns: bool = False
) -> dict[str, str]:
    """The new name of each `used` one that needs it. With `warns`, a derived one gets a warning."""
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


def _derived(name: str, names: _Namespace) -> str | None:
    """The new name by the tables. If the old ones list no passes, only a respelling is found."""
    if names.old:
        return names.derive(name) if name in names.old else None
    return respelt(name, names.new) if names.are_passes else None


def _listed(test: Migration, names: _Namespace) -> dict[str, str]:
    """The known renamings that apply, by the goal's tables or else by the release numbers."""
    found: dict[str, str] = {}
    for group in names.listed:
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
