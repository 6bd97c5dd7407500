"""Target tables from an installed LLVM, through a C++ program that is linked against it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.llvm.ask_dialect import ask_dialect
from mirtool.llvm.llc import Llc
from mirtool.llvm.probe.decode import ProbedTarget
from mirtool.llvm.probe.describe import NAMED_BY_LIBRARY, describe_target
from mirtool.llvm.probe.passes import probe_passes
from mirtool.llvm.probe.program import Probe
from mirtool.llvm.probe.survey import SPELLINGS
from mirtool.llvm.tools import resolve_tool
from mirtool.target import Intrinsic, Tables
from mirtool.target.archive import Json
from mirtool.target.description import CommonDescription, TargetDescription
from mirtool.target.writer import pack_tables, repack
from mirtool.workers import parallel_map

__all__ = ["probe_tables"]

USUAL_NAMES = {"PPC": "PowerPC", "XTENSA": "Xtensa"}
"""The targets whose TableGen record has another name than they have everywhere else."""
_PREFERRED_ARCHES = ("x86_64", "riscv64", "powerpc64le", "loongarch64", "nvptx64", "spirv64")
"""A target's default architecture is one of these if it has one, and else its first by name."""


def probe_tables(
    llvm_config: str | Path | None = None,
    *,
    targets: Collection[str] = (),
    compiler: str | None = None,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> bytes:
    """The content of a target file for an LLVM: with the named `targets`, or with all."""
    with TemporaryDirectory(prefix="mirtool-probe-") as folder:
        program = resolve_tool("llvm-config", llvm_config)
        progress(f"building the probe with {program}")
        probe = Probe(program, Path(folder), compiler)
        content = pack_probed(probe, targets, progress, jobs)
        if probe.llc is None:
            progress(f"there is no llc beside {program}, so the version decides the dialect")
            return content
        return with_dialect(probe, probe.llc, content, progress).path.read_bytes()


def pack_probed(
    probe: Probe,
    wanted: Collection[str],
    progress: Callable[[str], None],
    jobs: int | None = 1,
    amend: Callable[[TargetDescription], TargetDescription] = lambda target: target,
) -> bytes:
    """The content of a target file with all that the probe can tell, and what `amend` adds."""
    common = probe.ask("common", *SPELLINGS)
    architectures = _architectures_by_target(common["architectures"])
    names = _select(wanted, list(architectures))
    triples = {name: _default_triple(architectures[name].values()) for name in architectures}

    def describe(name: str) -> TargetDescription | str:
        progress(f"reading {name}")
        try:
            target = amend(describe_target(probe, name, triples[name], architectures[name], common))
        except MirtoolError as error:
            return f"{name}: {error}"
        operands = (each for opcode in target.opcodes.values[0] for each in opcode.operands)
        if name == NAMED_BY_LIBRARY and not any(operand.name for operand in operands):
            progress(
                f"warning: the names of {name}'s operands cannot be read from this LLVM, so the "
                "rules that need them will not run; they are in its static libraries and its build"
            )
        return target

    def descriptions() -> Iterator[TargetDescription]:
        failures = 0
        with closing(parallel_map(describe, names, jobs)) as results:
            for result in results:
                if not isinstance(result, str):
                    yield result
                elif wanted or (failures := failures + 1) == len(names):
                    raise MirtoolError(result)
                else:
                    progress(f"leaving out {result}")  # The others are still of use.

    return pack_tables(describe_common(probe, common, triples.values(), progress), descriptions())


def with_dialect(
    probe: Probe, llc: Path, content: bytes, progress: Callable[[str], None]
) -> Tables:
    """The tables in `content` with the dialect of `llc`, as a file in the probe's folder."""
    progress(f"asking {llc} for its dialect")
    path = probe.folder / "probed.target"
    path.write_bytes(content)
    tables = Tables(path)
    answers = ask_dialect(Llc(llc), tables, probe.include)
    path.write_bytes(repack(tables, {"common/dialect": answers}))
    return Tables(path)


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
        name = "R600" if arch == "r600" else USUAL_NAMES.get(backend, backend)
        by_target.setdefault(name, {})[spelling] = arch
    return dict(sorted(by_target.items()))


def _select(wanted: Collection[str], names: list[str]) -> list[str]:
    if not names:
        raise MirtoolError("this LLVM was built with no target; see LLVM_TARGETS_TO_BUILD")
    for name in wanted:
        if name.lower() not in map(str.lower, names):
            raise MirtoolError(
                f"this LLVM has no target '{name}'"
                + (did_you_mean(name, names) or f"; it has {', '.join(names)}")
            )
    return [name for name in names if not wanted or name.lower() in map(str.lower, wanted)]
