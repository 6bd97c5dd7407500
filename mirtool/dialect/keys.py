"""The keys of a function's header, and which LLVM has each.

The model lists the keys, and llc is asked about each of them. So only the history of the releases
that are too old to have been asked is written here.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from mirtool.dialect.answers import RELEASES, Answers, release_answers
from mirtool.model import Function
from mirtool.model.mapping import YamlMapping, keys_of, nested_fields

TARGET_STATE = "machineFunctionInfo."
"""The start of the paths of the keys that belong to one target."""

_ADDED_IN = {
    8: "hasWinCFI cvBytesOfCalleeSavedRegisters",
    9: "callSites machineFunctionInfo",
    10: "highBitsOf32BitAddress",
    11: "hasRedZone fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals"
    " fp64-fp16-output-denormals",
    12: "debugValueSubstitutions dynLDSAlign hasSpilledSGPRs hasSpilledVGPRs occupancy",
    13: "machineMetadataNodes hasTailCall subreg scavengeFI params results wasmEHFuncInfo",
    14: "failsVerification tracksDebugUserValues varArgsFrameIndex varArgsSaveSize",
    15: "callsEHReturn callsUnwindInit hasEHCatchret hasEHScopes hasEHFunclets functionContext"
    " LDSKernelId gdsSize bytesInStackArgArea returnsVoid wwmReservedRegs vgprForAGPRCopy",
    16: "debugInstrRef",
    17: "isOutlined entry_values psInputAddr psInputEnable sgprForEXECCopy longBranchReservedReg",
    18: "isChainFunction isLRSpilled",
}
_SINCE = {name: version for version, names in _ADDED_IN.items() for name in names.split()}
_UNTIL = {"fp32-denormals": 10, "fp64-fp16-denormals": 10, "scratchWaveOffsetReg": 10}


@cache
def prefixes() -> Mapping[type[YamlMapping], str]:
    """The prefix of the paths of each mapping's keys, such as `frameInfo.`.

    A mapping that can occur in several places gets the prefix of the first.
    """
    found: dict[type[YamlMapping], str] = {}

    def visit(model: type[YamlMapping], prefix: str) -> None:
        if found.setdefault(model, prefix) == prefix:
            for field, inner in nested_fields(model).items():
                visit(inner, f"{prefix}{keys_of(model)[field].name}.")

    visit(Function, "")
    return found


@cache
def key_paths(model: type[YamlMapping]) -> Mapping[str, str]:
    """The paths of a mapping's keys, by the names of their fields."""
    return {field: prefixes()[model] + key.name for field, key in keys_of(model).items()}


def mapping_groups(function: Function) -> list[Sequence[YamlMapping]]:
    """All the mappings of a header, in groups of one class: a list's entries form one group."""
    groups: list[Sequence[YamlMapping]] = [[function]]
    for group in groups:
        if fields := nested_fields(type(group[0])):
            for state in map(vars, group):
                for field in fields:
                    if (value := state[field]) and type(value) is not str:
                        groups.append(value if type(value) is list else (value,))
    return groups


def written_keys(mapping: YamlMapping) -> Iterator[str]:
    """The paths of the keys that a mapping has, those that mirtool does not know included."""
    values, model = mapping.__dict__, type(mapping)
    yield from (path for field, path in key_paths(model).items() if values[field] is not None)
    yield from (prefixes()[model] + name for name in mapping.unknown)


def answer_about(answers: Answers, path: str, target: str | None) -> bool | None:
    """Whether an llc accepted a key; None if it was not asked."""
    if path.startswith(TARGET_STATE):
        return answers["target_keys"].get(target or "", {}).get(path)
    return answers["keys"].get(path)


def has_key_by_number(version: int, path: str, target: str | None) -> bool:
    """Whether a release, or the main branch, has a key."""
    if version in RELEASES:
        return bool(answer_about(release_answers(version), path, target))
    name = path.rpartition(".")[2]
    answers = [answer_about(release_answers(each), path, target) for each in RELEASES]
    if name in _UNTIL:
        return answers[0] is not None and version <= _UNTIL[name]
    if version < RELEASES[0]:
        return bool(answers[0]) and version >= _SINCE.get(name, 0)
    # If the model has a key that every release refuses, the main branch must have added it.
    return answers[-1] is not None and (answers[-1] or not any(answers))
