"""Target triples, parsed as far as they affect the choice of subtarget."""

import re
from collections.abc import Iterable, Mapping

from mirtool.records import dataclass

_APPLE = ("darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos")
_WINDOWS = ("windows", "win32", "mingw", "cygwin")
_OTHER_SYSTEMS = (
    *("linux", "freebsd", "netbsd", "openbsd", "fuchsia", "haiku", "solaris", "aix", "zos", "nacl"),
    *("uefi", "elfiamcu", "ps4", "ps5", "amdhsa", "amdpal", "mesa3d", "cuda", "wasi", "emscripten"),
)
SYSTEMS = (*_APPLE, *_WINDOWS, *_OTHER_SYSTEMS)
ENVIRONMENTS = (
    *("gnux32", "gnuabin32", "gnuabi64", "gnu_ilp32", "gnueabihf", "gnueabi", "gnu"),
    *("muslx32", "musleabihf", "musleabi", "musl", "eabihf", "eabi", "android", "ohos", "msvc"),
)
"""The environments. A name comes before any other that is a prefix of it."""
_FORMATS = ("macho", "elf")
_VERSION = re.compile(r"(?<!risc)(?<!spir)(?<!sparc)v\d.*")


@dataclass(frozen=True, slots=True)
class Triple:
    """A triple's parts. A part that is absent, or that affects no subtarget, is empty."""

    text: str
    arch: str
    """LLVM's own name for the architecture: `i386` for `i686`, `thumb` for `thumbv7m`."""
    subarch: str = ""
    system: str = ""
    """The operating system without its version, such as `ios`."""
    environment: str = ""
    object_format: str = ""

    @classmethod
    def parse(cls, text: str, architectures: Mapping[str, str]) -> "Triple | None":
        """Parse a triple; None if its first part is not a key of `architectures`."""
        spelling, *parts = text.split("-")
        # ARM has endless variants, such as armv7l: each counts as the version that it starts with.
        while spelling not in architectures and _VERSION.search(spelling[:-1]):
            spelling = spelling[:-1]
        if spelling not in architectures:
            return None
        arch = architectures[spelling]
        version = _VERSION.search(spelling)
        return cls(
            text,
            arch,
            version[0] if version else "" if spelling == arch else spelling,
            _find(SYSTEMS, parts),
            _find(ENVIRONMENTS, parts),
            next((part for part in parts if part in _FORMATS), ""),
        )

    @property
    def os(self) -> str:
        """The system's family: `darwin` for all of Apple's, `windows` for MinGW and Cygwin too."""
        if self.system in _APPLE:
            return "darwin"
        return "windows" if self.system in _WINDOWS else self.system

    @property
    def facts(self) -> frozenset[str]:
        """The facts that a `Choice` may test about the triple."""
        return frozenset(
            (
                f"arch={self.arch}",
                f"subarch={self.subarch}",
                f"os={self.os}",
                f"system={self.system}",
                f"environment={self.environment}",
                f"format={self.object_format}",
            )
        )


def _find(names: Iterable[str], parts: list[str]) -> str:
    """The first of `names` that starts any part, since LLVM accepts the parts in any order."""
    return next((name for name in names for part in parts if part.startswith(name)), "")
