"""What an llc said when it was asked about its dialect, and the answers of each release."""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

BUNDLED = Path(__file__).with_name("bundled")


class Answers(TypedDict):
    """What one llc accepts. A name is absent if it was not, or could not be, asked about."""

    features: dict[str, bool]
    keys: dict[str, bool]
    """The keys that all targets share, by their paths, such as `frameInfo.hasCalls`."""
    target_keys: dict[str, dict[str, bool]]
    """For each target, the keys below `machineFunctionInfo`, by their paths."""


RELEASES = tuple(sorted(int(path.stem.removeprefix("llvm-")) for path in BUNDLED.glob("*.json")))
"""The releases whose answers come with mirtool, oldest first."""


@cache
def release_answers(version: int) -> Answers:
    """The answers of one of `RELEASES`."""
    answers: Answers = json.loads((BUNDLED / f"llvm-{version}.json").read_bytes())
    return answers


def store_release_answers(version: int, answers: Answers) -> None:
    """Make a release one of `RELEASES`, or replace its answers."""
    text = json.dumps(answers, indent=1, sort_keys=True)
    (BUNDLED / f"llvm-{version}.json").write_text(text + "\n", encoding="utf-8")
