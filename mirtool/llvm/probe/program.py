"""Building the probe against an LLVM, and asking it questions."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.llvm.process import Finished, run_process
from mirtool.target.archive import Json

OLDEST_LLVM = 18
_SOURCES = Path(__file__).with_name("cpp")
_COMPONENTS = ("codegen", "globalisel", "passes", "scalaropts", "vectorize")
_TIMEOUT = 900.0
"""Seconds. An LLVM that was built for debugging is many times slower than a release."""


class MissingLibrariesError(MirtoolError):
    """llvm-config names libraries that have not been built or installed."""


@dataclass(frozen=True, slots=True)
class Question:
    """A subtarget, as `-mtriple`, `-mcpu` and `-mattr` name it."""

    triple: str
    cpu: str = ""
    features: str = ""


class Probe:
    """The probe for the LLVM of one `llvm-config`, built in `folder`."""

    def __init__(
        self,
        llvm_config: Path,
        folder: Path,
        compiler: str | None = None,
        link_flags: Sequence[str] = (),
    ) -> None:
        self._llvm_config = llvm_config
        self.folder = folder
        self.version = self._check_version()
        self._compiler = _find_compiler(compiler)
        self.include = Path(self._ask_config("--includedir"))
        self._check_headers()
        self.lists: dict[str, list[int]] = {}
        """The long lists that the answers of `subtargets` refer to by key."""

        self._lib = Path(self._ask_config("--libdir"))
        self._link_flags = [f"-Wl,-rpath,{self._lib}", *link_flags]
        self._libraries = self._find_libraries()
        self._build("main")

    @property
    def llc(self) -> Path | None:
        """The llc of the same LLVM, if it was built."""
        found = shutil.which(self._llvm_config.resolve().with_name("llc"))
        return Path(found) if found else None

    def ask(self, *arguments: str) -> Json:
        """The answer to one of the probe's commands."""
        return json.loads(self._run_to_end("main", arguments).stdout)

    def subtargets(self, questions: Iterable[Question]) -> dict[Question, Json]:
        """The answers for the subtargets that LLVM accepts. It ends the process on the others."""
        waiting = list(dict.fromkeys(questions))
        answers = {}
        while waiting:
            lines = "".join(f"{q.triple}|{q.cpu}|{q.features}\n" for q in waiting)
            *complete, _ = self._run("main", ["subtargets"], lines).stdout.split("\n")
            for line in map(json.loads, complete):
                if "key" in line:
                    self.lists[line["key"]] = line["list"]
                else:
                    answers[waiting.pop(0)] = line
            del waiting[:1]
        return answers

    def immediates(self, triple: str, operand_type: int) -> Json | None:
        """The immediates that an operand type accepts; None where LLVM crashes on the type."""
        done = self._run("main", ["immediates", triple, str(operand_type)])
        return json.loads(done.stdout) if done.ok else None

    def branches(self, triple: str) -> list[Json]:
        """What the target's branch analysis says about each terminator that it understands."""
        return _lines(self._run_to_end("main", ["branches", triple]))

    def passes(self, triples: Iterable[str]) -> list[Json]:
        """All that LLVM says about its passes, once the targets of these triples are set up."""
        self._build("passes")
        return _lines(self._run_to_end("passes", list(triples)))

    def amdgpu_operand_numbers(self, opcodes: int) -> list[dict[str, int]]:
        """By opcode, the number of each operand's name. Empty if LLVM hides the function."""
        static = run_process(
            [self._llvm_config, "--link-static", "--ldflags", "--libs", "amdgpuutils"]
        )
        if static.ok and (found := self._operand_numbers(shlex.split(static.stdout), opcodes)):
            return found
        if (distance := self._distance_to_operand_table()) is None:
            return []
        return self._operand_numbers([f"-DDISTANCE={distance}", "-fPIC", *self._libraries], opcodes)

    def generated_operand_numbers(
        self, instr_info: Path, namespace: str, opcodes: int, names: int
    ) -> list[dict[str, int]]:
        """By opcode, the number of each operand's name, from a target's `*GenInstrInfo.inc`."""
        flags = [f'-DGENERATED="{instr_info}"', f"-DNAMESPACE={namespace}", *self._libraries]
        return self._operand_numbers(flags, opcodes, names)

    def _operand_numbers(self, flags: list[str], opcodes: int, names: int = 1000) -> list[Json]:
        program = f"operand_names-{os.getpid()}"  # Each worker may build its own.
        if not self._compile("operand_names", flags, program).ok:
            return []
        done = self._run(program, [str(opcodes), str(names)])
        return _lines(done) if done.ok else []

    def _distance_to_operand_table(self) -> int | None:
        """The offset of `getNamedOperandIdx` from an exported function of the shared library.

        The library does not export it, but its symbol table names it unless it is stripped.
        """
        for library in self._lib.glob(f"libLLVM-{self.version}*.so"):
            symbols = run_process(["nm", library]).stdout if shutil.which("nm") else ""
            hidden = re.search(r"(?m)^(\w+) t _ZN4llvm6AMDGPU18getNamedOperandIdxE\w+$", symbols)
            exported = re.search(r"(?m)^(\w+) T LLVMInitializeAMDGPUTarget$", symbols)
            if hidden and exported:
                return int(hidden[1], 16) - int(exported[1], 16)
        return None

    def _find_libraries(self) -> list[str]:
        """The flags that link the probe. A build of only llc lacks some of LLVM's libraries."""
        built = run_process([self._llvm_config, "--targets-built"])
        targets = built.stdout.lower().split() if built.ok else []
        components = [f"{name}{part}" for name in targets for part in ("codegen", "desc", "info")]
        components += _COMPONENTS if targets else ()
        for mode in ([], ["--link-static"]):
            options = [*mode, "--ldflags", "--libs", "--system-libs", *components]
            if (done := run_process([self._llvm_config, *options])).ok:
                return shlex.split(done.stdout)
        raise MissingLibrariesError(
            f"some of LLVM's libraries are not in {self._lib}:\n{_first_errors(done.stderr)}"
        )

    def _build(self, program: str) -> None:
        built = self._compile(program, self._libraries)
        if not built.ok:
            raise MirtoolError(
                f"{self._compiler[0]} cannot build the probe against LLVM {self.version}:\n"
                + _first_errors(built.stderr)
            )

    def _check_version(self) -> int:
        found = re.match(r"(\d+)\.\d", self._ask_config("--version"))
        if found is None:
            raise MirtoolError(f"{self._llvm_config} is not llvm-config: --version gives no number")
        if int(found[1]) < OLDEST_LLVM:
            raise MirtoolError(
                f"{self._llvm_config} is of LLVM {found[1]}; the probe needs {OLDEST_LLVM} or later"
            )
        return int(found[1])

    def _check_headers(self) -> None:
        if not (self.include / "llvm/CodeGen/TargetInstrInfo.h").is_file():
            raise MirtoolError(
                f"LLVM's C++ headers are not in {self.include}; install them with 'apt install "
                f"llvm-{self.version}-dev', 'dnf install llvm-devel' or 'conda install llvmdev'"
            )

    def _ask_config(self, *options: str) -> str:
        done = run_process([self._llvm_config, *options])
        if not done.ok:
            raise MirtoolError(
                f"'{self._llvm_config} {' '.join(options)}' failed:\n{_first_errors(done.stderr)}"
            )
        return done.stdout.strip()

    def _compile(self, program: str, libraries: list[str], output: str = "") -> Finished:
        flags = [*shlex.split(self._ask_config("--cxxflags")), "-w", "-fno-access-control"]
        flags.append("-O1" if program == "main" else "-O0")
        files = [_SOURCES / f"{program}.cpp", "-o", self.folder / (output or program)]
        command = [*self._compiler, *flags, *map(str, files), *libraries, *self._link_flags]
        return run_process(command, timeout=_TIMEOUT)

    def _run_to_end(self, program: str, arguments: Sequence[str]) -> Finished:
        done = self._run(program, arguments)
        if not done.ok:
            how = f"died of signal {-done.status}" if done.status < 0 else "failed"
            raise MirtoolError(
                f"the probe {how} on '{' '.join(arguments[:2])}'; it must be built with the "
                f"compiler and linker that built LLVM (see --cxx):\n{_first_errors(done.stderr)}"
            )
        return done

    def _run(self, program: str, arguments: Sequence[str], stdin: str = "") -> Finished:
        command = [str(self.folder / program), *arguments]
        return run_process(command, stdin, timeout=_TIMEOUT, cwd=self.folder)


def _lines(done: Finished) -> list[Json]:
    return list(map(json.loads, done.stdout.splitlines()))


def _find_compiler(given: str | None) -> list[str]:
    named = given or os.environ.get("CXX")
    for command in [shlex.split(named)] if named else [["c++"], ["g++"], ["clang++"]]:
        if command and shutil.which(command[0]):
            return command
    raise MirtoolError(
        f"the C++ compiler '{named}' is not a program; name another with --cxx"
        if named
        else "the probe needs a C++ compiler; install one, as with 'apt install g++', "
        "or name it with --cxx"
    )


def _first_errors(stderr: str) -> str:
    lines = stderr.splitlines() or ["(it gave no message)"]
    errors = [line for line in lines if re.search(r"(?i)error|undefined|cannot find", line)]
    return "\n".join(f"  {line[:300]}" for line in (errors or lines)[:8])
