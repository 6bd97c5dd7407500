"""The tables of one LLVM: finding a file of them, and a target in it."""

import time
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.target.archive import MANIFEST, Archive, Json
from mirtool.target.folder import COMMON, Folder
from mirtool.target.records import Intrinsic, Opcode, Pass
from mirtool.target.target import Target
from mirtool.target.triple import Triple

if TYPE_CHECKING:
    from mirtool.target.origin import Origin

BUNDLED = Path(__file__).with_name("bundled")


class Tables:
    """A target file: some targets, and what all targets of their LLVM share."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.archive = archive = Archive(path)
        with archive.decoding(MANIFEST):
            self.llvm_version: str = archive.manifest["llvm_version"]
            self.version = int(self.llvm_version.partition(".")[0])
            """The major part of `llvm_version`."""
            entries = archive.manifest["targets"].items()
            self._architectures = {name: entry["architectures"] for name, entry in entries}
            self.marches: Mapping[str, str] = {
                march: arch for _, entry in entries for march, arch in entry["marches"].items()
            }
            """Each value of `-march`, with the architecture that it stands for."""
        self.target_names = tuple(self._architectures)
        self._targets: dict[str, Target] = {}
        self._by_triple: dict[str, Target | None] = {}

        self._common = common = Folder(archive, COMMON)
        self.generic_opcodes: Mapping[str, Opcode] = common.table("opcodes", common.decoder.opcode)
        """The opcodes that every target has: `COPY`, `PHI`, `G_ADD` and so on."""
        self.intrinsics: Mapping[str, Intrinsic] = common.table(
            "intrinsics", common.decoder.intrinsic
        )
        self.passes: Mapping[str, Pass] = common.optional_table("passes", common.decoder.pass_)
        """The passes that `-run-pass` and `-stop-after` know; empty if the tables do not say."""

    @cached_property
    def pipeline_passes(self) -> frozenset[str]:
        """The passes and analyses that `-passes=` knows; empty if the tables do not say."""
        return frozenset(self._common.optional_document("pipeline_passes") or ())

    @property
    def dialect(self) -> Json | None:
        """What this LLVM's llc answered about its dialect, if it was asked at import."""
        return self._common.optional_document("dialect")

    @property
    def origin(self) -> "Origin | None":
        """The build that `mirtool init` took these tables from."""
        return self._common.optional_document("origin")

    def __repr__(self) -> str:
        return f"<Tables of LLVM {self.llvm_version}>"

    def target(self, name: str) -> Target:
        """The target with one of `target_names`."""
        if name not in self._targets:
            if name not in self.target_names:
                raise MirtoolError(
                    f"the tables of LLVM {self.llvm_version} have no target '{name}'"
                    + did_you_mean(name, self.target_names)
                )
            with self.archive.decoding(name):
                self._targets[name] = Target(self, self.archive, name)
        return self._targets[name]

    def resolve_triple(self, triple: str | None = None, march: str | None = None) -> str | None:
        """The triple that llc makes of `-mtriple` and `-march`; None for an unknown `march`.

        `march` replaces the triple's architecture. Alone, it gets a Linux triple, as it does from
        an llc that was built on Linux.
        """
        if not march:
            return triple or None
        if march not in self.marches:
            return None
        _, dash, rest = (triple or "-unknown-linux-gnu").partition("-")
        return self.marches[march] + dash + rest

    def find_target(self, triple: str | None = None, march: str | None = None) -> Target | None:
        """The target that llc takes for `-mtriple` and `-march`, if these tables have it."""
        text = self.resolve_triple(triple, march) or ""
        if text not in self._by_triple:
            fitting = (
                name
                for name, known in self._architectures.items()
                if text and Triple.parse(text, known)
            )
            self._by_triple[text] = next(map(self.target, fitting), None)
        return self._by_triple[text]

    def targets_fitting(
        self, opcodes: Iterable[str], registers: Iterable[str] = (), classes: Iterable[str] = ()
    ) -> list[str]:
        """The names of the targets that have all these opcodes, registers, and classes or banks."""
        opcodes = [name for name in opcodes if name not in self.generic_opcodes]
        registers, classes = set(registers), set(classes)
        return [
            target.name
            for target in map(self.target, self.target_names)
            if target.has_names(opcodes, registers, classes)
        ]

    def find_intrinsic(self, name: str) -> Intrinsic | None:
        """The intrinsic of this name, which may have suffixes for its overloaded types."""
        base = name
        while base and base not in self.intrinsics:
            base = base.rpartition(".")[0]
        found = self.intrinsics.get(base)
        return found if found and (base == name or found.is_overloaded) else None


@cache
def bundled_versions() -> tuple[int, ...]:
    """The major LLVM versions whose tables come with mirtool, oldest first."""
    return tuple(sorted(int(path.stem.removeprefix("llvm-")) for path in BUNDLED.glob("*.target")))


def load_tables(version: int | None = None, *, path: str | Path | None = None) -> Tables:
    """The target file at `path`; else the bundled tables nearest to `version`, or the newest.

    Of two that are equally near, the newer wins, since it has the names that `version` added.
    """
    if path is None:
        return _load_bundled(version)
    try:
        status = Path(path).stat()
    except OSError as error:
        raise MirtoolError(f"cannot read {path}: {error.strerror}") from error
    tables = _load_file(Path(path), (status.st_ino, status.st_mtime_ns, status.st_size))
    _check_origin(tables, int(time.monotonic()))
    return tables


def load_target(
    triple: str | None = None,
    *,
    march: str | None = None,
    version: int | None = None,
    path: str | Path | None = None,
) -> Target:
    """The target for `-mtriple` and `-march`. A file with only one target needs neither."""
    tables = load_tables(version, path=path)
    if not triple and not march:
        if len(tables.target_names) == 1:
            return tables.target(tables.target_names[0])
        raise MirtoolError("no target is named; give --mtriple or --march")
    target = tables.find_target(triple, march)
    if target is None:
        wanted = march or triple or ""
        raise MirtoolError(
            f"{path or f'LLVM {tables.llvm_version}'} has no target for '{wanted}'"
            + did_you_mean(wanted.partition("-")[0], tables.marches)
        )
    return target


@cache
def _load_bundled(version: int | None) -> Tables:
    newest_first = bundled_versions()[::-1]
    nearest = min(newest_first, key=lambda bundled: abs(bundled - version) if version else 0)
    if nearest != version:
        return _load_bundled(nearest)
    return Tables(BUNDLED / f"llvm-{version}.target")


@lru_cache(maxsize=8)
def _load_file(path: Path, stamp: tuple[int, ...]) -> Tables:
    """`stamp` changes with the file, so that a long-lived process sees a new import."""
    return Tables(path)


@lru_cache(maxsize=8)
def _check_origin(tables: Tables, second: int) -> None:
    """Check for stale tables. `second` is a cache key that limits this to once a second."""
    if origin := tables.origin:
        from mirtool.target.origin import check_origin

        with tables.archive.decoding("common/origin.json"):
            check_origin(origin, tables.path)
