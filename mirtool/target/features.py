"""Feature strings, applied as LLVM applies them."""

from collections.abc import Iterable, Mapping

from mirtool.target.records import Cpu, Feature


def split_features(text: str) -> list[str]:
    """The entries of a feature string, each with its sign. `-mattr` lets `+` be left out."""
    entries = filter(None, map(str.strip, text.lower().split(",")))
    return [entry if entry[0] in "+-" else f"+{entry}" for entry in entries]


def with_implied(names: Iterable[str], table: Mapping[str, Feature]) -> set[str]:
    """The features, and all that they imply."""
    found = set(names)
    waiting = list(found)
    while waiting:
        implied = set(table[waiting.pop()].implies) - found
        found |= implied
        waiting += implied
    return found


def apply_features(
    start: Iterable[str], entries: Iterable[str], table: Mapping[str, Feature]
) -> set[str]:
    """Apply a feature string's entries to a set of features.

    `+a` also adds what `a` implies, and `-a` also removes what implies `a`. Unknown names are
    ignored.
    """
    features = set(start)
    for entry in entries:
        name = entry[1:]
        if name not in table:
            continue
        if entry[0] == "+":
            features |= with_implied([name], table)
        else:
            features = {kept for kept in features if name not in with_implied([kept], table)}
    return features


def asked_features(
    cpu: Cpu | None, default: Iterable[str], entries: Iterable[str], table: Mapping[str, Feature]
) -> set[str]:
    """The features of a CPU and a feature string. No CPU, or `generic`, starts from `default`."""
    start = with_implied(cpu.features, table) if cpu and cpu.name != "generic" else default
    return apply_features(start, entries, table)


def feature_facts(cpu: str, features: Iterable[str], entries: Iterable[str] = ()) -> set[str]:
    """The facts that a `Choice` may test about a CPU, its features and the feature string.

    The string's own entries are facts because AMDGPU distinguishes `-xnack` from its absence.
    """
    return {f"cpu={cpu}", *(f"has={feature}" for feature in features), *entries}
