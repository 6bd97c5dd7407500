"""A build tree or an installation of LLVM: where its parts are, and how to get what it lacks."""

import re
import shlex
import shutil
from functools import cached_property
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import tool_version

_DESCRIPTIONS = ("InstrInfo", "RegisterInfo*", "RegisterBank", "SubtargetInfo")
"""The generated files of a target on which its tables rest."""


class Build:
    """The folder that has `bin/llc`."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise MirtoolError(f"{folder} is not a folder; give the one in which LLVM was built")
        folder = folder.resolve()
        self.root = folder.parent if folder.name == "bin" else folder
        self.llc, self.llvm_config = self.root / "bin/llc", self.root / "bin/llvm-config"
        missing = [path.name for path in (self.llc, self.llvm_config) if not shutil.which(path)]
        if missing:
            raise MirtoolError(self._explain_missing(missing))
        if tool_version(self.llc) != tool_version(self.llvm_config):
            raise MirtoolError(
                f"{self.llc} and {self.llvm_config} are of different versions of LLVM; run "
                + self.command("llc", "llvm-config")
            )

    @cached_property
    def cache(self) -> dict[str, str]:
        """CMake's variables. An installation has none."""
        path = self.root / "CMakeCache.txt"
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        return dict(re.findall(r"(?m)^(\w+):\w+=(.*)$", text))

    def command(self, *targets: str) -> str:
        """The command that builds these targets, in quotes."""
        if (self.root / "build.ninja").is_file():
            return f"'{shlex.join(['ninja', '-C', str(self.root), *targets])}'"
        return f"'{shlex.join(['cmake', '--build', str(self.root), '--target', *targets])}'"

    @property
    def compiler(self) -> str | None:
        """The compiler that built the libraries, if it is still there."""
        found = shutil.which(self.cache.get("CMAKE_CXX_COMPILER", ""))
        return found and shlex.quote(found)

    @property
    def link_flags(self) -> list[str]:
        """What the libraries need that llvm-config does not say."""
        sanitizers = re.findall(
            "Address|Undefined|Thread", self.cache.get("LLVM_USE_SANITIZER", "")
        )
        flags = [f"-fsanitize={name.lower()}" for name in sanitizers]
        if self.cache.get("LLVM_ENABLE_LLD", "").upper() in ("ON", "TRUE", "YES", "1"):
            return [*flags, "-fuse-ld=lld"]
        linker = self.cache.get("LLVM_USE_LINKER")
        return [*flags, f"-fuse-ld={linker}"] if linker else flags

    def generated(self, target: str, kind: str) -> Path | None:
        """A file such as `PPCGenInstrInfo.inc`, for the target `PowerPC` and `InstrInfo`."""
        suffix = f"Gen{kind}.inc"
        files = sorted(self.root.glob(f"lib/Target/*/*{suffix}"))
        by_name = (path for path in files if path.name.lower() == (target + suffix).lower())
        by_folder = (path for path in files if path.parent.name.lower() == target.lower())
        return next(by_name, None) or next(by_folder, None)

    def descriptions(self, targets: list[str]) -> list[Path]:
        """The generated files on which the tables of these targets rest."""
        folders = {path.parent for name in targets if (path := self.generated(name, "InstrInfo"))}
        if not folders:
            return []
        patterns = [(folder, f"*Gen{kind}.inc") for folder in folders for kind in _DESCRIPTIONS]
        patterns.append((self.root, "include/llvm/IR/IntrinsicImpl.inc"))
        return sorted(path for folder, pattern in patterns for path in folder.glob(pattern))

    def programs(self) -> list[Path]:
        """llc, and the shared libraries that can change without it."""
        libraries = {path.resolve() for path in self.root.glob("lib*/libLLVM*.*")}
        shared = (path for path in libraries if path.suffix != ".a" and path.is_file())
        return [self.llc, *sorted(shared)]

    def _explain_missing(self, programs: list[str]) -> str:
        lacks = f"{self.root} has no {' or '.join(f'bin/{name}' for name in programs)}"
        if self.cache or (self.root / "build.ninja").is_file():
            return f"{lacks}; run {self.command(*programs)}"
        if caches := sorted(self.root.glob("*/CMakeCache.txt")):
            return f"{lacks}; did you mean {caches[0].parent}?"
        return (
            f"{lacks}, and no CMakeCache.txt; give the folder in which LLVM was built, or a whole "
            "installation, such as /usr/lib/llvm-22 after 'apt install llvm-22-dev'"
        )
