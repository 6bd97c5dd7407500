"""A target's branches, found by trying each terminator on its branch analysis."""

from collections.abc import Iterable

from mirtool.llvm.probe.program import Probe
from mirtool.target.records import Branch


def probe_branches(probe: Probe, default_triple: str, arches: Iterable[str]) -> list[Branch]:
    """The branches that the analysis understands on any of the architectures."""
    lines = [
        line
        for triple in dict.fromkeys([default_triple, *sorted(arches)])
        for line in probe.branches(triple)
    ]
    reversals = {(line["opcode"], line["opposite"]) for line in lines if "opposite" in line}
    # A target also rewrites a branch to its preferred form, which is not its opposite.
    opposites = {name: other for name, other in sorted(reversals) if (other, name) in reversals}
    analysed = {line["opcode"]: line for line in reversed(lines) if "place" in line}
    return [
        Branch(name, line["place"], line["conditional"], opposites.get(name))
        for name, line in sorted(analysed.items())
    ]
