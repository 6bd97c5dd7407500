"""A target's branches, found by trying each terminator on its branch analysis."""

from collections.abc import Iterable

from mirtool.llvm.probe.program import Probe
from mirtool.target.archive import Json
from mirtool.target.records import Branch


def probe_branches(probe: Probe, default_triple: str, arches: Iterable[str]) -> list[Branch]:
    """The branches that the analysis understands on any of the architectures."""
    analysed: dict[str, Json] = {}
    opposites: dict[str, str] = {}
    for triple in dict.fromkeys([default_triple, *sorted(arches)]):
        lines = probe.branches(triple)
        analysed = {line["opcode"]: line for line in lines if "place" in line} | analysed
        found = {line["opcode"]: line["opposite"] for line in lines if "opposite" in line}
        # A target may also turn a branch into its preferred form, which is not its opposite.
        opposites |= {name: other for name, other in found.items() if found.get(other) == name}
    return [
        Branch(name, line["place"], line["conditional"], opposites.get(name))
        for name, line in sorted(analysed.items())
    ]
