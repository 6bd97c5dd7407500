"""Setting a folder up for one build of LLVM: its tables, and the settings that name them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text, write_file
from mirtool.init.build import Build
from mirtool.init.settings_file import with_settings
from mirtool.llvm.probe import pack_probed, with_dialect
from mirtool.llvm.probe.program import MissingLibrariesError, Probe
from mirtool.settings import FILE_NAME, find_settings
from mirtool.tablegen.generated import GeneratedFileError, with_generated
from mirtool.target import Tables
from mirtool.target.description import TargetDescription
from mirtool.target.origin import Origin, stamp_files
from mirtool.target.writer import repack

__all__ = ["initialize"]

TABLES_NAME = "mirtool.target"

_Progress = Callable[[str], None]


def initialize(
    build_folder: Path,
    folder: Path = Path(),
    *,
    targets: Sequence[str] = (),
    compiler: str | None = None,
    jobs: int | None = None,
    progress: _Progress = lambda message: None,
) -> Tables:
    """Import the LLVM in `build_folder`, and make it that of all commands run in `folder`."""
    build = Build(build_folder)
    settings = folder / FILE_NAME
    if settings.exists():
        find_settings(folder)  # A fault in the settings should show before minutes of work.
    programs = stamp_files(build.programs(), by_content=False)

    with TemporaryDirectory(prefix="mirtool-init-") as scratch:
        progress(f"building the probe against {build.root}")
        try:
            probe = Probe(
                build.llvm_config, Path(scratch), compiler or build.compiler, build.link_flags
            )
        except MissingLibrariesError as error:
            raise MirtoolError(f"{error}\nrun {build.command('llc')} to build them") from None

        def amend(target: TargetDescription) -> TargetDescription:
            return _with_generated_files(build, probe, target, progress)

        content = pack_probed(probe, targets, progress, jobs, amend)
        tables = with_dialect(probe, build.llc, content, progress)
        descriptions = stamp_files(build.descriptions(list(tables.target_names)), by_content=True)
        origin = Origin(
            build=str(build.root),
            targets=list(targets),
            sources=descriptions or programs,  # Nothing else can vouch for an installation.
            programs=programs if descriptions else {},
        )
        write_file(folder / TABLES_NAME, repack(tables, {"common/origin": origin}))

    values = {"target": TABLES_NAME, "llc": str(build.llc), "llvm": None}
    write_file(settings, with_settings(read_text(settings) if settings.exists() else "", values))
    return Tables(folder / TABLES_NAME)


def last_origin() -> tuple[Path, Origin]:
    """The folder of the settings in force, and what `initialize` was last given there."""
    settings = find_settings()
    if settings.path and settings.target and Path(settings.target).is_file():
        if origin := Tables(Path(settings.target)).origin:
            return settings.path.parent, origin
    raise MirtoolError("give the folder in which LLVM was built, as in 'mirtool init build'")


def _with_generated_files(
    build: Build, probe: Probe, target: TargetDescription, progress: _Progress
) -> TargetDescription:
    instructions = build.generated(target.name, "InstrInfo")
    features = build.generated(target.name, "SubtargetInfo")
    if instructions is None and not build.cache:
        return target
    try:
        if instructions is None or features is None:
            kind = "SubtargetInfo" if instructions else "InstrInfo"
            raise GeneratedFileError(f"the build has no *Gen{kind}.inc for it")
        return with_generated(target, probe, instructions, features)
    except GeneratedFileError as error:
        progress(
            f"warning: the features that {target.name}'s opcodes require will not be checked, "
            f"since {error}; run {build.command('llc')}"
        )
        return target
