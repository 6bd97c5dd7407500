"""Asking an llc for its dialect, by giving it a sample of each feature and each key."""

import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mirtool.backends import all_features
from mirtool.diagnostics import MirtoolError
from mirtool.dialect import Answers
from mirtool.dialect.feature import FeatureRow
from mirtool.dialect.keys import (
    TARGET_STATE,
    key_paths,
    mapping_groups,
    prefixes,
    written_keys,
)
from mirtool.llvm.llc import Llc
from mirtool.model import Function, MachineFunctionInfo
from mirtool.model.mapping import YamlMapping, keys_of, nested_fields
from mirtool.syntax import parse
from mirtool.target import Tables

_PREFERRED_TARGETS = ("AArch64", "X86", "RISCV")
"""The samples that suit any target are given to one of these, if llc has it."""
_WITH_TABLES = FeatureRow(
    "stack: [{id: 0, size: 4}]\nfixedStack: [{id: 0, size: 4}]\n"
    "constants: [{id: 0, value: i32 1}]\nbody: |\n  bb.0:\n"
).file
_MAPPED_KEY = re.compile(r'\bmap(?:Optional|Required)\(\s*"([\w-]+)"')


def ask_dialect(llc: Llc, tables: Tables, include: Path | None = None) -> Answers:
    """Ask `llc` about every feature and key, on the targets of its `tables`.

    Keys that mirtool does not know are learnt from what llc prints. Since it leaves some out, they
    are also looked for in LLVM's headers under `include`, and in the sources beside that folder.
    """
    triples = {name: tables.target(name).default_triple for name in tables.target_names}
    usual = next((name for name in _PREFERRED_TARGETS if name in triples), tables.target_names[0])

    def has(feature: FeatureRow) -> bool | None:
        named = re.search(r"-mtriple=(\S+)", feature.flags)
        if named and tables.find_target(named[1]) is None:
            return None
        return has_feature(llc, feature, triples[usual])

    def keys(target: str | None) -> dict[str, bool] | None:
        on_target = llc.with_flags([f"-mtriple={triples[target or usual]}"])
        return _ask_keys(on_target, target, _keys_in_sources(include, target))

    with ThreadPoolExecutor(4) as pool:
        shared, *own = pool.map(keys, [None, *triples])
        if shared is None:
            raise MirtoolError(f"{llc.path} cannot read the simplest MIR for {usual}")
        target_keys = zip(triples, own, strict=True)
        table = all_features()
        features = zip(table, pool.map(has, table.values()), strict=True)
        return Answers(
            features={name: answer for name, answer in features if answer is not None},
            keys=shared,
            target_keys={name: found for name, found in target_keys if found is not None},
        )


def has_feature(llc: Llc, feature: FeatureRow, triple: str) -> bool:
    """Whether `llc` has a feature. The triple serves a sample that names none."""
    flags = feature.flags if "-mtriple=" in feature.flags else f"-mtriple={triple} {feature.flags}"
    result = llc.reprint(feature.file, *flags.split())
    return feature.refusal in result.stderr if feature.refusal else result.ok


def _ask_keys(llc: Llc, target: str | None, mentioned: set[str]) -> dict[str, bool] | None:
    """The keys of one target's state or, without a target, those that all targets share.

    None if llc cannot read MIR for that target at all.
    """

    def is_wanted(path: str) -> bool:
        return path.startswith(TARGET_STATE) == (target is not None)

    def takes(path: str) -> bool:
        sample = json.dumps(_sample(Function, path.split(".")))
        return "unknown key" not in llc.reprint(f"---\n{sample}\n...\n").stderr

    result = llc.reprint(_WITH_TABLES)
    if not result.ok:
        return None
    printed = parse(result.output)[0].functions
    mappings = (group[0] for function in printed for group in mapping_groups(function))
    answers = {path: True for each in mappings for path in written_keys(each) if is_wanted(path)}
    known = [path for path in _known_paths(Function, target) if is_wanted(path)]
    answers |= {path: takes(path) for path in known if path not in answers}

    places = {path.rpartition(".")[0] for path in answers} | {TARGET_STATE[:-1] if target else ""}
    for name in mentioned - {path.rpartition(".")[2] for path in answers}:
        paths = (f"{place}.{name}".lstrip(".") for place in places)
        answers |= dict.fromkeys(filter(takes, paths), True)
    return answers


def _known_paths(model: type[YamlMapping], target: str | None) -> Iterator[str]:
    """The paths of the keys in and below a mapping, less those of other targets."""
    for field, key in keys_of(model).items():
        if model is not MachineFunctionInfo or key.target == target:
            yield (path := key_paths(model)[field])
            inner = nested_fields(model).get(field)
            if inner and prefixes()[inner] == f"{path}.":
                yield from _known_paths(inner, target)


def _sample(model: type[YamlMapping], path: list[str]) -> dict[str, Any]:
    """A mapping with its required keys and the key at `path`.

    The values need not make sense, since llc objects to an unknown key before it looks at them.
    """
    fields = {key.name: model.model_fields[field] for field, key in keys_of(model).items()}
    sample: dict[str, Any] = {
        name: get_args(field.annotation)[0] if get_origin(field.annotation) is Literal else 0
        for name, field in fields.items()
        if field.is_required()
    }
    name, *rest = path
    if rest:
        inner = next(m for f, m in nested_fields(model).items() if keys_of(model)[f].name == name)
        is_list = any(get_origin(each) is list for each in get_args(fields[name].annotation))
        sample[name] = [_sample(inner, rest)] if is_list else _sample(inner, rest)
    return {name: 0, **sample}


def _keys_in_sources(include: Path | None, target: str | None) -> set[str]:
    if include is None:
        return set()
    files: Iterable[Path] = include.glob("llvm/CodeGen/MIRYamlMapping.h")
    if target:
        files = (include.parent / "lib" / "Target" / target).glob("*FunctionInfo.*")
    texts = (file.read_text(encoding="utf-8", errors="replace") for file in files)
    return {name for text in texts for name in _MAPPED_KEY.findall(text)}
