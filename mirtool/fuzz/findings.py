"""Findings on disk: a folder for each signature, and in it a file and its record for each case."""

import hashlib
import re
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text, write_file
from mirtool.fuzz.faults import Oracle, OracleFault


class FindingRecord(BaseModel):
    """The record beside a finding's `.mir` file."""

    format_version: Literal[1, 2] = 2
    """Version 2 has the oracle `meaning`, with `verdict`, `solver_seconds` and `is_reduced`."""
    oracle: Oracle
    signature: str
    verdict: str | None = None
    """For the oracle `meaning`: `wrong-value` or `more-poison`."""
    detail: str
    command: str = ""
    """Reproduces it, in its folder."""
    seed: int
    case: int
    origin: str
    passes: tuple[str, ...] = ()
    solver_seconds: float = 0.0
    llvm: int | None = None
    """The version that mirtool's verdict was for, if not that of llc."""
    llc_version: int | None = None
    mirtool_version: str = Field(default_factory=lambda: version("mirtool"))
    original: str
    """The case before it was reduced."""
    is_reduced: bool = True

    def path_in(self, folder: Path) -> Path:
        """The path of its `.mir` file. Names follow from content, so folders merge by copying."""
        name = f"seed{self.seed}-case{self.case}-{_digest(self.original)}.mir"
        return _folder_of(folder, self.oracle, self.signature) / name

    def save(self, path: Path, text: str) -> None:
        make_folder(path.parent)
        write_file(path, text)
        self.format_version = 2
        write_file(path.with_suffix(".json"), self.model_dump_json(indent=2) + "\n")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _folder_of(folder: Path, oracle: Oracle, signature: str) -> Path:
    """Where the findings with a signature go."""
    words = "-".join(re.findall(r"[a-z0-9]+", signature.lower().replace("'", "")))[:70].rstrip("-")
    return folder / f"{oracle}-{words}-{_digest(signature)}"


def findings_in(folder: Path) -> list[Path]:
    """The records that campaigns have stored in a folder."""
    return sorted(folder.glob("*/seed*.json"))


def is_stored(folder: Path, fault: OracleFault) -> bool:
    """Whether the folder has a finding with the fault's signature."""
    return any(_folder_of(folder, fault.oracle, fault.signature).glob("*.json"))


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MirtoolError(f"{path}: cannot make this folder: {error.strerror}") from None


def load_finding(path: Path) -> FindingRecord:
    """The record of the finding whose `.mir` or `.json` file is at `path`."""
    record = path.with_suffix(".json")
    try:
        return FindingRecord.model_validate_json(read_text(record).removeprefix("\ufeff"))
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format_version",):
            raise MirtoolError(
                f"{record}: it is from a newer mirtool; upgrade to read it"
            ) from None
        place = "".join(f"{step}: " for step in problem["loc"])
        raise MirtoolError(f"{record}: this is no finding: {place}{problem['msg']}") from None
