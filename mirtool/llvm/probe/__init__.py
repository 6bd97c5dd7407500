"""Target tables from an installed LLVM, through a C++ program that is linked against it."""

from collections.abc import Callable, Collection, Iterator
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.llvm.probe.decode import ProbedTarget
from mirtool.llvm.probe.describe import describe_target
from mirtool.llvm.probe.passes import probe_passes
from mirtool.llvm.probe.program import Probe
from mirtool.llvm.probe.survey import SPELLINGS
from mirtool.llvm.tools import resolve_tool
from mirtool.target import Intrinsic
from mirtool.target.archive import Json
from mirtool.target.description import CommonDescription, TargetDescription
from mirtool.target.writer import pack_tables

__all__ = ["probe_tables"]

_USUAL_NAMES = {"PPC": "PowerPC", "XTENSA": "Xtensa"}
_PREFERRED_ARCHES = ("x86_64", "riscv64", "powerpc64le", "loongarch64", "nvptx64", "spirv64")
"""Where a target's first architecture is not the one that is used most."""


def probe_tables(
    llvm_config: str | Path | None = None,
    *,
    targets: Collection[str] = (),
    compiler: str | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> bytes:
    """The content of a target file for an LLVM: with the named `targets`, or with all."""
    with TemporaryDirectory(prefix="mirtool-probe-") as folder:
        program = resolve_tool("llvm-config", llvm_config)
        progress(f"building the probe with {program}")
        return pack_probed(Probe(program, Path(folder), compiler), targets, progress)


def pack_probed(probe: Probe, wanted: Collection[str], progress: Callable[[str], None]) -> bytes:
    """As `probe_tables`, with a probe that is already built."""
    common = probe.ask("common", *SPELLINGS)
    architectures = _architectures_by_target(common["architectures"])
    names = _select(wanted, list(architectures))
    triples = {name: _default_triple(architectures[name].values()) for name in architectures}

    def descriptions() -> Iterator[TargetDescription]:
        failures = []
        for name in names:
            progress(f"reading {name}")
            try:
                yield describe_target(probe, name, triples[name], architectures[name], common)
            except MirtoolError as error:
                failures.append(name)
                if wanted or failures == names:
                    raise
                progress(f"leaving out {name}: {error}")  # The others are still of use.

    return pack_tables(describe_common(probe, common, triples.values(), progress), descriptions())


def describe_common(
    probe: Probe, common: Json, triples: Collection[str], progress: Callable[[str], None]
) -> CommonDescription:
    """What all targets share, from the answer to `probe common` and a triple of each target."""
    progress("reading the passes")
    try:
        passes, pipeline_passes = probe_passes(probe, triples)
    except MirtoolError as error:
        progress(f"leaving out the passes: {error}")
        passes, pipeline_passes = [], []
    generic = ProbedTarget(probe.ask("target", next(iter(triples))))
    return CommonDescription(
        llvm_version=common["version"],
        # Since LLVM 22, a few shared opcodes take each target's own class of pointers.
        generic_opcodes=generic.opcodes(repeat(-1))[: common["generic_opcodes"]],
        intrinsics=[Intrinsic(*row) for row in common["intrinsics"]],
        passes=passes,
        pipeline_passes=pipeline_passes,
    )


def _default_triple(arches: Collection[str]) -> str:
    return next((arch for arch in _PREFERRED_ARCHES if arch in arches), min(arches))


def _architectures_by_target(spellings: Json) -> dict[str, dict[str, str]]:
    by_target: dict[str, dict[str, str]] = {}
    for spelling, (backend, arch) in spellings.items():
        # R600 shares a back end with AMDGPU, but none of its tables.
        name = "R600" if arch == "r600" else _USUAL_NAMES.get(backend, backend)
        by_target.setdefault(name, {})[spelling] = arch
    return dict(sorted(by_target.items()))


def _select(wanted: Collection[str], names: list[str]) -> list[str]:
    for name in wanted:
        if name.lower() not in map(str.lower, names):
            raise MirtoolError(
                f"this LLVM has no target '{name}'"
                + (did_you_mean(name, names) or f"; it has {', '.join(names)}")
            )
    return [name for name in names if not wanted or name.lower() in map(str.lower, wanted)]
