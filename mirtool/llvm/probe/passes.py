"""The passes of an LLVM, and the properties that each requires, sets and clears."""

import re
from collections import defaultdict
from collections.abc import Iterable

from mirtool.llvm.probe.program import Probe
from mirtool.target.archive import Json
from mirtool.target.records import Pass

_KEYS = {"NoPHIs": "noPhis", "TracksLiveness": "tracksRegLiveness"}
"""The properties whose keys in MIR are not just their names with a small first letter."""


def probe_passes(probe: Probe, triples: Iterable[str]) -> tuple[list[Pass], list[str]]:
    """The passes of `-run-pass`, and the names that `-passes=` takes."""
    by_name: dict[str, Json] = defaultdict(dict)
    pipeline_names: set[str] = set()
    for line in probe.passes(triples):
        if "listing" in line:
            pipeline_names.update(re.findall(r"(?m)^  ([\w.-]+)", line["listing"]))
        elif line["name"]:
            # The registry gives a first line, and an instance of the pass a second.
            by_name[line["name"]] |= line | {"can_run": "is_analysis" not in line}
    for fields in by_name.values():
        for field in ("requires", "sets", "clears"):
            fields[field] = tuple(map(property_key, fields.get(field, ())))
    return [Pass(**by_name[name]) for name in sorted(by_name)], sorted(pipeline_names)


def property_key(name: str) -> str:
    """The key in MIR of a property that LLVM's dumps call `name`."""
    return _KEYS.get(name, name[0].lower() + name[1:])
