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
_TIMEOUT = 900.0
"""Seconds. An LLVM that was built for debugging is many times slower than a release."""


@dataclass(frozen=True, slots=True)
class Question:
    """A subtarget, as `-mtriple`, `-mcpu` and `-mattr` name it."""

    triple: str
    cpu: str = ""
    features: str = ""


class Probe:
    """The probe for the LLVM of one `llvm-config`, built in `folder`."""

    def __init__(self, llvm_config: Path, folder: Path, compiler: str | None = None) -> None:
        self._llvm_config = llvm_config
        self._folder = folder
        self.version = self._check_version()
        self._compiler = _find_compiler(compiler)
        self._check_headers()
        self.lists: dict[str, list[int]] = {}
        """The long lists that the answers of `subtargets` refer to by key."""

        self._libraries = self._configure("--ldflags", "--libs", "--system-libs")
        self._libraries.append(f"-Wl,-rpath,{self._ask_config('--libdir')}")
        self._build("main")

    def ask(self, *arguments: str) -> Json:
        """The answer to one of the probe's commands."""
        done = self._run("main", arguments)
        if not done.ok:
            command = " ".join(arguments[:2])
            raise MirtoolError(f"the probe failed on '{command}':\n{_first_errors(done.stderr)}")
        return json.loads(done.stdout)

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
        return _lines(self._run("main", ["branches", triple]))

    def passes(self, triples: Iterable[str]) -> list[Json]:
        """All that LLVM says about its passes, once the targets of these triples are set up."""
        self._build("passes")
        return _lines(self._run("passes", list(triples)))

    def amdgpu_operand_numbers(self, opcodes: int) -> list[dict[str, int]]:
        """By opcode, the number of each operand's name. Empty if LLVM hides the function."""
        static = run_process(
            [self._llvm_config, "--link-static", "--ldflags", "--libs", "amdgpuutils"]
        )
        if not (static.ok and self._compile("operand_names", shlex.split(static.stdout)).ok):
            distance = self._distance_to_operand_table()
            flags = [f"-DDISTANCE={distance}", "-fPIC", *self._libraries]
            if distance is None or not self._compile("operand_names", flags).ok:
                return []
        done = self._run("operand_names", [str(opcodes)])
        return _lines(done) if done.ok else []

    def _distance_to_operand_table(self) -> int | None:
        """A shared library does not export the function, but names it unless it is stripped."""
        for library in Path(self._ask_config("--libdir")).glob(f"libLLVM-{self.version}*.so"):
            symbols = run_process(["nm", library]).stdout if shutil.which("nm") else ""
            hidden = re.search(r"(?m)^(\w+) t _ZN4llvm6AMDGPU18getNamedOperandIdxE\w+$", symbols)
            exported = re.search(r"(?m)^(\w+) T LLVMInitializeAMDGPUTarget$", symbols)
            if hidden and exported:
                return int(hidden[1], 16) - int(exported[1], 16)
        return None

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
        include = Path(self._ask_config("--includedir"))
        if not (include / "llvm/CodeGen/TargetInstrInfo.h").is_file():
            raise MirtoolError(
                f"LLVM's C++ headers are not in {include}; install them with 'apt install "
                f"llvm-{self.version}-dev', 'dnf install llvm-devel' or 'conda install llvmdev'"
            )

    def _ask_config(self, *options: str) -> str:
        done = run_process([self._llvm_config, *options])
        if not done.ok:
            raise MirtoolError(
                f"'{self._llvm_config} {' '.join(options)}' failed:\n{_first_errors(done.stderr)}"
            )
        return done.stdout.strip()

    def _configure(self, *options: str) -> list[str]:
        return shlex.split(self._ask_config(*options))

    def _compile(self, program: str, libraries: list[str]) -> Finished:
        flags = [*self._configure("--cxxflags"), "-w", "-fno-access-control"]
        flags.append("-O1" if program == "main" else "-O0")
        source, output = _SOURCES / f"{program}.cpp", self._folder / program
        command = [*self._compiler, *flags, str(source), "-o", str(output), *libraries]
        return run_process(command, timeout=_TIMEOUT)

    def _run(self, program: str, arguments: Sequence[str], stdin: str = "") -> Finished:
        command = [str(self._folder / program), *arguments]
        return run_process(command, stdin, timeout=_TIMEOUT, cwd=self._folder)


def _lines(done: Finished) -> list[Json]:
    return list(map(json.loads, done.stdout.splitlines()))


def _find_compiler(given: str | None) -> list[str]:
    named = given or os.environ.get("CXX")
    for command in [named.split()] if named else [["c++"], ["g++"], ["clang++"]]:
        if command and shutil.which(command[0]):
            return command
    raise MirtoolError(
        f"the C++ compiler '{named}' is not a program"
        if named
        else "the probe needs a C++ compiler; install one, as with 'apt install g++', "
        "or name it with --cxx"
    )


def _first_errors(stderr: str) -> str:
    lines = stderr.splitlines() or ["(it gave no message)"]
    errors = [line for line in lines if re.search(r"(?i)error|undefined|cannot find", line)]
    return "\n".join(f"  {line[:300]}" for line in (errors or lines)[:8])
